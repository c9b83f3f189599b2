"""All that a run tells its report. Every part with a default may be absent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Credit, Manifest, Outcome
from dementia_training.cohort.cohort import Cohort, Rows, Step
from dementia_training.evaluation import Evaluation, Predictions
from dementia_training.evaluation.curves import LearningPoint
from dementia_training.report.coefficients import Coefficients
from dementia_training.report.page import Table

BEFORE_RECALIBRATION = "Before recalibration"


class Candidate(NamedTuple):
    description: str
    folds_chosen: int
    final: bool = False


@dataclass(frozen=True, kw_only=True)
class Development:
    """How the model was fitted, where this run fitted it."""

    # Candidate parameters before any selection, for events per variable and Riley's sample size.
    parameters: int
    candidates: Sequence[Candidate] = ()
    # Sentences on selection, resampling and the calibrator.
    steps: Sequence[str] = ()
    learning_curve: Sequence[LearningPoint] = ()
    # Empty for a model that has none, such as trees.
    coefficients: Sequence[Coefficients] = ()


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """The final model on the cohort. The report scores a seeded sample, and shows only figures of groups."""

    inputs: Sequence[Input]
    # [rows, inputs], encoded as a graph takes them.
    values: Floats
    # Survey x prevalence weights.
    weight: Floats
    # A code for each row's person, so that no small group is shown. None where each row is a person.
    person: NDArray[np.intp] | None = None
    # From such values to the probability or estimate.
    predict: Callable[[Floats], Floats]
    # From such values to contributions on that scale. Without it, importance is found by shuffling.
    contributions: Callable[[Floats], Floats] | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    title: str
    outcome: Outcome
    population: str
    # The people tested in this run; for a published score, its paper.
    data: Credit
    # Sentences on how people were held out, such as "5-fold cross-validation by person, repeated 5 times."
    design: str
    seed: int = 1
    # The model that was exported or tested. None for a study and for a refused export.
    manifest: Manifest | None = None
    # Why the export was refused.
    refusals: Sequence[str] = ()
    # What else a reviewer must know, such as a likely leak that the recipe explains.
    cautions: Sequence[str] = ()
    # Both None for a published score, whose figures are its manifest's.
    predictions: Predictions | None = None
    evaluation: Evaluation | None = None
    # Other predictions for the same rows, by name, such as {"Age and sex": ...}.
    baselines: Mapping[str, Predictions] = field(default_factory=dict)
    flow: Sequence[Step] = ()
    cohort: Cohort | None = None
    # The cohort's rows that `predictions` are for. None stands for all of them.
    tested: Rows | None = None
    # The predictions came from a column of the table, so there is no model to describe.
    from_column: bool = False
    development: Development | None = None
    # An existing model whose probabilities this run fitted to the cohort.
    recalibrated: bool = False
    behaviour: Behaviour | None = None
    tables: Sequence[Table] = ()

    @property
    def tested_rows(self) -> Rows:
        """The rows of `cohort` that `predictions` are for."""
        assert self.cohort
        return self.cohort.rows if self.tested is None else self.tested

    @classmethod
    def of_published(cls, manifest: Manifest) -> "Run":
        return cls(
            id=manifest.id,
            title=manifest.title,
            outcome=manifest.outcome,
            population=manifest.population.description,
            data=manifest.data,
            design=manifest.validation.summary,
            manifest=manifest,
        )
