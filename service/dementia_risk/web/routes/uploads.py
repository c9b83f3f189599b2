"""The file form of /batch. Imported on first use: polars is large, and its threads do not survive a fork."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dementia_risk.batch.upload import Upload, csv_bytes
from dementia_risk.model.graph import Floats
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_checks import as_records
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.web import limits, metrics
from dementia_risk.web.problems import Problem


def read(body: bytes, model: Model) -> Upload:
    try:
        return Upload(body, model, most_rows=limits.BATCH_RECORDS)
    except TableTooLarge as error:
        raise Problem("too_large", str(error)) from error


def as_csv(upload: Upload, model: Model) -> bytes:
    scored = upload.scored()
    risks = scored["probability" if model.is_risk else "estimate"].to_numpy()
    _count(model, scored["status"].to_list(), upload.encoded, risks)
    return csv_bytes(scored)


def as_results(upload: Upload, model: Model, *, with_inputs: bool) -> Iterator[list[Any]]:
    start = 0
    for chunk in upload.result_chunks():
        results: list[Any] = chunk
        rows = slice(start, start := start + len(results))
        risks = np.array([result.get("probability") for result in results], float)
        _count(model, [result["status"] for result in results], upload.encoded[rows], risks)
        for result, row_id in zip(results, upload.ids[rows], strict=True):
            if row_id is not None:
                result["id"] = row_id
        if with_inputs:
            for result, inputs in zip(
                results, as_records(model.manifest.inputs, upload.encoded[rows]), strict=True
            ):
                result["inputs"] = inputs
        yield results


def _count(model: Model, statuses: Sequence[str], encoded: Floats, risks: Floats) -> None:
    metrics.count_statuses(model, statuses)
    is_scored = np.array([status == "scored" for status in statuses], bool)
    metrics.witness(model).see(encoded[is_scored], risks[is_scored])
