"""The shape of an answer, the same through every interface."""

from typing import Literal, NotRequired, TypedDict

import msgspec

from dementia_risk.clinical.bands import Band
from dementia_risk.clinical.findings import ShownFinding
from dementia_risk.clinical.inputs import Value

Status = Literal["scored", "invalid", "ineligible", "insufficient_data"]


class InputError(TypedDict):
    input: str
    message: str


class ModelReference(TypedDict):
    id: str
    version: str


class Evidence(TypedDict):
    """The rate observed among people given this risk, with its 95% interval."""

    observed: float
    low: float | None
    high: float | None


class AgeGroup(TypedDict):
    """The rate seen at the patient's age, with its 95% interval."""

    ages: str
    observed: float
    low: float
    high: float


class CurvePoint(TypedDict):
    """The risk of dementia by a year, and of dying without it."""

    years: float
    probability: float
    death: float


class Interval(TypedDict):
    low: float
    high: float


class Start(TypedDict):
    """The baseline from which contributions add up."""

    score: float
    probability: NotRequired[float]
    estimate: NotRequired[float]


class Contribution(TypedDict):
    """A sequence model adds one for each code, valued at its number of visits, and `interaction`."""

    input: str
    value: Value | None
    score: float
    probability: NotRequired[float]
    estimate: NotRequired[float]
    label: NotRequired[str]
    dates: NotRequired[list[str]]


class SentContribution(msgspec.Struct, gc=False):
    """An input's `Contribution` to a risk, for an answer that is only encoded. It is much quicker to make."""

    input: str
    value: Value | None
    score: float
    probability: float


class ModalityContribution(TypedDict):
    """The sum of the contributions of one modality's inputs."""

    modality: str
    score: float
    probability: NotRequired[float]
    estimate: NotRequired[float]


class Source(TypedDict):
    """The record in a chart behind an input."""

    input: str
    value: Value
    resource: str | None
    date: str | None


class Citation(TypedDict, total=False):
    """What a result says of the chart that it was read from."""

    as_of: str
    sources: list[Source]
    assumed_absent: list[str]


class Result(Citation):
    """A refusal has `errors` and no number. A continuous outcome has `estimate` and `interval`."""

    status: Status
    model: ModelReference
    question: str
    outcome: str
    horizon_years: float | None
    validation: str
    advice: list[str]
    errors: NotRequired[list[InputError]]
    probability: NotRequired[float]
    band: NotRequired[Band | None]
    curve: NotRequired[list[CurvePoint]]
    # The same model's risk at this horizon for people of the patient's age and sex.
    average: NotRequired[float]
    population_risk: NotRequired[float | None]
    calibration: NotRequired[Evidence | None]
    age_group: NotRequired[AgeGroup]
    estimate: NotRequired[float]
    interval: NotRequired[Interval]
    score: NotRequired[float]
    baseline: NotRequired[Start]
    contributions: NotRequired[list[Contribution]]
    modalities: NotRequired[list[ModalityContribution]]
    # The method behind the contributions, where they are not Shapley values.
    explanation: NotRequired[str]
    missing: NotRequired[list[str]]
    warnings: NotRequired[list[str]]
    # In an assessment: the number in words, and the errors or warnings with their codes.
    figure: NotRequired[str]
    findings: NotRequired[list[ShownFinding]]
