"""A sequence model's results as rows of a scored file. Its codes are too many for a column each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from dementia_risk.batch.table_population import Scored
from dementia_risk.model.result import Contribution
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_scoring import scored_schema
from dementia_risk.records.chart_inputs import ChartResult

MAIN_CODES = 10


def scored_rows(model: Model, results: Sequence[ChartResult]) -> Scored:
    schema = scored_schema([model]) | {"assumed_absent": pl.String}
    encoded = np.full((len(results), len(model.positions)), np.nan)
    for row, result in zip(encoded, results, strict=True):
        for source in result["sources"]:
            position = model.positions[source["input"]]
            row[position] = model.manifest.inputs[position].encode(source["value"])
    return Scored(pl.DataFrame(list(map(_row, results)), schema), encoded)


def _row(result: ChartResult) -> dict[str, Any]:
    row: dict[str, Any] = {
        "model": result["model"]["id"],
        "model_version": result["model"]["version"],
        "status": result["status"],
        "advice": " ".join(result["advice"]) or None,
        "reason": " ".join(error["message"] for error in result.get("errors", ())) or None,
        "warnings": " ".join(result.get("warnings", ())) or None,
        "assumed_absent": ", ".join(result["assumed_absent"]) or None,
    }
    if result["status"] != "scored":
        return row
    if seen := result["calibration"]:
        row |= {"observed": seen["observed"], "observed_low": seen["low"], "observed_high": seen["high"]}
    codes = [part for part in result["contributions"] if "dates" in part]
    others = [part for part in result["contributions"] if "dates" not in part]
    return row | {
        "probability": result["probability"],
        "band": result["band"],
        **{f"contribution_{part['input']}": part["probability"] for part in others},
        "contribution_codes": sum((part["probability"] for part in codes), 0.0),
        "main_codes": "; ".join(map(_described, codes[:MAIN_CODES])) or None,
    }


def _described(code: Contribution) -> str:
    first, last = code["dates"][0], code["dates"][-1]
    dates = first if first == last else f"{first} to {last}"
    return f"{code['label']} ({code['input']}, {dates}): {code['probability']:+.4f}"
