"""What a FHIR record says apart from its own code: whom it is about, when and why."""

from typing import Any

from dementia_risk.records.dates import day_of
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.other_resources import Other
from dementia_risk.records.fhir.resources import Concept, Reference, salvage, target
from dementia_risk.records.fhir.side_texts import as_list


class _Diagnosis(fhir.Element, frozen=True):
    condition: Reference | None = None


class _Participant(fhir.Element, frozen=True):
    actor: Reference | None = None


class _Hospitalization(fhir.Element, frozen=True):
    discharge_disposition: Concept | None = None


class _Held(fhir.Element, frozen=True):
    resource_type: str | None = None
    code: Any = None


def reasons_of(record: fhir.Encounter | fhir.Service | fhir.MedicationUse) -> list[Concept]:
    """Why a visit, a service or a medicine came about. A reference counts by its display."""
    has_diagnoses = isinstance(record, fhir.Encounter) and (record.diagnosis or record.contained)
    if record.reason_code is None and record.reason_reference is None and not has_diagnoses:
        return []
    concepts = list(listed(record.reason_code, Concept))
    references = list(listed(record.reason_reference, Reference))
    if isinstance(record, fhir.Encounter):
        references += [each.condition for each in listed(record.diagnosis, _Diagnosis) if each.condition]
        for held in listed(record.contained, _Held):
            if held.resource_type == "Condition" and (code := salvage(held.code, Concept)):
                concepts.append(code)
    return concepts + [Concept(text=each.display) for each in references if each.display]


def discharge_of(encounter: fhir.Encounter) -> Concept | None:
    """Where the patient went after a stay."""
    stay = salvage(encounter.hospitalization, _Hospitalization) if encounter.hospitalization else None
    return stay.discharge_disposition if stay else None


def patient_of(resource: Other) -> str:
    """The key of the patient whom a resource is about, or "" if it names none."""
    actors = [each.actor for each in listed(resource.participant, _Participant) if each.actor]
    patients = [actor for actor in actors if "Patient/" in (actor.reference or "")]
    named = [*listed(resource.subject, Reference), *listed(resource.patient, Reference), *patients]
    return target(named[0], "Patient") if named else ""


def day_of_other(resource: Other) -> str | None:
    """The day of a resource, from the first field that gives one."""
    periods = [*listed(resource.period, fhir.Period), *listed(resource.billable_period, fhir.Period)]
    moments = [
        resource.effective_date_time, resource.authored, resource.date, resource.recorded_date,
        resource.issued, resource.sent, resource.created, resource.start, *(each.start for each in periods),
    ]  # fmt: skip
    return next(filter(None, (day_of(moment) for moment in moments if isinstance(moment, str))), None)


def is_doubtful(record: fhir.Resource) -> bool:
    """Whether a modifier extension may change what the record means."""
    if isinstance(record, fhir.Observation) and record.component:
        return bool(record.modifier_extension) or any(part.modifier_extension for part in record.component)
    return bool(record.modifier_extension)


def listed(value: Any, kind: type[fhir.T]) -> tuple[fhir.T, ...]:
    """The well-formed items of a field that should be a list."""
    if value is None:
        return ()
    items = (salvage(item, kind) for item in as_list(value))
    return tuple(item for item in items if item is not None)
