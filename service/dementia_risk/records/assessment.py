"""The public entry point that assesses one patient, from a chart, a caller's inputs or both."""

from collections.abc import Iterable, Mapping
from typing import Any

from dementia_risk.assessment.assessment import Assessment, Assessments, inputs_for, known_names
from dementia_risk.clinical.as_of import AsOf, parse_as_of
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.events import AS_OF
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.entries import Entries
from dementia_risk.records.timeline import Timeline


def assess(
    models: Iterable[Model],
    timeline: Timeline | None = None,
    as_of: AsOf = None,
    inputs: Mapping[str, Any] | None = None,
) -> Assessment:
    """Gives the patient's `summary`, `advice` and `results`, one for each model.

    `timeline` is a chart from `read_chart`. `as_of` is the last day that counts, by default now. `inputs` win
    over the chart. Each model takes those that it knows, and a name that none knows is invalid in all.
    """
    assessments = assess_one(list(models), timeline, parse_as_of(as_of), Entries(inputs or {}))
    return assessments.in_full([timeline.reference if timeline else None])[0]


def assess_one(models: list[Model], timeline: Timeline | None, as_of: AsOf, entries: Entries) -> Assessments:
    """The same, as a batch of one, for a caller that also counts each model's answers."""
    known = known_names(models)

    def read(checks: InputChecks) -> Checked:
        given = inputs_for(checks, entries.inputs_for(checks), known)
        if timeline:
            return ChartBatch([timeline], as_of).checked(checks, given)
        return checks.check_records([{AS_OF: as_of} | given if AS_OF in checks.names else given])

    return Assessments(models, lambda checks: entries.reported(checks, read(checks)))
