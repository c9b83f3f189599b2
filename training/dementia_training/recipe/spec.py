"""The keys of a recipe, with their defaults and the checks that span several of them."""

import datetime
import functools
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import force_setattr, replace

from dementia_risk.clinical.inputs import Range, Value
from dementia_risk.model.manifest import (
    AgeRate,
    Bands,
    Credit,
    Exclusion,
    ModelId,
    Outcome,
    Probability,
    Validation,
)
from dementia_risk.records.cohort.follow_up import CENSORED, DAYS_PER_YEAR, DEATH, DEMENTIA
from dementia_risk.strict_struct import StrictStruct
from dementia_training.recipe.composed import ComposedSpec
from dementia_training.recipe.inputs import (
    Codes,
    Condition,
    InputSpec,
    Modality,
    Selection,
    is_pattern,
    matches,
)
from dementia_training.recipe.omop import OmopSpec

OutcomeKind = Literal["risk", "continuous"]
Share = Annotated[float, Meta(gt=0, lt=1)]
Reason = Annotated[str, Meta(min_length=1)]

# The time and the status in a cohort from charts. A status is 0 for censored, 1 for dementia and 2 for death.
FOLLOW_UP_COLUMNS = ("years", "status")


class OutcomeSpec(StrictStruct, frozen=True, kw_only=True):
    description: str
    kind: OutcomeKind = "risk"
    column: str | None = None
    missing_codes: tuple[Value, ...] = ()
    event: Codes | None = None
    non_event: Codes | None = None
    # For `compare`: diagnoses from the mildest, each of which is set against every milder one.
    stages: dict[str, Codes] = {}
    # For a continuous outcome: the column to take from `column`, such as the score at baseline.
    change_from: str | None = None
    time: str | None = None
    time_unit: Literal["years", "months", "days"] = "years"
    # In place of `time`: the columns of dates or ages at which follow-up began and ended.
    start: str | None = None
    end: str | None = None
    # Columns of their own for when the event came, for whether the person died, and for when.
    event_at: str | None = None
    death: str | None = None
    death_at: str | None = None
    # Where each row is a visit: the column that says when it was, and how an event between two is dated.
    visit: str | None = None
    onset: Literal["midpoint", "diagnosis"] = "midpoint"
    date_order: Literal["day-first", "month-first"] | None = None
    # What blanks mean, where they go with the outcome.
    blanks: Literal["censored", "leave-out"] | None = None
    status: str | None = None
    competing: Codes = ()
    censored: Codes | None = None
    horizon_years: Annotated[int, Meta(gt=0)] | Annotated[float, Meta(gt=0)] | None = None
    unit: str | None = None
    valid: Range | None = None
    coverage: Share = 0.9

    @property
    def columns(self) -> list[str]:
        """The columns that tell what happened, and so cannot be inputs."""
        named = (self.column, self.time, self.status, self.end, self.event_at, self.death, self.death_at)
        return [column for column in named if column]

    @property
    def moments(self) -> list[str]:
        """The columns that say when."""
        named = (self.time, self.start, self.end, self.visit, self.event_at, self.death_at)
        return [column for column in named if column]

    @property
    def records_deaths(self) -> bool:
        return bool(self.competing or self.death or self.death_at)

    @property
    def per_year(self) -> float:
        return {"years": 1, "months": 12, "days": DAYS_PER_YEAR}[self.time_unit]

    def with_default_columns(self) -> "OutcomeSpec":
        """An outcome with only a description and a horizon is in the columns that `extract` writes."""
        bare = OutcomeSpec(description=self.description, horizon_years=self.horizon_years)
        if self != bare or not self.horizon_years:
            return self
        time, status = FOLLOW_UP_COLUMNS
        return replace(
            self, time=time, status=status, event=DEMENTIA, competing=(DEATH,), censored=(CENSORED,)
        )

    def check_names_its_data(self) -> None:
        if self.change_from and self.kind != "continuous":
            raise ValueError("`change_from` goes with `kind: continuous`")
        if self.stages and (len(self.stages) < 2 or self.kind != "risk" or not self.column):
            raise ValueError("`stages` lists two or more diagnoses that the outcome's `column` holds")
        if self.kind == "continuous":
            complete: object = self.column and not (self.moments or self.status) and self.event is None
        elif self.column:
            complete = self.event is not None and not (self.moments or self.status or self.records_deaths)
        else:
            self._check_follow_up_keys()
            tells_event = self.event is not None if self.status else self.event_at
            complete = (self.time or self.end or self.visit) and tells_event and self.horizon_years
        if not complete:
            raise ValueError(
                "outcome needs `column` and `event`; or `time`, `status`, `event` and `horizon_years`; "
                "or `column` and `kind: continuous`. `start` and `end`, or `visit`, can stand for `time`"
            )

    def _check_follow_up_keys(self) -> None:
        if bool(self.start) != bool(self.end):
            raise ValueError("`start` and `end` go together; `end` is the last contact")
        if sum(map(bool, (self.time, self.start, self.visit))) > 1:
            raise ValueError("give only one of `time`, `start` with `end`, and `visit`")
        if self.visit and (self.event_at or (self.death and not self.death_at)):
            raise ValueError("with `visit`, the event comes from `status`, and `death` needs `death_at`")

    def for_manifest(self) -> Outcome:
        return Outcome(
            kind=self.kind,
            description=self.description,
            horizon_years=self.horizon_years,
            unit=self.unit,
            interval_coverage=self.coverage if self.kind == "continuous" else None,
        )


