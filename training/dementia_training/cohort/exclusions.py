"""Leaves out the rows that the finished model would refuse, and says what that does to the cohort."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.assessment.verdict import exclusions
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.clinical.signs import patient_checks
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Exclusion
from dementia_risk.model.model_checks import support_checks
from dementia_training.cohort.cohort import Step
from dementia_training.cohort.groups import Read
from dementia_training.cohort.outcomes import Outcomes
from dementia_training.errors import CohortError
from dementia_training.evaluation import auc
from dementia_training.evaluation.ranking import LIKELY_LEAK

Mask = NDArray[np.bool_]

# Leaving out those who lack an input is worth a word once it moves the share of events by this factor.
NOTABLE_SHIFT = 4 / 3


class Selected(NamedTuple):
    kept: Mask
    flow: list[Step]
    notes: list[str]
    # Findings for the leak gate, which sees only the rows that are kept.
    leaks: list[str]


def select_rows(
    earlier: list[Step],
    outcomes: Outcomes,
    survey_weight: Floats,
    inputs: Read,
    excludes: Sequence[Exclusion],
) -> Selected:
    """The rows with an outcome and a weight that the model would score, with a count at each step."""
    outcome = outcomes.outcome
    selected = Selected(np.ones(len(outcome), bool), list(earlier), [], [])
    for rows, reason in outcomes.left_out:
        _leave_out(selected, rows, reason)
    _leave_out(selected, np.isnan(outcome), "Outcome not recorded, or not one of those studied")
    _leave_out(selected, ~(survey_weight > 0), "No survey weight")
    events = selected.kept & (outcome == 1)
    is_risk = np.isin(outcome[selected.kept], (0, 1)).all()

    rules = [rule for rule, _ in inputs.values()]
    columns = {name: values for name, (_, values) in inputs.items()}
    for finding, applies in patient_checks(rules, cognitive_tests()) + support_checks(rules):
        reasons = exclusions([finding], excludes, inputs)
        if not reasons:
            continue
        left_out = applies(columns)
        if finding.input == "dementia" and is_risk and events.any() and left_out[events].all():
            selected.notes.append(
                "The column dementia marks everyone with the outcome, so it was taken for what happened "
                "later and nobody was left out by it."
            )
        else:
            _leave_out(selected, left_out, reasons[0].message)

    eligible = selected.kept.copy()
    for name, (rule, values) in inputs.items():
        if not rule.optional and (lacking := np.isnan(values))[eligible].any():
            if is_risk:
                _note_selection(selected, name, lacking[eligible], outcome[eligible])
            _leave_out(selected, lacking, f"Lacks {name}, which is not `optional`")
    if not selected.kept.any():
        raise CohortError(f"No row is left to study. {describe_flow(selected.flow)}")
    return selected


def _leave_out(selected: Selected, rows: Mask, reason: str) -> None:
    if (selected.kept & rows).any():
        selected.kept[rows] = False
        selected.flow.append(Step(reason, int(selected.kept.sum())))


def _note_selection(selected: Selected, name: str, lacking: Mask, outcome: Floats) -> None:
    """A test that was ordered because of the outcome tells it, even though those without are left out."""
    if min(lacking.sum(), (~lacking).sum()) < SMALLEST_GROUP:
        return
    if (strength := 0.5 + abs(auc(outcome, lacking.astype(float)) - 0.5)) > LIKELY_LEAK:
        selected.leaks.append(f"whether {name} is missing alone has an AUC of {strength:.3f}")
    among_all, among_kept = outcome.mean(), outcome[~lacking].mean()
    if not among_all / NOTABLE_SHIFT <= among_kept <= among_all * NOTABLE_SHIFT:
        selected.notes.append(
            f"{among_kept:.0%} of those with {name} recorded had the outcome, against {among_all:.0%} of "
            "everyone. The risks hold only where it is recorded for the same reasons."
        )


def describe_flow(flow: list[Step]) -> str:
    """One sentence for each step from the table to the cohort."""
    first, *later = flow
    sentences = [f"{step.reason.rstrip('.')}: {step.rows_left:,} left." for step in later]
    return " ".join([f"{first.reason}: {first.rows_left:,}.", *sentences])
