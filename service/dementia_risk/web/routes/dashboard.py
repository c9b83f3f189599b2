"""Serves the dashboard's files. They hold nothing about a patient, so they need no key; the API does."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, Response, jsonify, send_from_directory

from dementia_risk.web import limits, prefetch
from dementia_risk.web.service import current_service

blueprint = Blueprint("dashboard", __name__)

FILES = Path(__file__).parent.with_name("static")
# These only refine an answer. Any other search holds inputs, so the service must hear of its failure.
_DISPENSABLE = ("Encounter", "ServiceRequest")
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
# A report comes with a model folder from anywhere: it may draw, and not run or call out.
_REPORT_POLICY = (
    f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; "
    "sandbox allow-same-origin allow-popups allow-modals"
)


@blueprint.get("/")
def page() -> Response:
    """The dashboard's one page."""
    return _page(callable_origins="", framing_origins="'none'")


@blueprint.get("/launch")
def launch() -> Response:
    """The same page, which may also call the listed EHRs and be framed by them."""
    settings = current_service().settings
    servers = settings.fhir_servers if settings.smart_client_id else ()
    return _page(_origins(servers), _origins([*servers, *settings.cors_origins]) or "'none'")


@blueprint.get("/dashboard/settings.json")
def page_settings() -> Response:
    """The settings that the page needs before anyone has signed in."""
    service = current_service()
    settings = service.settings
    searches = [
        {"query": query, "required": prefetch.resource_type(query) not in _DISPENSABLE}
        for query in service.prefetch.values()
    ]
    smart = {
        "client_id": settings.smart_client_id,
        "servers": settings.fhir_servers,
        "searches": searches,
        "patient_token": prefetch.PATIENT_TOKEN,
        "most_pages": limits.FETCH_PAGES,
    }
    return jsonify(most_bytes=limits.UPLOAD_BYTES, smart=smart if settings.smart_client_id else None)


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


def _page(callable_origins: str, framing_origins: str) -> Response:
    policy = (
        f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; "
        f"require-trusted-types-for 'script'; frame-ancestors {framing_origins}; "
        f"connect-src 'self' {callable_origins}"
    )
    return Response((FILES / "index.html").read_bytes(), headers={"Content-Security-Policy": policy.strip()})


def _origins(addresses: Iterable[str]) -> str:
    return " ".join(sorted({f"{parts.scheme}://{parts.netloc}" for parts in map(urlsplit, addresses)}))
