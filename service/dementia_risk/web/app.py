"""The Flask application: one path through routing, authentication, the view, errors, log and metrics."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import lru_cache, partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from flask import Flask
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.routing import Rule
from werkzeug.wsgi import ClosingIterator

from dementia_risk.errors import DataError
from dementia_risk.model.catalog import open_models
from dementia_risk.model.manifest import REPORT_FILE
from dementia_risk.model.scoring import Model
from dementia_risk.web import logs, metrics, prefetch
from dementia_risk.web.auth import cors
from dementia_risk.web.auth.callers import Gate
from dementia_risk.web.exchange import FHIR_JSON, REFUSAL, STARTED, Exchange, Reply, encode, reply
from dementia_risk.web.problems import Problem
from dementia_risk.web.routes import assess as charts
from dementia_risk.web.routes import cds_hooks as hooks
from dementia_risk.web.routes import conformance, dashboard, status
from dementia_risk.web.routes import models as rest
from dementia_risk.web.settings import Settings

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}


def create_app(
    models: Mapping[str, Model] | None = None, settings: Settings | None = None, scratch: Path | None = None
) -> "Service":
    """By default, the bundled models and the environment's settings. Workers share the `scratch` folder."""
    app = Service(models or open_models(), settings or Settings.from_environment(), scratch)
    app.register_blueprint(status.health)
    for routes in (status, rest, charts, conformance, hooks, dashboard):
        app.register_blueprint(routes.blueprint)
    return app


class Service(Flask):
    """An API view takes an `Exchange` and returns a `Reply`.

    Flask's context globals, sessions and response objects cost as much as scoring a patient, so only the
    dashboard's views get them.
    """

    def __init__(self, models: Mapping[str, Model], settings: Settings, scratch: Path | None) -> None:
        super().__init__(__name__, static_folder=None)
        self.config["PROVIDE_AUTOMATIC_OPTIONS"] = self.url_map.merge_slashes = False
        hooks.check_settings(settings, models)
        # This reads the code sets too, so that a faulty file stops start-up and not a patient's call.
        self.prefetch = prefetch.templates(settings, models.values())
        self.loaded_on = date.today()
        self.models = models
        self.settings = settings
        # Read with the models, so that a report never describes another version than the one that scores.
        reports = {model_id: model.folder / REPORT_FILE for model_id, model in models.items()}
        self.reports = {model_id: path.read_bytes() for model_id, path in reports.items() if path.is_file()}
        self._gate = Gate(settings, scratch)
        self._match: Callable[[str, str], tuple[Rule, Mapping[str, Any]]] = lru_cache(256)(
            partial(self.url_map.bind("").match, return_rule=True)
        )

    def wsgi_app(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        started = environ.get(STARTED) or time.perf_counter()
        exchange = Exchange(self, environ)
        try:
            body, status, headers = self._answer(exchange)
        except Exception as error:
            body, status, headers = _problem_reply(exchange, error)
        request_id = logs.request_id(environ.get("HTTP_X_REQUEST_ID"))
        headers.append(("X-Request-Id", request_id))
        if self.settings.cors_origins:
            headers += cors.headers(exchange)
        start_response(_STATUS_LINES[status], headers)
        if not isinstance(body, bytes):
            return ClosingIterator(body, lambda: _record(exchange, request_id, status, started))
        _record(exchange, request_id, status, started)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

    def _answer(self, exchange: Exchange) -> Reply:
        environ = exchange.environ
        if cors.is_preflight(exchange):
            return Reply(b"", 204, [])
        rule, arguments = self._match(environ["PATH_INFO"], environ["REQUEST_METHOD"])
        exchange.route = rule.rule
        if REFUSAL in environ:
            raise environ.pop(REFUSAL)
        if rule.endpoint.startswith("dashboard."):
            with self.request_context(environ), self.full_dispatch_request() as page:
                pieces, _, headers = page.get_wsgi_response(environ)
                return Reply(b"".join(pieces), page.status_code, headers)
        if not rule.endpoint.startswith("health."):
            exchange.caller = self._gate.caller(exchange)
        return self.view_functions[rule.endpoint](exchange, **arguments)  # type: ignore[return-value]


def _problem_reply(exchange: Exchange, error: Exception) -> Reply:
    if isinstance(error, Problem):
        problem = error
    elif isinstance(error, DataError):
        problem = Problem("invalid", str(error))
    elif isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        problem = Problem("method_not_allowed", f"This route takes {allowed}.", headers=[("Allow", allowed)])
    elif isinstance(error, HTTPException):
        problem = Problem("not_found", "There is no such route. /openapi.yaml lists them.")
    else:
        metrics.FAULTS.inc()
        exchange.fault = logs.fault(error)
        problem = Problem("internal", "The service failed. Its log has more under this X-Request-Id.")
    if exchange.environ["PATH_INFO"].startswith("/fhir/"):
        return reply(encode(problem.operation_outcome), FHIR_JSON, problem.status, problem.headers)
    return reply(encode(problem.details), "application/problem+json", problem.status, problem.headers)


def _record(exchange: Exchange, request_id: str, status: int, started: float) -> None:
    seconds = time.perf_counter() - started
    metrics.count_request(exchange.route, status, seconds)
    line = {
        "request_id": request_id,
        "caller": exchange.caller,
        "method": exchange.environ["REQUEST_METHOD"],
        "route": exchange.route,
        "status": status,
        "duration_ms": int(seconds * 1e5) / 100,
        "models": {model.manifest.id: model.manifest.version for model in exchange.models_used},
    }
    if exchange.fault:
        line["fault"] = exchange.fault
    logs.write("request", **line)