class PopulationSpec(StrictStruct, frozen=True):
    description: str = "People like those in the training cohort."
    excludes: tuple[Exclusion, ...] | None = None


class ValidationSpec(StrictStruct, frozen=True, kw_only=True):
    method: Literal["k-fold", "hold-out", "leave-one-out", "by-site", "by-date"] = "k-fold"
    folds: Annotated[int, Meta(ge=2)] = 5
    repeats: Annotated[int, Meta(ge=1)] | None = None
    inner_folds: Annotated[int, Meta(ge=2)] = 3
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 1
    test_share: Share = 0.25
    column: str | None = None
    test_from: datetime.date | float | None = None
    learning_curve: bool = False

    def __post_init__(self) -> None:
        if (self.method in ("by-site", "by-date")) != bool(self.column):
            raise ValueError("`column` goes with the methods by-site and by-date, and they need it")
        if (self.method == "by-date") != (self.test_from is not None):
            raise ValueError("`test_from`, such as 2020-01-01, goes with the method by-date, which needs it")


class Allowances(StrictStruct, frozen=True):
    """The analyst's reason for passing each gate, which the manifest and the report repeat."""

    likely_leak: Reason | None = None
    no_better_than_chance: Reason | None = None
    training_rows: Reason | None = None
    repeated_people: Reason | None = None


class PublishedTerm(StrictStruct, frozen=True, kw_only=True):
    weight: float = 0.0
    squared: float = 0.0
    centre: float = 0.0
    # One more of these than there are cut-offs; or one for each category, in order.
    points: tuple[float, ...] = ()
    at_least: tuple[float, ...] = ()
    over: tuple[float, ...] = ()


class ObservedBand(StrictStruct, frozen=True):
    from_score: float
    observed: Probability


class PublishedScore(StrictStruct, frozen=True, kw_only=True):
    terms: dict[str, PublishedTerm]
    constant: float = 0.0
    # Risk is 1 - baseline_survival ^ exp(score), or else has log-odds of log_odds[0] + log_odds[1] x score.
    baseline_survival: Share | None = None
    log_odds: tuple[float, float] | None = None
    reference: dict[str, Value]
    reference_description: str
    population_risk: Probability | None = None
    observed: tuple[ObservedBand, ...] = ()
    validation: Validation

    def __post_init__(self) -> None:
        if (self.baseline_survival is None) == (self.log_odds is None):
            raise ValueError("give either `baseline_survival` or `log_odds`")


