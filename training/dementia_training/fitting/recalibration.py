"""Fits new probabilities to a finished model's outputs, on some rows of a cohort."""

from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from dementia_risk.model.graph import Outputs
from dementia_risk.model.manifest import Baseline
from dementia_training.cohort import Cohort, Rows
from dementia_training.evaluation.calibration import intercept
from dementia_training.evaluation.ranking import exact_weights
from dementia_training.export.additive import Term
from dementia_training.export.assembly import swap_head
from dementia_training.export.heads import Predicted, RiskHead
from dementia_training.export.recalibration import Recalibration, log_odds_of
from dementia_training.fitting.calibration import fit_risk_head
from dementia_training.recipe import Recipe


@dataclass(frozen=True)
class Recalibrated:
    """A finished model with a new last step: a head in place of its own, or a map after its own."""

    # The finished model's, for every row of the cohort.
    outputs: Outputs
    step: RiskHead | Recalibration
    method: str = "recalibrated"
    contenders: dict = field(default_factory=dict)

    def answer(self, cohort: Cohort, rows: Rows) -> Predicted:
        """The new risk at the horizon, for these rows of the cohort."""
        taken = self.outputs.score if isinstance(self.step, RiskHead) else self.outputs.value
        return Predicted(self.step(taken[rows]))

    def from_outputs(self, old: Outputs) -> Predicted:
        """The whole new answer, from any outputs of the finished model."""
        return self.step.answer(old.score) if isinstance(self.step, RiskHead) else self.step.answer(old)

    def applied_to(self, serialized: bytes, baseline: Baseline) -> tuple[bytes, Baseline]:
        """The new graph and baseline, from the finished model's."""
        if isinstance(self.step, RiskHead):
            graph, taken = swap_head(serialized, self.step, baseline.score), baseline.score
        else:
            graph, taken = self.step.added_to(serialized, baseline.value), baseline.value
        return graph, replace(baseline, value=self.step(np.array([taken])).item())


def fit_recalibration(
    cohort: Cohort, recipe: Recipe, outputs: Outputs, rows: Rows, seed: int, *, level_only: bool
) -> Recalibrated:
    """Fits the last step to these rows. `outputs` are for the whole cohort; nothing here needs the `seed`."""
    outcome, weight = cohort.outcome[rows], cohort.weights(rows).outcome
    log_odds = log_odds_of(outputs.value[rows])
    if level_only:
        shift = intercept(exact_weights(outcome, log_odds, weight)).item()
        return Recalibrated(outputs, Recalibration(Term.polynomial([shift, 1])))
    if outputs.curve is None and outputs.average is None:
        return Recalibrated(outputs, fit_risk_head(outputs.score[rows], outcome, weight, recipe.calibration))
    # A risk with death beside it does not follow from the score alone.
    return Recalibrated(
        outputs, Recalibration(fit_risk_head(log_odds, outcome, weight, recipe.calibration).curve)
    )
