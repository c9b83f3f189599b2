"""What a FHIR record says apart from its own code: the reasons for it, and that part of it is withheld."""

from typing import Any

from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import codes_of
from dementia_risk.records.fhir.resources import Concept, Reference, salvage

# In the place of a code: FHIR's data-absent-reason, and HL7's null flavour.
_MASKED_CODES = {"masked", "MSK"}
_WITHHELD_LABELS = {"REDACTED", "MASKED"}


class _Diagnosis(fhir.Element, frozen=True):
    condition: Reference | None = None


class _Held(fhir.Element, frozen=True):
    resource_type: str | None = None
    code: Any = None


def reasons_of(record: fhir.Encounter | fhir.Service | fhir.MedicationUse) -> list[Concept]:
    """Why a visit, a service or a medicine came about. A reference counts by its display."""
    concepts = list(_listed(record.reason_code, Concept))
    references = list(_listed(record.reason_reference, Reference))
    if isinstance(record, fhir.Encounter):
        references += [each.condition for each in _listed(record.diagnosis, _Diagnosis) if each.condition]
        for held in _listed(record.contained, _Held):
            if held.resource_type == "Condition" and (code := salvage(held.code, Concept)):
                concepts.append(code)
    return concepts + [Concept(text=each.display) for each in references if each.display]


def is_withheld(record: fhir.Condition | fhir.MedicationUse) -> bool:
    """Whether the server has kept back what the diagnosis or the medicine is."""
    code = record.code if isinstance(record, fhir.Condition) else record.medication_codeable_concept
    if any(written in _MASKED_CODES for _, written in codes_of(code)):
        return True
    if code == Concept():
        return True  # only an extension is left, which says why the code is absent
    if code is not None or not (record.meta and record.meta.security):
        return False
    labels = {label.code for label in _listed(record.meta.security, fhir.Coding)}
    # A summary may leave out a Condition's code, but always says which medicine an order is for.
    is_cut = isinstance(record, fhir.Condition) and "SUBSETTED" in labels
    return is_cut or bool(labels & _WITHHELD_LABELS)


def _listed(value: Any, kind: type[fhir.T]) -> tuple[fhir.T, ...]:
    """The well-formed items of a field that should be a list. A lone item is a list of one."""
    if value is None:
        return ()
    items = (salvage(item, kind) for item in (value if isinstance(value, list) else [value]))
    return tuple(item for item in items if item is not None)
