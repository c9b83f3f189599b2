"""The /v1/models routes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from flask import Blueprint

from dementia_risk.model.scoring import Model
from dementia_risk.web import bodies, limits, metrics
from dementia_risk.web.exchange import JSON, Exchange, Reply, encode, reply
from dementia_risk.web.problems import Problem, invalid
from dementia_risk.web.routes.records import RecordResult, field_errors, refusal, score_records

blueprint = Blueprint("rest", __name__, url_prefix="/v1/models")

# Few enough that other callers' batches take turns, and that a long answer is never held whole.
RECORDS_PER_CHUNK = 1000
CSV = "text/csv"
LONGEST_HEADER = 2000  # proxies refuse an answer with a few kilobytes of headers


@blueprint.get("")
def list_models(exchange: Exchange) -> Reply:
    return reply(encode({"models": [model.manifest for model in exchange.service.models.values()]}))


@blueprint.get("/<model_id>")
def describe(exchange: Exchange, model_id: str) -> Reply:
    return reply(encode(exchange.model(model_id).manifest))


@blueprint.get("/<model_id>/report")
def report(exchange: Exchange, model_id: str) -> Reply:
    exchange.model(model_id)
    if model_id not in exchange.service.reports:
        raise Problem("not_found", f"The folder of {model_id} has no report.html.")
    # A report comes with a model folder from anywhere; it may draw, and not run or call out.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox allow-popups"
    return reply(
        exchange.service.reports[model_id],
        "text/html; charset=utf-8",
        headers=[("Content-Security-Policy", policy)],
    )


@blueprint.post("/<model_id>/score")
def score(exchange: Exchange, model_id: str) -> Reply:
    model = exchange.model(model_id)
    body = exchange.body(limits.UPLOAD_BYTES if model.manifest.sequence else limits.RECORD_BYTES)
    if model.manifest.sequence:
        exchange.move_to("compute")
    (result,) = score_records(model, [bodies.parse(body)], metrics.witness(model))
    metrics.count_status(model, result["status"])
    if result["status"] != "scored":
        context = {
            "advice": result["advice"],
            "model": result["model"],
            "warnings": result.get("warnings", ()),
        }
        raise refusal(result["status"], result["errors"], **context)
    return reply(encode(result))


@blueprint.post("/<model_id>/batch")
def batch(exchange: Exchange, model_id: str) -> Reply:
    model = exchange.model(model_id)
    body = exchange.body(limits.UPLOAD_BYTES)
    exchange.move_to("compute")
    if _is_file(exchange.request.mimetype):
        return _score_file(exchange, model, body)
    records = _records(bodies.parse(body))
    if len(records) <= RECORDS_PER_CHUNK:
        return reply(encode({"results": _score(model, records)}))
    starts = range(0, len(records), RECORDS_PER_CHUNK)
    return _results(_score(model, records[start : start + RECORDS_PER_CHUNK]) for start in starts)


def _is_file(mimetype: str) -> bool:
    if mimetype.startswith("multipart/"):
        raise Problem("unsupported_media_type", "Send the file itself as the body, with its Content-Type.")
    # A form is what curl calls a body whose type it was not told.
    return mimetype not in (JSON, "application/x-www-form-urlencoded", "")


def _score_file(exchange: Exchange, model: Model, body: bytes) -> Reply:
    from dementia_risk.web.routes import uploads

    upload = uploads.read(body, model)
    if exchange.request.accept_mimetypes.best_match([CSV, JSON]) == JSON:
        results = uploads.as_results(upload, model, with_inputs=exchange.request.args.get("echo") == "inputs")
        return _results(results, ignored_columns=upload.ignored_columns)
    ignored = ",".join(quote(name, safe=" ") for name in upload.ignored_columns)[:LONGEST_HEADER].strip()
    headers = [("X-Ignored-Columns", ignored)] if ignored else []
    return reply(uploads.as_csv(upload, model), f"{CSV}; charset=utf-8", headers=headers)


def _records(document: Any) -> list[Any]:
    if not isinstance(document, dict) or not isinstance(document.get("records"), list):
        raise invalid("records", 'The body must be {"records": [{"inputs": {...}}, ...]}.')
    if errors := field_errors(document, frozenset(["records"])):
        raise refusal("invalid", errors)
    if len(document["records"]) > limits.BATCH_RECORDS:
        raise Problem("too_large", f"A batch holds at most {limits.BATCH_RECORDS:,} records. Split it.")
    return document["records"]


def _results(chunks: Iterable[Sequence[Any]], **other_members: Any) -> Reply:
    def pieces() -> Iterator[bytes]:
        yield encode({**other_members, "results": []})[:-2]
        for position, chunk in enumerate(filter(None, chunks)):
            yield b"".join((b"," if position else b"", memoryview(encode(chunk))[1:-1]))
        yield b"]}"

    return reply(pieces())


def _score(model: Model, records: Sequence[Any]) -> list[RecordResult]:
    results = score_records(model, records, metrics.witness(model))
    metrics.count_statuses(model, [result["status"] for result in results])
    return results
