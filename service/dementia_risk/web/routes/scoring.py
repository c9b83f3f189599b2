"""The /v1/models routes: describe a model, and score a record, a batch or a file with it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

import msgspec
from flask import Blueprint, Response, g, request

from dementia_risk.assessment.patient_checks import checks_on_the_patient
from dementia_risk.model.model import Model
from dementia_risk.web import bodies, limits, schemas
from dementia_risk.web.capacity import slow
from dementia_risk.web.problems import Problem, refusal
from dementia_risk.web.responses import JSON, json_response
from dementia_risk.web.routes.records import read_record, read_records, score_records
from dementia_risk.web.service import Service, current_service

blueprint = Blueprint("scoring", __name__, url_prefix="/v1/models")

# Few enough that other callers' batches take turns, and that a long answer is never held whole.
RECORDS_PER_CHUNK = 1000
CSV = "text/csv"
LONGEST_HEADER = 2000  # proxies refuse an answer with a few kilobytes of headers
# A report comes with a model folder from anywhere; it may draw, and not run or call out.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox allow-popups"
_BATCH = schemas.Batch()
_BATCH_QUERY = schemas.BatchQuery()


@blueprint.get("")
def list_models() -> Response:
    """Every model's manifest, and the inputs that every assessment takes."""
    models = tuple(current_service().models.values())
    manifests = [model.manifest for model in models]
    return json_response({"models": manifests, "patient_inputs": checks_on_the_patient(models).rules})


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
@slow()
def batch(model_id: str) -> Response:
    """Takes records or a file, and gives a result for each."""
    model = _use_model(model_id)
    body = bodies.read(limits.UPLOAD_BYTES)
    if _is_file(request.mimetype):
        return _score_file(model, body)
    documents = schemas.load_body(_BATCH, bodies.parse(body))["records"]
    if len(documents) > limits.BATCH_RECORDS:
        raise Problem("too_large", f"A batch holds at most {limits.BATCH_RECORDS:,} records. Split it.")
    if len(documents) <= RECORDS_PER_CHUNK:
        return json_response({"results": score_records(model, read_records(model, documents))})
    return _streamed(
        score_records(model, read_records(model, documents[start : start + RECORDS_PER_CHUNK]))
        for start in range(0, len(documents), RECORDS_PER_CHUNK)
    )


def _use_model(model_id: str) -> Model:
    model = current_service().model(model_id)
    g.models_used = [model]
    return model


def _is_file(mimetype: str) -> bool:
    if mimetype.startswith("multipart/"):
        raise Problem("unsupported_media_type", "Send the file itself as the body, with its Content-Type.")
    # A form is what curl calls a body whose type it was not told.
    return mimetype not in (JSON, "application/x-www-form-urlencoded", "")


def _score_file(model: Model, body: bytes) -> Response:
    from dementia_risk.web.routes import uploads

    query = schemas.load_query(_BATCH_QUERY, request.args)
    upload = uploads.read(body, model)
    if request.accept_mimetypes.best_match([CSV, JSON]) == JSON:
        results = uploads.as_results(upload, with_inputs=query.get("echo") == "inputs")
        return _streamed(results, ignored_columns=upload.ignored_columns)
    response = Response(uploads.as_csv(upload), mimetype=CSV)
    ignored = ",".join(quote(name, safe=" ") for name in upload.ignored_columns)[:LONGEST_HEADER].strip()
    if ignored:
        response.headers["X-Ignored-Columns"] = ignored
    return response


def _streamed(chunks: Iterable[Sequence[Any]], **other_members: Any) -> Response:
    """`{...other_members, "results": [...]}`, written a chunk of results at a time."""

    def pieces() -> Iterator[bytes]:
        yield msgspec.json.encode({**other_members, "results": []}).removesuffix(b"]}")
        separator = b""
        for chunk in chunks:
            if chunk:
                yield separator + msgspec.json.encode(chunk)[1:-1]
                separator = b","
        yield b"]}"

    return Response(pieces(), content_type=JSON)
