"""The `omop` part of a recipe: who is studied, from which day, and on which records."""

import datetime
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict, replace

from dementia_risk.model.sequence.visits import Count, Domain, SequenceRules
from dementia_risk.strict_struct import StrictStruct

Days = Annotated[int, Meta(ge=0, le=50_000)]
ConceptIds = Annotated[tuple[Annotated[int, Meta(ge=1, le=2**63 - 1)], ...], Meta(min_length=1)]
Selection = Literal["naive", "relevant"]
Protocol = Literal["population", "paper"]

# The paper's pre-Alzheimer's stage: mild cognitive impairment (two concepts), memory impairment, organic
# mental disorder, amnesia, forgetful and cognitive disorder.
MCI_TYPE_CONCEPTS = (4297400, 439795, 4304008, 374009, 439147, 4206332, 40480615)


class LstmSettings(StrictStruct, frozen=True):
    """The hidden units, batch and most epochs are the paper's."""

    hidden: Annotated[int, Meta(ge=1, le=1024)] = 100
    embedding: Annotated[int, Meta(ge=1, le=1024)] = 32
    batch: Count = 100
    epochs: Count = 100
    # Training stops after so many epochs without a gain on the tuning rows.
    patience: Count = 6
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.005
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2


class Variant(StrictStruct, frozen=True, kw_only=True):
    """Another cohort on which every model is trained and tested, for the report alone."""

    selection: Selection | None = None
    protocol: Protocol | None = None
    fewest_visits: Count | None = None


class OmopSpec(StrictStruct, frozen=True, kw_only=True):
    outcome_concepts: ConceptIds
    # Whether each listed concept also stands for those below it in the site's vocabulary.
    descendants: bool = True
    target: Literal["horizon", "next_visit"] = "horizon"
    # For a horizon. By default, each person's first day with `observed_days` behind them.
    index_date: datetime.date | None = None
    # By default the look-back, so that the model learns from as much of the record as it will be given.
    observed_days: Days | None = None
    look_back_days: Count = 730
    gap_days: Days = 0
    fewest_visits: Count = 4
    most_visits: Count = 500
    ages: tuple[Annotated[int, Meta(ge=0)], Annotated[int, Meta(le=120)]] = (50, 120)
    selection: Selection = "naive"
    entry_concepts: ConceptIds = MCI_TYPE_CONCEPTS
    # Added to the diagnoses and drugs that the code sets already know as dementia.
    dementia_concepts: ConceptIds | None = None
    dementia_drug_concepts: ConceptIds | None = None
    controls_per_case: Count | None = None
    protocol: Protocol = "population"
    domains: Annotated[tuple[Domain, ...], Meta(min_length=1)] = (
        "condition",
        "measurement",
        "drug",
        "procedure",
    )
    drug_classes: ConceptIds | None = None
    # No fewer than 10, because the model folder lists its codes.
    fewest_people_per_code: Annotated[int, Meta(ge=10)] = 30
    variants: tuple[Variant, ...] = ()

    def __post_init__(self) -> None:
        if self.target == "next_visit" and self.index_date:
            raise ValueError("`index_date` goes with `target: horizon`; for `next_visit` each visit is one")
        if self.protocol == "paper" and self.target != "next_visit":
            raise ValueError("`protocol: paper` needs `target: next_visit`")
        if self.fewest_visits > self.most_visits:
            raise ValueError("`fewest_visits` must not be over `most_visits`")
        if self.ages[0] > self.ages[1]:
            raise ValueError("`ages` is [youngest, oldest]")
        for each in self.varied():
            each.__post_init__()

    @property
    def days_observed_before(self) -> int:
        return self.look_back_days if self.observed_days is None else self.observed_days

    @property
    def follows_paper(self) -> bool:
        return any(each.protocol == "paper" for each in (self, *self.varied()))

    def varied(self) -> list["OmopSpec"]:
        return [
            replace(self, variants=(), **{key: value for key, value in asdict(variant).items() if value})
            for variant in self.variants
        ]

    def rules(self, domains: tuple[Domain, ...]) -> SequenceRules:
        return SequenceRules(
            target=self.target,
            domains=domains,
            look_back_days=self.look_back_days,
            fewest_visits=self.fewest_visits,
            most_visits=self.most_visits,
        )
