"""What a form asks, and what it shows at each field, so that the dashboard holds no rule of its own."""

from collections.abc import Sequence
from typing import TypedDict

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.assessment.summary import LEADING_HORIZON_YEARS, may_lead
from dementia_risk.assessment.verdict import having
from dementia_risk.clinical.findings import Effect, ShownFinding
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.model.model import Model
from dementia_risk.model.result import Result
from dementia_risk.records.entries import (
    ANSWERS,
    BMI,
    EVER,
    PAST_YEAR,
    Entries,
    entry_checks,
    means_the_past_year,
)

_FIRST = {
    "age": None,
    "sex": None,
    "memory_complaint": (
        "Is the patient, or anyone who knows them, worried about their memory or thinking? "
        "Mild cognitive impairment counts."
    ),
    "dementia": "Has dementia of any cause been diagnosed?",
}
_ORIGINS = {BMI: "from height and weight", EVER: "yes in the past year", PAST_YEAR: "never had it"}
_UNANSWERED = ("memory_unanswered", "dementia_unanswered")
_NO_BASIS = ("out_of_range", "unseen_value")


class Question(TypedDict):
    input: str
    text: str | None


class Entry(TypedDict):
    """An entry that stands for the input `answers`. If `models` lists any, it does so for those alone."""

    rule: Input
    answers: str
    models: list[str]


class Layout(TypedDict):
    """The questions that come first, and the entries that an assessment takes besides the inputs."""

    first: list[Question]
    entries: list[Entry]


class Request(TypedDict):
    text: str
    inputs: list[str]


class Implied(TypedDict):
    input: str
    value: Value
    text: str


class Guidance(TypedDict):
    """`asks` is what to answer next, `flags` the values to check, and `implied` what follows from others."""

    asks: list[Request]
    flags: list[ShownFinding]
    implied: list[Implied]


def layout(models: Sequence[Model]) -> Layout:
    """The parts of the form that no manifest gives."""
    past_year = [model.manifest.id for model in models if means_the_past_year(model.checks)]
    return {
        "first": [{"input": name, "text": text} for name, text in _FIRST.items()],
        "entries": [
            {
                "rule": rule,
                "answers": ANSWERS[rule.name],
                "models": past_year if rule.name == PAST_YEAR else [],
            }
            for rule in entry_checks().rules
            if rule.name != PAST_YEAR or past_year
        ],
    }


def guidance(models: Sequence[Model], assessment: Assessment, entries: Entries) -> Guidance:
    """What the form shows beside this assessment."""
    pairs = list(zip(models, assessment.results, strict=True))
    implied = [
        Implied(input=name, value=value, text=_ORIGINS[name]) for name, value in entries.implied.items()
    ]
    return Guidance(asks=_asks(pairs, assessment), flags=_flags(pairs, assessment), implied=implied)


def _asks(pairs: Sequence[tuple[Model, Result]], assessment: Assessment) -> list[Request]:
    """More is asked for only where it could change the summary."""
    summary = assessment.summary
    if summary["state"] != "risk" and summary["reason"] not in ("inputs_missing", "no_model"):
        return []
    asks: list[Request] = []
    unanswered = {found.code: str(found.input) for found in assessment.findings if found.code in _UNANSWERED}
    if unanswered:
        names = [unanswered[code] for code in _UNANSWERED if code in unanswered]
        asks.append({"text": "Ask first, to rule these out", "inputs": names})
    lead = next((model for model, result in pairs if result is assessment.lead), None)
    if lacking := _nearest_to_scoring(pairs):
        is_personal = lead is not None and not lead.manifest.population_average
        text = "To sharpen the answer" if is_personal else "For this patient's own estimate"
        asks.append({"text": text, "inputs": lacking})
    elif assessment.lead and assessment.lead["missing"]:
        asks.append({"text": "To sharpen the answer", "inputs": assessment.lead["missing"]})
    return asks


def _nearest_to_scoring(pairs: Sequence[tuple[Model, Result]]) -> list[str]:
    """What the model that lacks least still needs. A five-year one is preferred, since it would lead."""
    wants = [
        (model.manifest.outcome.horizon_years != LEADING_HORIZON_YEARS, len(names), names)
        for model, result in pairs
        if may_lead(model)
        and (names := [str(each["input"]) for each in result["findings"] if each["code"] == "missing_input"])
    ]
    return min(wants)[2] if wants else []


def _flags(pairs: Sequence[tuple[Model, Result]], assessment: Assessment) -> list[ShownFinding]:
    """Values that are unlikely, and those that rule out a model for the patient's age."""
    flags = [
        found.shown()
        for found in having(assessment.findings, Effect.SUSPECT, Effect.WARNING)
        if found.code in ("implausible_value", "bmi_disagrees", "depression_disagrees", "half_of_bmi")
    ]
    ruled_out: dict[tuple[str, str | None], dict[str, None]] = {}
    for model, result in pairs:
        reasons = [each for each in result["findings"] if each["code"] in _NO_BASIS]
        if all(each["input"] != "age" for each in reasons):
            for each in reasons:
                titles = ruled_out.setdefault((each["code"], each["input"]), {})
                titles[model.manifest.family or model.manifest.title] = None
    for (code, name), titles in ruled_out.items():
        flags.append({"code": code, "input": name, "text": f"This value rules out: {'; '.join(titles)}."})
    summary = assessment.summary
    if summary["reason"] == "no_model" and any(each["input"] == "age" for each in summary["findings"]):
        flags.append({"code": "out_of_range", "input": "age", "text": "No model gives a risk at this age."})
    return flags
