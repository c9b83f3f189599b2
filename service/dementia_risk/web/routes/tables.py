"""The /v1/tables routes: match a list's columns to the inputs, and assess the whole list or one row."""

from typing import Any

from flask import Blueprint, Response, g, request

from dementia_risk.model.catalog import suited_to_tables
from dementia_risk.model.model import Model
from dementia_risk.web import schemas
from dementia_risk.web.capacity import slow
from dementia_risk.web.responses import json_response
from dementia_risk.web.service import current_service
from dementia_risk.web.table_request import read_table_request

blueprint = Blueprint("tables", __name__, url_prefix="/v1/tables")

_QUERY = schemas.TableQuery()
_ROW_QUERY = schemas.RowQuery()


@blueprint.post("/match")
@slow(is_batch=True)
def match() -> Response:
    """Takes a table, and gives the proposed match of its sheet, id and columns. Nobody is assessed."""
    from dementia_risk.web.routes import uploads

    query = schemas.load_query(_QUERY, request.args)
    models = _use_models(query)
    return json_response(uploads.propose(read_table_request(query), models))


@blueprint.post("/assess")
@slow(is_batch=True)
def assess() -> Response:
    """Takes a table, and gives one assessment for each patient, as CSV, Excel or JSON."""
    from dementia_risk.web.routes import uploads

    query = schemas.load_query(_QUERY, request.args)
    models = _use_models(query)
    return uploads.assess(read_table_request(query), models)


@blueprint.post("/row")
@slow(is_batch=True)
def row() -> Response:
    """Takes a table, and gives the whole assessment of one of its patients."""
    from dementia_risk.web.routes import uploads

    query = schemas.load_query(_ROW_QUERY, request.args)
    models = _use_models(query)
    return json_response(uploads.open_row(read_table_request(query), models, query["row"]))


def _use_models(query: dict[str, Any]) -> list[Model]:
    """The models that were named, or else all but those that read coded events, which no table holds."""
    service = current_service()
    loaded = list(service.models.values())
    g.models_used = service.models_named(query.get("model", "")) or suited_to_tables(loaded)
    return g.models_used
