"""Scores patients from FHIR and OMOP by the same column checks as a table."""

from functools import partial
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from dementia_risk.batch.sequence_rows import scored_rows
from dementia_risk.batch.table_population import Scored
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_checks import check_table
from dementia_risk.model.table_columns import Column
from dementia_risk.model.table_scoring import score_checked
from dementia_risk.outputs.risk_assessment import as_resource
from dementia_risk.records.chart_batch import ChartBatch


class ChartScoring(NamedTuple):
    charts: ChartBatch

    @property
    def ids(self) -> pl.Series:
        return self.charts.ids

    def scored(self, model: Model) -> Scored:
        if model.manifest.sequence:
            return scored_rows(model, self.charts.results(model))
        rules, inputs = model.manifest.inputs, self.charts.inputs(model)
        # A chart's values are in no export's codes.
        columns = {rule.name: Column(rule.name, replace(rule, coding=None)) for rule in rules}
        checked = check_table(rules, inputs, columns)
        return Scored(self.charts.overrule(score_checked(model, checked), inputs), checked.encoded)

    def resources(self, model: Model) -> list[dict]:
        return list(map(partial(as_resource, model), self.charts.results(model), self.charts.references))
