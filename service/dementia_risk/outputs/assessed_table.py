"""Summaries as the rows of an assessed file: one for each patient."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from dementia_risk.assessment.summary import Summary

_FINDINGS = pl.List(pl.Struct({"code": pl.String, "input": pl.String, "text": pl.String}))
_STEPS = pl.List(pl.Struct({"code": pl.String, "text": pl.String}))
_SCHEMA: dict[str, Any] = {
    "state": pl.String,
    "model": pl.String,
    "probability": pl.Float64,
    "band": pl.String,
    "headline": pl.String,
}


def assessed_table(
    ids: pl.Series, summaries: Iterable[tuple[Summary, float | None]], *, with_codes: bool = False
) -> pl.DataFrame:
    """`summaries` pairs each summary with the risk that leads it.

    Next steps and findings are sentences, or `with_codes` lists of objects as in the API.
    """

    def listed(items: list[Any]) -> Any:
        return items if with_codes else " ".join(item["text"] for item in items) or None

    rows = [
        {
            "state": summary["state"],
            "model": summary["lead"],
            "probability": risk,
            "band": summary["band"],
            "headline": summary["headline"],
            "next_steps": listed(summary["next_steps"]),
            "findings": listed(summary["findings"]),
        }
        for summary, risk in summaries
    ]
    lists = {"next_steps": _STEPS, "findings": _FINDINGS}
    schema = _SCHEMA | (lists if with_codes else dict.fromkeys(lists, pl.String))
    return pl.DataFrame(rows, schema).insert_column(0, ids)
