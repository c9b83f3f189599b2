"""Lets pages on the listed origins, and no others, call the service."""

from dementia_risk.web.exchange import Exchange, Headers

_PREFLIGHT_HEADERS = [
    ("Access-Control-Allow-Methods", "GET, POST"),
    ("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id"),
    ("Access-Control-Max-Age", "3600"),
]


def is_preflight(exchange: Exchange) -> bool:
    """A browser sends no credentials with one, so it is answered before they are asked for."""
    return exchange.environ["REQUEST_METHOD"] == "OPTIONS" and _is_listed(exchange)


def headers(exchange: Exchange) -> Headers:
    if not _is_listed(exchange):
        return [("Vary", "Origin")]
    return [
        ("Vary", "Origin"),
        ("Access-Control-Allow-Origin", exchange.environ["HTTP_ORIGIN"]),
        ("Access-Control-Expose-Headers", "Retry-After, X-Ignored-Columns, X-Request-Id"),
        *(_PREFLIGHT_HEADERS if is_preflight(exchange) else []),
    ]


def _is_listed(exchange: Exchange) -> bool:
    return exchange.environ.get("HTTP_ORIGIN") in exchange.service.settings.cors_origins