class Recipe(StrictStruct, frozen=True, kw_only=True):
    id: ModelId = "model"
    title: str | None = None
    version: str | int = 1
    question: str | None = None
    person: str | None = None
    sampling: Literal["population", "case-control"] = "population"
    prevalence: Share | None = None
    weight: str | None = None
    outcome: OutcomeSpec
    population: PopulationSpec = PopulationSpec()
    where: dict[str, Condition] = {}
    # The sheet to read, where the cohort's table is a workbook.
    sheet: str | None = None
    # The platform's annotation, where the cohort's table is a GEO series matrix.
    probes: str | None = None
    inputs: dict[str, InputSpec | None] = {}
    modalities: dict[ModelId, Modality] = {}
    # Whether the model also reads files in the cohort's own column names and codes.
    keep_coding: bool = True
    select: Selection | None = None
    resample: str | None = None
    learners: tuple[str | dict[str, Any], ...] | None = None
    calibration: Literal["auto", "logistic", "monotone"] = "auto"
    validation: ValidationSpec = ValidationSpec()
    subgroups: tuple[str, ...] = ()
    allow: Allowances = Allowances()
    published: PublishedScore | None = None
    composed: ComposedSpec | None = None
    omop: OmopSpec | None = None
    bands: Bands | None = None
    age_rates: tuple[AgeRate, ...] = ()
    # False for a score that is not meant for clinical use, which then never leads an assessment.
    clinical_use: bool = True
    cautions: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    data: Credit = Credit(source="The site's own cohort.")

    def __post_init__(self) -> None:
        if self.published is None and self.omop is None:
            force_setattr(self, "outcome", self.outcome.with_default_columns())
            self.outcome.check_names_its_data()
        if self.outcome.visit and not self.person:
            raise ValueError("the outcome has a `visit`, so the recipe needs `person` to say whose it is")
        for name, modality in self.modalities.items():
            if modality.file and not (self.person or modality.person):
                raise ValueError(f"{name} has a `file`, so the recipe needs `person` to join it by")
        if self.sampling == "case-control" and self.prevalence is None:
            raise ValueError(
                "case-control data needs `prevalence`, the share with the outcome where the model will be "
                "used (such as 0.07); without it every probability would reflect the sampling"
            )
        if self.sampling == "population" and self.prevalence is not None:
            raise ValueError("`prevalence` goes with `sampling: case-control`")
        if self.outcome.kind == "continuous" and (self.prevalence or self.resample or self.bands):
            raise ValueError("`prevalence`, `resample` and `bands` are for a risk, not a continuous outcome")

    @property
    def design_columns(self) -> list[str]:
        """The columns that describe the study, and are no inputs."""
        named = (self.outcome.start, self.outcome.visit, self.person, self.weight, self.validation.column)
        return [*self.outcome.columns, *filter(None, named)]

    @property
    def listed_inputs(self) -> list[tuple[str | None, str, InputSpec]]:
        """The modality, name or pattern, and spec of each entry."""
        groups = {None: self.inputs} | {name: each.inputs for name, each in self.modalities.items()}
        return [
            (group, name, spec or InputSpec()) for group, own in groups.items() for name, spec in own.items()
        ]

    @property
    def monotone_inputs(self) -> list[str]:
        return [name for _, name, spec in self.listed_inputs if spec.monotone]

    def spec_of(self, name: str, modality: str | None = None) -> InputSpec:
        """An input's own entry, or else that of the first pattern that it matches."""
        inputs = self.modalities[modality].inputs if modality in self.modalities else self.inputs
        return inputs.get(name if name in inputs else _first_pattern(name, tuple(inputs))) or InputSpec()

    def plain(self, title: str) -> "Recipe":
        """The same study with one straight-line learner and nothing else, as a yardstick."""
        learner = "logistic" if self.outcome.kind == "risk" else "linear"
        return replace(
            self, title=title, inputs={}, modalities={}, select=None, resample=None, learners=(learner,)
        )

    @property
    def excludes(self) -> tuple[Exclusion, ...]:
        """By default, a model of future risk is not for someone who already has dementia."""
        if self.population.excludes is not None:
            return self.population.excludes
        return ("dementia",) if self.outcome.kind == "risk" and self.outcome.horizon_years else ()


# Every fold asks again about each of thousands of genes.
@functools.lru_cache(2**17)
def _first_pattern(name: str, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if is_pattern(key) and matches(name, key)), name)
