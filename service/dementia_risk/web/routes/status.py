"""What operators and tools ask of the service itself."""

from flask import Blueprint, Response

from dementia_risk.web import metrics
from dementia_risk.web.capacity import slow
from dementia_risk.web.responses import json_response
from dementia_risk.web.service import current_service

health = Blueprint("health", __name__)
blueprint = Blueprint("status", __name__)


@health.get("/healthz")
def alive() -> Response:
    """Answers as long as the worker runs."""
    return json_response({"status": "alive"})


@health.get("/readyz")
def ready() -> Response:
    """Answers once the models are loaded."""
    # The port opens only after every model has been checked and has run once.
    return json_response({"status": "ready"})


@blueprint.get("/metrics")
def scrape() -> Response:
    """The metrics."""
    # Not marked slow, so that a full queue does not blind the operator when it matters most.
    return Response(metrics.exposition(current_service().models.values()), content_type=metrics.CONTENT_TYPE)


@blueprint.get("/openapi.yaml")
@slow(is_batch=True)
def description() -> Response:
    """The OpenAPI description, for the loaded models."""
    from dementia_risk.web.openapi import as_yaml

    return Response(as_yaml(current_service().models.values()), content_type="application/yaml")
