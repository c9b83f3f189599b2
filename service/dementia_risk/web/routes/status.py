"""What operators and tools ask of the service itself."""

from flask import Blueprint

from dementia_risk.web import metrics
from dementia_risk.web.exchange import Exchange, Reply, encode, reply

health = Blueprint("health", __name__)
blueprint = Blueprint("status", __name__)


@health.get("/healthz")
def alive(exchange: Exchange) -> Reply:
    return reply(encode({"status": "alive"}))


@health.get("/readyz")
def ready(exchange: Exchange) -> Reply:
    # The port opens only after every model has been checked and has run once.
    return reply(encode({"status": "ready"}))


@blueprint.get("/metrics")
def scrape(exchange: Exchange) -> Reply:
    # Inline, so that a full queue does not blind the operator when it matters most.
    return reply(metrics.exposition(exchange.service.models.values()), metrics.CONTENT_TYPE)


@blueprint.get("/openapi.yaml")
def description(exchange: Exchange) -> Reply:
    exchange.move_to("compute")
    from dementia_risk.web.openapi import as_yaml

    return reply(as_yaml(exchange.service.models.values()).encode(), "application/yaml")
