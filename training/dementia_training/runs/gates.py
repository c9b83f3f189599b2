"""Findings that stop an export unless the recipe records a reason: a leak, repeated people, or no skill."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort
from dementia_training.evaluation import Evaluation
from dementia_training.evaluation.continuous import correlation
from dementia_training.evaluation.ranking import LIKELY_LEAK, exact_weights
from dementia_training.recipe.spec import Allowances


class Gate(NamedTuple):
    key: str  # under `allow` in the recipe
    finding: str
    remedy: str

    def reason(self, allow: Allowances) -> str | None:
        return getattr(allow, self.key)

    @property
    def refusal(self) -> str:
        return (
            f"{self.finding} {self.remedy}, or record a reason in the recipe as `allow: {{{self.key}: ...}}`."
        )


EMBEDS_ROWS = Gate(
    "training_rows",
    "The graph holds rows of the training data, so whoever has the model folder has those patients' values.",
    "Choose another learner",
)


def failed_gates(cohort: Cohort, evaluation: Evaluation) -> list[Gate]:
    """The gates that this cohort and its held-out figures do not pass."""
    metric, name, chance = (
        ("auc", "an AUC", 0.5) if cohort.kind == "risk" else ("pearson", "a correlation", 0.0)
    )
    skill = evaluation.metrics.get(metric)
    leaks = [f"the model has {name} of {skill.value:.3f}"] if skill and skill.value > LIKELY_LEAK else []
    leaks += [
        f"{what} alone has {name} of {strength:.3f}"
        for what, strength in _single_inputs(cohort)
        if strength > LIKELY_LEAK
    ]
    leaks += cohort.leaks
    gates = []
    if leaks:
        finding = f"The outcome has likely leaked into the inputs: {'; '.join(leaks[:6])}."
        gates.append(
            Gate("likely_leak", finding, "Remove what was recorded because of the outcome or after it")
        )
    if cohort.repeated_people:
        remedy = "Name the column that says who each row is as `person`"
        gates.append(Gate("repeated_people", cohort.repeated_people, remedy))
    if skill is None or skill.low is None or skill.low <= chance:
        figure = f": it has {name} of {skill.value:.2f}, whose interval reaches {chance:g}" if skill else ""
        finding = f"The model is no better than chance{figure}."
        gates.append(Gate("no_better_than_chance", finding, "Use more people or other inputs"))
    return gates


def _single_inputs(cohort: Cohort) -> Iterator[tuple[str, float]]:
    weight = cohort.weights(cohort.rows).learning
    outcome = cohort.outcome

    def strength(marker: Floats) -> float:
        if cohort.kind == "continuous":
            return abs(correlation(outcome, marker, weight))
        # scikit-learn spends 3 ms a call on checks, which for 20,000 genes would be a minute.
        return 0.5 + abs(float(exact_weights(outcome, marker, weight).auc()) - 0.5)

    for rule, values in zip(cohort.inputs, cohort.values.T, strict=True):
        lacking = np.isnan(values)
        if lacking.all():
            continue
        if lacking.any():
            yield f"whether {rule.name} is missing", strength(lacking.astype(float))
        if rule.values:
            # Categories have no order, so each is given its own mean outcome.
            level = np.where(lacking, len(rule.values), values).astype(int)
            means = np.bincount(level, weight * outcome) / np.maximum(np.bincount(level, weight), 1e-300)
            yield rule.name, strength(means[level])
        else:
            yield rule.name, strength(np.where(lacking, np.nanmedian(values), values))
