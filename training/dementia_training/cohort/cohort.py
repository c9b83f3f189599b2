"""A cohort, addressed by row index. Whatever is estimated from it is estimated from the rows asked for."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.inputs import Input
from dementia_training.cohort.weights import censoring_weights, prevalence_weights
from dementia_training.evaluation import Predictions
from dementia_training.learners.base import OutcomeKind
from dementia_training.report import Step

Rows = NDArray[np.intp]


class FollowUp(NamedTuple):
    years: Floats
    censored: NDArray[np.bool_]
    horizon_years: float


class Weights(NamedTuple):
    # For learners: survey x censoring. Leaving prevalence to the calibrator keeps every case informative.
    learning: Floats
    # For calibrators and figures that use the outcome: survey x censoring x prevalence.
    outcome: Floats
    # For figures that do not: survey x prevalence.
    population: Floats


@dataclass(frozen=True, kw_only=True)
class Cohort:
    kind: OutcomeKind
    # The predictors, and their encoded values as [rows, inputs].
    inputs: list[Input]
    values: Floats
    eligibility_inputs: list[Input] = field(default_factory=list)
    # 0 for someone censored before the horizon, who then has no weight.
    outcome: Floats
    follow_up: FollowUp | None = None
    survey_weight: Floats
    prevalence: float | None = None
    person: Rows
    # Where each row stood in the table that it was read from, if there was one.
    table_rows: Rows | None = None
    # The site or date by which people are held out.
    split_key: NDArray | None = None
    subgroups: dict[str, NDArray[np.str_]] = field(default_factory=dict)
    # Age and sex, where the table has them, for the model that any other must beat.
    demographics: list[tuple[Input, Floats]] = field(default_factory=list)
    flow: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Rows:
        return np.arange(len(self.outcome))

    def subset(self, rows: Rows) -> "Cohort":
        follow_up = self.follow_up
        return replace(
            self,
            values=self.values[rows],
            outcome=self.outcome[rows],
            follow_up=follow_up and FollowUp(follow_up.years[rows], follow_up.censored[rows], follow_up[2]),
            survey_weight=self.survey_weight[rows] / self.survey_weight[rows].mean(),
            person=np.unique(self.person[rows], return_inverse=True)[1],
            table_rows=None if self.table_rows is None else self.table_rows[rows],
            split_key=None if self.split_key is None else self.split_key[rows],
            subgroups={grouping: labels[rows] for grouping, labels in self.subgroups.items()},
            demographics=[(rule, values[rows]) for rule, values in self.demographics],
        )

    def count_people(self, rows: Rows | NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def weights(self, rows: Rows) -> Weights:
        survey = learning = self.survey_weight[rows]
        if self.follow_up:
            years, censored, horizon_years = self.follow_up
            learning = survey * censoring_weights(years[rows], censored[rows], horizon_years, survey)
        if self.prevalence is None:
            return Weights(learning, learning, survey)
        correction = prevalence_weights(self.outcome[rows], learning, self.prevalence)
        return Weights(learning, learning * correction, survey * correction)

    def predictions(self, rows: Rows, predicted: Floats, interval: Floats | None = None) -> Predictions:
        """Pairs `predicted`, of [repeats, rows], with what happened to those rows."""
        weights = self.weights(rows)
        return Predictions(
            kind=self.kind,
            predicted=predicted,
            observed=self.outcome[rows],
            weight=weights.outcome,
            population_weight=weights.population,
            person=np.unique(self.person[rows], return_inverse=True)[1],
            case_control=self.prevalence is not None,
            interval=interval,
            subgroups={grouping: labels[rows] for grouping, labels in self.subgroups.items()},
        )
