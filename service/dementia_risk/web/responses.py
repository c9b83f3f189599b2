"""JSON answers. msgspec writes them, since manifests and results are its types."""

from typing import Any

import msgspec
from flask import Response

JSON = "application/json"
FHIR_JSON = "application/fhir+json"
PROBLEM_JSON = "application/problem+json"


def json_response(document: Any, content_type: str = JSON) -> Response:
    """A response that holds the document as JSON."""
    return Response(msgspec.json.encode(document), content_type=content_type)
