"""The /v1/models routes: describe a model, and score a record, a batch or a file with it."""

from flask import Blueprint, Response, g, request

from dementia_risk.assessment.patient_checks import checks_on_the_patient
from dementia_risk.model.model import Model
from dementia_risk.web import bodies, limits, schemas
from dementia_risk.web.capacity import slow
from dementia_risk.web.form import layout
from dementia_risk.web.problems import Problem, refusal
from dementia_risk.web.responses import JSON, json_response, streamed_json
from dementia_risk.web.routes.records import parse_batch, read_record, read_records, score_records
from dementia_risk.web.service import Service, current_service
from dementia_risk.web.table_request import read_table_request

blueprint = Blueprint("scoring", __name__, url_prefix="/v1/models")

# Few enough that other callers' batches take turns, and that a long answer is never held whole.
RECORDS_PER_CHUNK = 1000
# A report comes with a model folder from anywhere; it may draw, and not run or call out.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox allow-popups"
_BATCH = schemas.Batch()
_BATCH_QUERY = schemas.BatchQuery()


@blueprint.get("")
def list_models() -> Response:
    """Every model's manifest, and the inputs that every assessment takes."""
    models = tuple(current_service().models.values())
    manifests = [model.manifest for model in models]
    rules = checks_on_the_patient(models).rules
    return json_response({"models": manifests, "patient_inputs": rules, "form": layout(models)})


@blueprint.get("/<model_id>")
def describe(model_id: str) -> Response:
    """One model's manifest."""
    return json_response(_use_model(model_id).manifest)


@blueprint.get("/<model_id>/report")
def report(model_id: str) -> Response:
    """One model's validation report."""
    _use_model(model_id)
    reports = current_service().reports
    if model_id not in reports:
        raise Problem("not_found", f"The folder of {model_id} has no report.html.")
    return Response(reports[model_id], headers={"Content-Security-Policy": _REPORT_POLICY})


def _reads_timelines(service: Service, model_id: str) -> bool:
    return model_id in service.models and bool(service.models[model_id].checks.coded_domains)


@blueprint.post("/<model_id>/score")
@slow(when=_reads_timelines)
def score(model_id: str) -> Response:
    """Takes one record, and gives its result or a 422."""
    model = _use_model(model_id)
    body = bodies.read(limits.UPLOAD_BYTES if model.checks.coded_domains else limits.RECORD_BYTES)
    (result,) = score_records(model, [read_record(model, bodies.parse(body))])
    if result["status"] != "scored":
        raise refusal(
            result["status"],
            result["errors"],
            advice=result["advice"],
            model=result["model"],
            warnings=result.get("warnings", ()),
        )
    return json_response(result)


@blueprint.post("/<model_id>/batch")
@slow(is_batch=True)
def batch(model_id: str) -> Response:
    """Takes records or a file, and gives a result for each."""
    model = _use_model(model_id)
    if _is_file(request.mimetype):
        return _score_file(model)
    body = bodies.read(limits.UPLOAD_BYTES)
    documents = schemas.load_body(_BATCH, parse_batch(body))["records"]
    if len(documents) > limits.BATCH_RECORDS:
        raise Problem("too_large", f"A batch holds at most {limits.BATCH_RECORDS:,} records. Split it.")
    if len(documents) <= RECORDS_PER_CHUNK:
        return json_response({"results": score_records(model, read_records(model, documents))})
    chunks = (
        score_records(model, read_records(model, documents[start : start + RECORDS_PER_CHUNK]))
        for start in range(0, len(documents), RECORDS_PER_CHUNK)
    )
    return streamed_json({}, "results", chunks)


def _use_model(model_id: str) -> Model:
    model = current_service().model(model_id)
    g.models_used = [model]
    return model


def _is_file(mimetype: str) -> bool:
    # A URL-encoded form is what curl calls a body whose type it was not told.
    return mimetype not in (JSON, "application/x-www-form-urlencoded", "")


def _score_file(model: Model) -> Response:
    from dementia_risk.web.routes import uploads

    return uploads.score(read_table_request(schemas.load_query(_BATCH_QUERY, request.args)), model)
