"""Turns filled-in forms, reports and procedures into Observations, so that one rule reads every result."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.resources import Coding, Concept, salvage
from dementia_risk.records.fhir.side_texts import as_list

_LOINC_CODE = re.compile(r"(?<![\d-])\d{4,6}-\d$")
_SCORE = re.compile(r"(?<![\d/.])\d{1,3} ?(/|out of) ?\d{1,3}(?![\d/])")
_DEEPEST_GROUP = 8


class _Answer(fhir.Element, frozen=True):
    value_boolean: bool | None = None
    value_decimal: float | None = None
    value_integer: float | None = None
    value_string: str | None = None
    value_coding: Coding | None = None
    value_quantity: fhir.Quantity | None = None
    item: Any = None


class _Extended(fhir.Element, frozen=True):
    extension: tuple[_Answer, ...] = ()


class _Item(fhir.Element, frozen=True):
    link_id: str | None = None
    definition: str | None = None
    text: str | None = None
    answer: tuple[_Answer, ...] | None = None
    item: Any = None


def observations_in_form(
    form: other.QuestionnaireResponse, is_about_others: Callable[[Concept], bool]
) -> Iterator[fhir.Observation]:
    """An undated Observation for each answer, and one for the form and each group, with their answers.

    A group for which `is_about_others` is true, such as "Family history", is left out.
    """
    address = form.questionnaire if isinstance(form.questionnaire, str) else ""
    last_part = address.partition("|")[0].rstrip("/").rpartition("/")[2]
    named = salvage(form.questionnaire_name, _Extended) or _Extended()
    titles = [each.value_string for each in named.extension if each.value_string]
    title = titles[0] if titles else re.sub("[-_]", " ", last_part)
    yield from _in_group(_concept(title, last_part), form.item, is_about_others, 0)


def _in_group(
    code: Concept, items: Any, is_about_others: Callable[[Concept], bool], depth: int
) -> Iterator[fhir.Observation]:
    if depth > _DEEPEST_GROUP or is_about_others(code):
        return
    within: list[fhir.Observation] = []
    for item in filter(None, (salvage(each, _Item) for each in as_list(items))):
        name = item.text or re.sub("[-_]", " ", item.link_id or "")
        question = _concept(name, item.link_id, item.definition)
        within += [_answered(question, answer) for answer in item.answer or ()]
        for inner in filter(None, [item.item, *(answer.item for answer in item.answer or ())]):
            within += _in_group(question, inner, is_about_others, depth + 1)
    yield from within
    # A test's total is called just "Total" in its own form. Answers that are not its total are read above.
    numbers = [each for each in within if each.value_integer is not None or each.value_quantity]
    parts = [fhir.Component(code=each.code, value_integer=_number(each)) for each in numbers]
    if within and (parts or depth == 0 or code.coding):
        yield fhir.Observation(code=code, component=tuple(parts), has_member=True)


def _number(observation: fhir.Observation) -> float | None:
    return observation.value_quantity.value if observation.value_quantity else observation.value_integer


def _concept(name: str, *identifiers: str | None) -> Concept:
    """Forms that are made from LOINC panels have the code at the end of their ids."""
    found = filter(None, (_LOINC_CODE.search(each or "") for each in identifiers))
    return Concept(tuple(Coding("http://loinc.org", code[0]) for code in found) or None, name)


def _answered(question: Concept, answer: _Answer) -> fhir.Observation:
    return fhir.Observation(
        code=question,
        value_boolean=answer.value_boolean,
        value_integer=answer.value_decimal if answer.value_integer is None else answer.value_integer,
        value_string=answer.value_string,
        value_quantity=answer.value_quantity,
        value_codeable_concept=Concept((answer.value_coding,)) if answer.value_coding else None,
    )


def as_result(code: Concept | None, conclusion: Any, *, has_parts: bool = False) -> fhir.Observation:
    """An undated Observation for a report or a procedure, with its conclusion or its score as value."""
    observation = fhir.Observation(code=code, has_member=has_parts or None)
    if isinstance(conclusion, dict):
        return msgspec.structs.replace(observation, value_codeable_concept=salvage(conclusion, Concept))
    if isinstance(conclusion, str):
        score = _SCORE.search(conclusion)
        return msgspec.structs.replace(observation, value_string=score[0] if score else conclusion)
    return observation
