"""Who is left out of a cohort from charts: everyone to whom the service would have given no leading risk."""

from collections.abc import Callable, Iterator

import numpy as np

from dementia_risk.clinical.column_names import shared_name
from dementia_risk.clinical.findings import SIGNS, Effect, Finding
from dementia_risk.clinical.signs import optional_input, patient_checks, patient_input_names
from dementia_risk.clinical.site import Site
from dementia_risk.model.graph import Floats
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.row_findings import RowFindings
from dementia_risk.model.sequence.visits import UNDATED
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.cohort.courses import began_before, first_later_days
from dementia_risk.records.cohort.design import Design
from dementia_risk.records.cohort.follow_up import Courses, Criterion, Mask, outside_ages


def eligibility_checks() -> InputChecks:
    """What is read of everyone, whatever the model: age, sex, dementia, its signs and circumstances."""
    rules = [optional_input(name) for name in ("age", "sex", *patient_input_names())]
    return InputChecks("(entry)", rules, patient_checks(rules, Site.from_environment().tests()))


def criteria(
    batch: ChartBatch, courses: Courses, age: Floats, found: RowFindings, checks: InputChecks, design: Design
) -> Iterator[Criterion]:
    """Each reason to leave people out, in order. `found` is what the service found on the day before."""
    timelines, index_date = batch.timelines, design.index_date.isoformat()
    predictors = [rule for rule in checks.rules if rule.role == "predictor"]
    own = {name for rule in predictors for name in (rule.name, shared_name(rule))}

    def whose(applies: Callable[[Finding], bool]) -> Mask:
        return np.array([any(map(applies, each)) for each in found.distinct])[found.by_patient]

    def with_effect(effect: Effect) -> Mask:
        return whose(lambda finding: finding.effect is effect)

    def unforeseen(*effects: Effect) -> Mask:
        # A model that predicts from a sign or a circumstance was built with such people in mind.
        return whose(
            lambda finding: finding.effect in effects and own.isdisjoint((finding.input, finding.code))
        )

    yield "The chart could not be read", np.array([bool(timeline.error) for timeline in timelines])
    yield from courses.absences(design.observed_days)
    yield from outside_ages(age, design.ages)
    yield "The chart is known to be incomplete", with_effect(Effect.INCOMPLETE)
    yield "Dementia before the index date", with_effect(Effect.DEMENTIA)
    yield "Dementia with no date, or one too vague to place", courses.diagnosed == UNDATED
    is_undated = first_later_days(timelines, "dementia_drugs", index_date) == UNDATED
    yield (
        "A dementia medicine before the index date, or with no date",
        with_effect(Effect.DEMENTIA_MEDICINE) | is_undated,
    )
    if not design.keep_signs:
        yield "Signs of impairment, which call for assessment and not for a risk", unforeseen(*SIGNS)
    yield (
        "Parkinson's disease, a learning disability, a care home or palliative care",
        unforeseen(Effect.MISLEADS),
    )
    yield "An input has an impossible value", with_effect(Effect.INVALID)
    for reason, rows in courses.diagnosed_in_gap(design.gap_days):
        yield reason, rows | np.array([began_before(timeline, index_date) for timeline in timelines])
