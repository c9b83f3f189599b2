"""Serves the dashboard's files. They hold nothing about a patient, so they need no key; the API does."""

from pathlib import Path

from flask import Blueprint, Response, jsonify, send_from_directory

from dementia_risk.web import limits
from dementia_risk.web.routes import launch
from dementia_risk.web.service import current_service
from dementia_risk.web.settings import origin_of

blueprint = Blueprint("dashboard", __name__)
blueprint.register_blueprint(launch.blueprint)

FILES = Path(__file__).parent.with_name("static")
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
# A report comes with a model folder from anywhere: it may draw, and not run or call out.
_REPORT_POLICY = (
    f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; "
    "sandbox allow-same-origin allow-popups allow-modals"
)


@blueprint.get("/")
def page() -> Response:
    """The dashboard's one page."""
    return _page(framing_origins="'none'")


@blueprint.get("/launch")
def launched_page() -> Response:
    """The same page, which the listed EHRs may frame."""
    settings = current_service().settings
    servers = settings.fhir_servers if settings.smart_client_id else ()
    origins = sorted(set(map(origin_of, [*servers, *settings.cors_origins])))
    return _page(framing_origins=" ".join(origins) or "'none'")


@blueprint.get("/dashboard/settings.json")
def page_settings() -> Response:
    """The settings that the page needs before anyone has signed in."""
    settings = current_service().settings
    takes_keys = bool(settings.api_keys or settings.oauth_issuer)
    return jsonify(most_bytes=limits.UPLOAD_BYTES, takes_keys=takes_keys)


@blueprint.get("/dashboard/report")
def report_window() -> Response:
    """An empty page for a report that the dashboard fetched with its key, which a link cannot carry."""
    return Response(
        "<!doctype html><title>Report</title>", headers={"Content-Security-Policy": _REPORT_POLICY}
    )


@blueprint.get("/dashboard/<path:name>")
def file(name: str) -> Response:
    """One of the dashboard's static files."""
    return send_from_directory(FILES, name)


@blueprint.after_request
def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", f"{_NOTHING}; frame-ancestors 'none'")
    response.headers["X-Content-Type-Options"] = "nosniff"
    # A launch address holds the EHR's one-time code.
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _page(framing_origins: str) -> Response:
    policy = (
        f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; "
        f"require-trusted-types-for 'script'; frame-ancestors {framing_origins}; "
        "connect-src 'self'"
    )
    return Response((FILES / "index.html").read_bytes(), headers={"Content-Security-Policy": policy})
