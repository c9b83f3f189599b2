"""What a view is given and what it returns, and its two ways to ask the adapter for time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import flask
import msgspec

from dementia_risk.model.scoring import Model
from dementia_risk.web.problems import Problem, too_large

if TYPE_CHECKING:
    from dementia_risk.web.app import Service

JSON = "application/json"
FHIR_JSON = "application/fhir+json"

# Keys that the adapter puts in the WSGI environment. Under another WSGI server none is there.
LANE = "dementia_risk.lane"  # where the app is being run
BODY = "dementia_risk.body"  # None until it has been read
REFUSAL = "dementia_risk.refusal"  # a Problem to answer with
STARTED = "dementia_risk.started"

Lane = Literal["loop", "compute", "fetch"]
Headers = list[tuple[str, str]]

encode = msgspec.json.Encoder().encode


# These two pass through the app's error handling to the adapter, which obliges and calls the app again.
class BodyNeeded(BaseException):
    def __init__(self, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes


class ThreadNeeded(BaseException):
    def __init__(self, lane: Lane) -> None:
        self.lane = lane


class Exchange:
    # For the log line. The route is its pattern, never the path: a client may put anything in that.
    route = "unknown"
    caller: str | None = None
    models_used: Collection[Model] = ()
    fault: Mapping[str, Any] | None = None

    def __init__(self, service: "Service", environ: dict[str, Any]) -> None:
        self.service = service
        self.environ = environ

    @cached_property
    def request(self) -> flask.Request:
        """For the views that read a query or negotiate a type."""
        return flask.Request(self.environ, populate_request=False)

    def body(self, limit_bytes: int) -> bytes:
        environ = self.environ
        if environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
            raise Problem("unsupported_media_type", "Send the body without a Content-Encoding.")
        if BODY not in environ:
            environ[BODY] = self.request.stream.read(limit_bytes + 1)
        elif environ[BODY] is None:
            raise BodyNeeded(limit_bytes)
        if len(environ[BODY]) > limit_bytes:
            raise too_large(limit_bytes)
        return environ[BODY]

    def move_to(self, lane: Lane) -> None:
        """Leave the event loop before slow work. The view starts again, so it must have changed nothing."""
        if self.environ.get(LANE, lane) not in (lane, "fetch"):
            raise ThreadNeeded(lane)

    def model(self, model_id: str) -> Model:
        models = self.service.models
        if model_id not in models:
            raise Problem("not_found", f"There is no such model. The models are {', '.join(models)}.")
        self.models_used = (models[model_id],)
        return models[model_id]


class Reply(NamedTuple):
    body: bytes | Iterator[bytes]
    status: int
    headers: Headers


def reply(
    body: bytes | Iterator[bytes],
    content_type: str = JSON,
    status: int = 200,
    headers: Sequence[tuple[str, str]] = (),
) -> Reply:
    length = [("Content-Length", str(len(body)))] if isinstance(body, bytes) else []
    return Reply(
        body, status, [("Content-Type", content_type), ("Cache-Control", "no-store"), *length, *headers]
    )
