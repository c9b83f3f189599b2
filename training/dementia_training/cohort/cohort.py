"""A cohort, addressed by row index. Whatever is estimated from it is estimated from the rows asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort.drop_out import Covariates, DropOut, fit_drop_out
from dementia_training.cohort.weights import prevalence_weights
from dementia_training.evaluation import Predictions
from dementia_training.recipe.spec import OutcomeKind

Rows = NDArray[np.intp]

# The steps of a fold ask in turn for the weights of the same few sets of rows.
_REMEMBERED_DROP_OUTS = 6


class Step(NamedTuple):
    """One step from the table to the cohort. The first is the table as read, which leaves nobody out."""

    reason: str
    rows_left: int


class FollowUp(NamedTuple):
    years: Floats
    censored: NDArray[np.bool_]
    horizon_years: float
    # Whether follow-up ended in a competing event, where the cohort's source tells.
    died: NDArray[np.bool_] | None = None

    def subset(self, rows: Rows | NDArray[np.bool_]) -> "FollowUp":
        died = None if self.died is None else self.died[rows]
        return FollowUp(self.years[rows], self.censored[rows], self.horizon_years, died)


class Weights(NamedTuple):
    # For learners: survey x censoring. Leaving prevalence to the calibrator keeps every case informative.
    learning: Floats
    # For calibrators and figures that use the outcome: survey x censoring x prevalence.
    outcome: Floats
    # For figures that do not: survey x prevalence.
    population: Floats


class Shortlist(NamedTuple):
    columns: Rows
    inputs: list[Input]
    # For each row asked about, whether it is fit to learn from.
    is_usable: NDArray[np.bool_]
    # For the report.
    note: str


class Block(Protocol):
    """Columns too many to hold as numbers, such as a genome. Each training fold takes a shortlist of them."""

    @property
    def modality(self) -> str: ...

    def __len__(self) -> int: ...

    def subset(self, rows: Rows) -> "Block": ...

    def values(self, rows: Rows, columns: Rows) -> Floats: ...

    def shortlist(self, cohort: "Cohort", rows: Rows, weight: Floats, seed: int) -> Shortlist: ...

    def apoe_columns(self) -> list[tuple[Input, Floats]]: ...


@dataclass(frozen=True, kw_only=True)
class Cohort:
    kind: OutcomeKind
    # The predictors, and their encoded values as [rows, inputs].
    inputs: list[Input]
    values: Floats
    # Their columns are numbered on from those of `values`.
    blocks: Sequence[Block] = ()
    eligibility_inputs: list[Input] = field(default_factory=list)
    # 0 for someone censored before the horizon, who then has no weight.
    outcome: Floats
    follow_up: FollowUp | None = None
    # What drop-out may depend on. It outlasts a change of `inputs`, so that a model and its baselines are
    # judged under the same weights.
    drop_out_covariates: Covariates | None = None
    survey_weight: Floats
    prevalence: float | None = None
    person: Rows
    # False where no column identifies people, so that each row had to stand for one.
    identifies_people: bool = True
    # The evidence, for a gate, that people repeat although the recipe's `person` says otherwise.
    repeated_people: str | None = None
    # Where each row stood in the table that it was read from, if there was one.
    table_rows: Rows | None = None
    # Each row's id, and its date of entry as YYYY-MM-DD or YYYY, where the source has them. Empty if unknown.
    ids: NDArray[np.str_] | None = None
    entry_dates: NDArray[np.str_] | None = None
    # The site or date by which people are held out.
    split_key: NDArray | None = None
    subgroups: dict[str, NDArray[np.str_]] = field(default_factory=dict)
    # Age and sex, where the table has them, for the model that any other must beat.
    demographics: list[tuple[Input, Floats]] = field(default_factory=list)
    # The table's APOE column, for the model that genetics must beat.
    apoe: list[tuple[Input, Floats]] = field(default_factory=list)
    # What each code of the outcome was taken for: the code, its meaning, and how many people have it.
    status_codes: list[tuple[str, str, int]] = field(default_factory=list)
    flow: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Signs of a leak that showed only before rows were left out.
    leaks: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Rows:
        return np.arange(len(self.outcome))

    def subset(self, rows: Rows) -> Self:
        """The cohort of these rows alone."""
        return replace(
            self,
            values=self.values[rows],
            blocks=[block.subset(rows) for block in self.blocks],
            outcome=self.outcome[rows],
            follow_up=self.follow_up and self.follow_up.subset(rows),
            drop_out_covariates=self.drop_out_covariates and self.drop_out_covariates.subset(rows),
            survey_weight=self.survey_weight[rows] / self.survey_weight[rows].mean(),
            person=np.unique(self.person[rows], return_inverse=True)[1],
            table_rows=None if self.table_rows is None else self.table_rows[rows],
            ids=None if self.ids is None else self.ids[rows],
            entry_dates=None if self.entry_dates is None else self.entry_dates[rows],
            split_key=None if self.split_key is None else self.split_key[rows],
            subgroups={grouping: labels[rows] for grouping, labels in self.subgroups.items()},
            demographics=[(rule, values[rows]) for rule, values in self.demographics],
            apoe=[(rule, values[rows]) for rule, values in self.apoe],
        )

    def with_inputs(self, is_kept: NDArray[np.bool_]) -> "Cohort":
        return replace(self, inputs=list(compress(self.inputs, is_kept)), values=self.values[:, is_kept])

    def without(self, modalities: Collection[str]) -> "Cohort":
        """The cohort with the inputs and blocks of these modalities left out."""
        table = self.with_inputs(np.array([rule.modality not in modalities for rule in self.inputs], bool))
        return replace(table, blocks=[block for block in self.blocks if block.modality not in modalities])

    @property
    def block_starts(self) -> list[tuple[int, Block]]:
        return list(
            zip(accumulate(map(len, self.blocks), initial=len(self.inputs)), self.blocks, strict=False)
        )

    def read(self, rows: Rows, columns: Rows) -> Floats:
        """Values as [rows, columns], from the table and the blocks alike."""
        if not self.blocks:
            return self.values[np.ix_(rows, columns)]
        values, own = np.empty((len(rows), len(columns))), columns < len(self.inputs)
        values[:, own] = self.values[np.ix_(rows, columns[own])]
        for start, block in self.block_starts:
            own = (columns >= start) & (columns < start + len(block))
            values[:, own] = block.values(rows, columns[own] - start)
        return values

    def count_people(self, rows: Rows | NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def drop_out(self, rows: Rows) -> DropOut:
        """The censoring weights of these rows, estimated from them alone. The cohort needs a `follow_up`."""
        assert self.follow_up
        key = rows.tobytes()
        if (fitted := self._drop_outs.get(key)) is None:
            follow_up = self.follow_up.subset(rows)
            covariates = self.drop_out_covariates or Covariates.of(None, [], len(self.outcome))
            fitted = fit_drop_out(
                follow_up.years,
                follow_up.censored,
                follow_up.horizon_years,
                self.survey_weight[rows],
                covariates.subset(rows),
            )
            if len(self._drop_outs) >= _REMEMBERED_DROP_OUTS:
                self._drop_outs.clear()
            self._drop_outs[key] = fitted
        return fitted

    @cached_property
    def _drop_outs(self) -> dict[bytes, DropOut]:
        return {}

    def weights(self, rows: Rows) -> Weights:
        """The weights of these rows, estimated from them alone."""
        survey = learning = self.survey_weight[rows]
        if self.follow_up:
            learning = survey * self.drop_out(rows).weights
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
            censoring_method=self.drop_out(rows).method if self.follow_up else None,
            case_control=self.prevalence is not None,
            interval=interval,
            subgroups={grouping: labels[rows] for grouping, labels in self.subgroups.items()},
        )
