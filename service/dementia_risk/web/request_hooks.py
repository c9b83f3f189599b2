"""What happens around every view: authentication before it, and errors, the log line and metrics after it.

A view sets `g.models_used` to the models that the log line should name.
"""

import time
from typing import Any

from flask import Flask, Response, g, request
from werkzeug.exceptions import ClientDisconnected, HTTPException, MethodNotAllowed, NotFound

from dementia_risk.errors import DataError
from dementia_risk.web import capacity, logs, metrics
from dementia_risk.web.problems import Problem
from dementia_risk.web.responses import FHIR_JSON, PROBLEM_JSON, json_response
from dementia_risk.web.service import current_service

# These hold nothing about a patient, and probes and browsers call them without credentials.
_OPEN_BLUEPRINTS = ("health", "dashboard")


def register(app: Flask) -> None:
    """Adds these hooks and error handlers to an app."""
    app.before_request(_admit)
    app.after_request(_finish)
    app.register_error_handler(Problem, _answer_problem)
    app.register_error_handler(DataError, _answer_bad_data)
    app.register_error_handler(HTTPException, _answer_http_error)
    app.register_error_handler(Exception, _answer_fault)


def _admit() -> None:
    """Passes on the server's refusal, if it made one, and then finds out who is calling."""
    rule, environ = request.url_rule, request.environ
    environ.setdefault(capacity.STARTED, time.perf_counter())
    if capacity.REFUSAL in environ:
        raise environ.pop(capacity.REFUSAL)
    if rule is None:
        return  # no view will run: Flask answers 404 or 405
    if rule.endpoint.partition(".")[0] in _OPEN_BLUEPRINTS:
        return
    gate = current_service().gate
    authorization = environ.get("HTTP_AUTHORIZATION", "")
    # Our own server has done this already, away from its event loop.
    if capacity.TICKET not in environ and (key_set := gate.key_set_to_refresh(authorization)):
        key_set.refresh()
    g.caller = gate.caller(authorization, rule.rule)


def _finish(response: Response) -> Response:
    rule, environ, noted = request.url_rule, request.environ, vars(g)
    request_id = logs.request_id(environ.get("HTTP_X_REQUEST_ID"))
    response.headers.add("X-Request-Id", request_id)
    if "Cache-Control" not in response.headers:
        response.headers.add("Cache-Control", "no-store")

    line = {
        "request_id": request_id,
        "caller": noted.get("caller"),
        "method": environ["REQUEST_METHOD"],
        # The pattern, never the path: a client may put anything in that.
        "route": rule.rule if rule else "unknown",
        "status": response.status_code,
        "models": {model.manifest.id: model.manifest.version for model in noted.get("models_used", ())},
    }
    if "fault" in noted:
        line["fault"] = noted["fault"]
    started = environ.get(capacity.STARTED) or time.perf_counter()
    if response.is_streamed and response.content_length is None:
        response.call_on_close(lambda: _record(line, started))  # a long batch is scored while it is sent
    else:
        _record(line, started)
    return response


def _record(line: dict[str, Any], started: float) -> None:
    seconds = time.perf_counter() - started
    metrics.count_request(line["route"], line["status"], seconds)
    logs.write("request", **line, duration_ms=round(seconds * 1000, 2))


def _answer_problem(problem: Problem) -> Response:
    if request.path.startswith("/fhir/"):
        response = json_response(problem.operation_outcome, FHIR_JSON)
    else:
        response = json_response(problem.details, PROBLEM_JSON)
    response.status_code = problem.status
    response.headers.extend(problem.headers)
    return response


def _answer_bad_data(error: DataError) -> Response:
    return _answer_problem(Problem("invalid", str(error)))


def _answer_http_error(error: HTTPException) -> Response | HTTPException:
    if isinstance(error, NotFound):
        problem = Problem("not_found", "There is no such route. /openapi.yaml lists them.")
    elif isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        problem = Problem("method_not_allowed", f"This route takes {allowed}.", headers=[("Allow", allowed)])
    elif isinstance(error, ClientDisconnected):
        problem = Problem("malformed", "The body was cut short. Send it again.")
    else:
        return error  # such as a site's own `abort(403)`
    return _answer_problem(problem)


def _answer_fault(error: Exception) -> Response:
    """Flask's own handler would log the error's message, which may quote a patient's values."""
    metrics.FAULTS.inc()
    g.fault = logs.fault(error)
    problem = Problem("internal", "The service failed. Its log has more under this X-Request-Id.")
    return _answer_problem(problem)
