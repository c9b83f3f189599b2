"""Lets pages on the listed origins, and no others, call the service."""

from collections.abc import Collection

from flask import Flask, Response, request

_PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Request-Id",
    "Access-Control-Max-Age": "3600",
}
_EXPOSED_HEADERS = "Retry-After, X-Ignored-Columns, X-Request-Id, X-Row-Count, X-Sheet"


def allow(app: Flask, origins: Collection[str]) -> None:
    """Lets pages from these origins call the app."""

    @app.before_request
    def answer_preflight() -> Response | None:
        if request.method == "OPTIONS" and request.origin in origins:
            return Response(status=204, headers=_PREFLIGHT_HEADERS)
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.vary.add("Origin")
        if request.origin in origins:
            response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
            response.headers["Access-Control-Expose-Headers"] = _EXPOSED_HEADERS
        return response
