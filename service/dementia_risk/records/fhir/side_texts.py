"""Finds the words and codes in a FHIR resource that stand apart from its own code and value."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any

from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import label_of
from dementia_risk.records.fhir.resources import Concept, salvage
from dementia_risk.records.terminology.code_sets import Label

# Free text, or a coded thing.
Words = str | Label

# These hold addresses, dates and people's names.
_NOT_WORDS = frozenset({
    "reference", "url", "system", "id", "linkId", "status", "resourceType", "contentType", "meta",
    "identifier", "format", "authorString", "authorReference", "time", "instantiatesCanonical",
})  # fmt: skip
_FAMILY_HISTORY_SECTIONS = ("10157-6", "422432008")
# A value in words is read as an answer up to this length, and past it as prose.
_LONGEST_ANSWER = 80
_DEEPEST = 12


def words_beside(resource: fhir.Resource) -> Iterator[Words]:
    """A resource's notes, instructions and the like; for one of the other types, all that it says."""
    for field in _side_fields(resource):
        if field:
            yield from _words_in(field, 0)


def _side_fields(resource: fhir.Resource) -> list[Any]:
    if isinstance(resource, other.QuestionnaireResponse):
        return []  # its answers are read as observations
    if isinstance(resource, other.Claim):
        items = resource.item if isinstance(resource.item, tuple) else as_list(resource.item)
        return [
            resource.diagnosis,
            [[each.product_or_service, each.location_codeable_concept] for each in items],
        ]
    if isinstance(resource, other.Other):
        own_fields = resource.__struct_fields__[len(other.Other.__struct_fields__) :]
        return [getattr(resource, name) for name in own_fields]
    if isinstance(resource, fhir.Patient):
        addresses = [each for each in as_list(resource.address) if isinstance(each, dict)]
        current = [[each.get("text"), each.get("line")] for each in addresses if each.get("use") != "old"]
        return [current, resource.extension]
    if isinstance(resource, fhir.Encounter):
        return [resource.location, resource.service_provider, resource.hospitalization]
    assert isinstance(resource, fhir.Record)
    fields = [resource.note, _own_narrative(resource)]
    if isinstance(resource, fhir.Observation):
        is_long = len(resource.value_string or "") > _LONGEST_ANSWER
        fields += [resource.comment, resource.value_string if is_long else None]
    elif isinstance(resource, fhir.Condition):
        fields += [resource.evidence, resource.stage]
    elif isinstance(resource, fhir.Service):
        fields += [resource.outcome, resource.order_detail]
    elif isinstance(resource, fhir.MedicationUse):
        for dosage in fhir.dosages_of(resource):
            fields += [dosage.text, dosage.patient_instruction, dosage.as_needed_codeable_concept]
    return fields


def _own_narrative(record: fhir.Record) -> str | None:
    """A generated narrative only repeats the record, without the statuses that may reverse it."""
    if record.text is None:
        return None
    is_coded = record.code is not None or isinstance(record, fhir.MedicationUse)
    return record.text.div if record.text.status == "additional" or not is_coded else None


def _words_in(value: Any, depth: int) -> Iterator[Words]:
    if isinstance(value, str):
        yield value
    elif depth > _DEEPEST:
        return
    elif isinstance(value, list):
        for item in value:
            yield from _words_in(item, depth + 1)
    elif isinstance(value, dict):
        if "coding" in value:
            yield label_of(salvage(value, Concept) or Concept())
        elif "system" in value and "code" in value:
            yield label_of(salvage({"coding": [value]}, Concept) or Concept())
        elif not _is_family_history(value):
            for key, item in value.items():
                if key == "data":
                    yield _attached_text(value)
                elif key not in _NOT_WORDS:
                    yield from _words_in(item, depth + 1)


def _is_family_history(section: dict[str, Any]) -> bool:
    if not isinstance(section.get("code"), dict):
        return False
    codes = label_of(salvage(section["code"], Concept) or Concept()).codes
    return any(code in _FAMILY_HISTORY_SECTIONS for _, code in codes)


def _attached_text(attachment: dict[str, Any]) -> str:
    """The text of an attachment in plain text, HTML or XML. A PDF or a picture has none that we can read."""
    kind = str(attachment.get("contentType", "text/plain"))
    if not (kind.startswith("text/") or "xml" in kind.partition(";")[0][-4:]):
        return ""
    try:
        return base64.b64decode(str(attachment["data"])).decode(errors="replace")
    except (binascii.Error, ValueError):
        return str(attachment["data"])


def as_list(value: Any) -> list[Any]:
    """The items of a field that should be a list. A lone item is a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
