"""Some patients' timelines, as a table of inputs or as full results for any model."""

from collections.abc import Sequence

import polars as pl

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.model.scoring import Model
from dementia_risk.records.chart_inputs import PRECEDENCE, ChartResult, Derived, assessment_day, deriver_of
from dementia_risk.records.timeline import Timeline

_TYPES = {"number": pl.Float64, "integer": pl.Float64, "boolean": pl.Boolean, "category": pl.String}
# The columns of a scored table that a refused row keeps.
_KEPT = ("id", "model", "model_version", "status", "reason", "advice")


class ChartBatch:
    def __init__(self, timelines: Sequence[Timeline], as_of: AsOf) -> None:
        self.timelines = timelines
        self.ids = pl.Series("id", [timeline.id for timeline in timelines], pl.String)
        self.references = [timeline.reference for timeline in timelines]
        self._days = [assessment_day(timeline, as_of) for timeline in timelines]

    def _derive(self, model: Model) -> list[Derived]:
        derive = deriver_of(model).derive
        return [derive(timeline, day, {}) for timeline, day in zip(self.timelines, self._days, strict=True)]

    def inputs(self, model: Model) -> pl.DataFrame:
        """The id, each input (null if unknown), and what `overrule` needs."""
        rows = self._derive(model)
        inputs = [
            pl.Series(rule.name, [row.values.get(rule.name) for row in rows], _TYPES[rule.type], strict=False)
            for rule in model.manifest.inputs
        ]
        texts: dict[str, list] = {
            "chart_status": [row.status for row in rows],
            "chart_reason": [" ".join([error["message"] for error in row.errors]) or None for row in rows],
            "chart_advice": [" ".join(row.advice) or None for row in rows],
            "chart_warnings": [" ".join(row.warnings) or None for row in rows],
            "assumed_absent": [", ".join(row.assumed_absent) or None for row in rows],
        }
        return pl.DataFrame(
            [self.ids, *inputs, *(pl.Series(*text, dtype=pl.String) for text in texts.items())]
        )

    def overrule(self, scored: pl.DataFrame, inputs: pl.DataFrame) -> pl.DataFrame:
        """Join the scored table of `inputs` with what the charts decided, as `results` does row by row."""
        ranks = pl.Enum(PRECEDENCE)
        stands = (inputs["chart_status"].cast(ranks) <= scored["status"].cast(ranks)).fill_null(False)
        joined = [
            pl.concat_str(name, inputs[f"chart_{name}"], separator=" ", ignore_nulls=True).replace("", None)
            for name in ("advice", "warnings")
            if name in scored.columns
        ]
        table = scored.with_columns(joined)
        table = table.with_columns(
            *(pl.when(~stands).then(name).alias(name) for name in table.columns if name not in _KEPT),
            status=inputs["chart_status"].zip_with(stands, scored["status"]),
            reason=inputs["chart_reason"].zip_with(stands, scored["reason"]),
        )
        return table.with_columns(inputs["assumed_absent"])

    def results(self, model: Model) -> list[ChartResult]:
        rows = self._derive(model)
        results = model.score_many(row.values for row in rows)
        return list(map(deriver_of(model).finish, results, rows))
