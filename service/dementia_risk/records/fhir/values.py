"""Reads the value of an Observation, or of one of its components."""

import re
from collections.abc import Iterable

from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import label_of
from dementia_risk.records.terminology.code_sets import Label
from dementia_risk.records.terminology.observations import UNCLEAR
from dementia_risk.records.terminology.units import WrittenNumber, written_number

Valued = fhir.Observation | fhir.Component

_NOT_TRIED = re.compile(r"not[ -](asked|performed|done|administered|applicable)", re.IGNORECASE)
_TOTAL = re.compile(r"total( score)?|score", re.IGNORECASE)
_SCORE = re.compile(r"\d ?(/|out of) ?\d|scor\w+\W+\d", re.IGNORECASE)
_GIVEN_UP = re.compile(
    r"unable|(could ?n[o']t|can ?not|not able|failed to|did ?n[o']t (complete|finish))|not (be )?completed"
    r"|incomplete|abandon|abort|refus|declin|too (confused|drowsy|agitated|distressed|impaired|unwell)",
    re.IGNORECASE,
)


def number_of(part: Valued) -> WrittenNumber | None:
    """The value as a number, if it is one. A range is given by its upper end."""
    if (quantity := part.value_quantity) and quantity.value is not None:
        return WrittenNumber(quantity.value, _unit(quantity), quantity.comparator or None)
    if part.value_integer is not None:
        return WrittenNumber(part.value_integer)
    if part.value_string:
        return written_number(part.value_string)
    ratio = part.value_ratio
    if ratio and ratio.denominator and (top := ratio.numerator) and top.value is not None:
        return WrittenNumber(top.value, f"/{ratio.denominator.value or 0:g}", top.comparator or None)
    if part.value_range and (high := part.value_range.high) and high.value is not None:
        return WrittenNumber(high.value, _unit(high), "<=")
    return None


def answer_of(part: Valued) -> Label | None:
    """The value as the answer to a question, or None if there is no value."""
    if part.value_boolean is not None:
        return Label(names=("yes" if part.value_boolean else "no",))
    if part.value_codeable_concept:
        return label_of(part.value_codeable_concept)
    if part.value_string:
        return Label(names=(part.value_string,))
    if part.value_range or part.value_ratio or number_of(part):
        return UNCLEAR
    return None


def reason_for_no_value(part: Valued) -> Label | None:
    """The `dataAbsentReason` as an answer. Its codes, such as `not-asked`, are plain words."""
    if part.data_absent_reason is None:
        return None
    codes, names = label_of(part.data_absent_reason)
    return Label(names=(*names, *(code for _, code in codes)))


def total_among(components: Iterable[fhir.Component]) -> WrittenNumber | None:
    """The number of the one component that is called the total, if there is just one."""
    totals = [
        number_of(part)
        for part in components
        if part.code and any(_TOTAL.fullmatch(name.strip()) for name in label_of(part.code).names)
    ]
    return totals[0] if len(totals) == 1 else None


def has_result_elsewhere(observation: fhir.Observation) -> bool:
    """Whether a test with no value was done all the same, as its members, flag or note show."""
    notes = " ".join(
        note.text or "" for note in fhir.salvage(observation.note, tuple[fhir.Concept, ...]) or ()
    )
    has_scored_parts = any(answer_of(part) for part in observation.component or ())
    points_elsewhere = observation.has_member or observation.derived_from
    return bool(points_elsewhere or observation.interpretation or has_scored_parts or _SCORE.search(notes))


def was_given_up(observation: fhir.Observation, part: Valued) -> bool:
    """Whether a test without a score was tried, which a patient with dementia may be unable to finish."""
    reason = reason_for_no_value(part)
    reasons = " ".join(reason.names) if reason else ""
    notes = [note.text or "" for note in fhir.salvage(observation.note, tuple[fhir.Concept, ...]) or ()]
    if _GIVEN_UP.search(" ".join([reasons, *notes])):
        return True
    return reason is not None and observation.status != "cancelled" and not _NOT_TRIED.search(reasons)


def _unit(quantity: fhir.Quantity) -> str:
    is_ucum = not quantity.system or "unitsofmeasure" in quantity.system
    if is_ucum and quantity.code:
        return quantity.code
    return quantity.unit or ""
