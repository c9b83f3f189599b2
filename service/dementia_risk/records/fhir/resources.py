"""The parts of FHIR R4 that a chart is read from. The parser skips the rest unread, which is its speed."""

import codecs
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, field

from dementia_risk.records.fhir.elements import (
    Coding,
    Concept,
    Element,
    Identifier,
    Narrative,
    Period,
    Quantity,
    Range,
    Ratio,
    Reference,
    Resource,
)
from dementia_risk.records.fhir.other_resources import AnyOther

# A resource or Bundle: parsed already, or still JSON.
Document = dict[str, Any] | bytes | Raw
T = TypeVar("T")


class PatientLink(Element, frozen=True):
    other: Reference | None = None
    type: str | None = None


class Patient(Resource, frozen=True):
    identifier: tuple[Identifier, ...] | None = None
    gender: str | None = None
    birth_date: str | None = None
    deceased_boolean: bool | None = None
    deceased_date_time: str | None = None
    link: tuple[PatientLink, ...] | None = None
    address: Any = None
    extension: Any = None


class Encounter(Resource, frozen=True):
    subject: Reference | None = None
    setting: Coding | None = field(default=None, name="class")
    type: tuple[Concept, ...] | None = None
    service_type: Concept | None = None
    reason_code: Any = None
    reason_reference: Any = None
    diagnosis: Any = None
    contained: Any = None
    location: Any = None
    service_provider: Any = None
    hospitalization: Any = None
    period: Period | None = None


class Record(Resource, frozen=True):
    subject: Reference | None = None
    encounter: Reference | None = None
    code: Concept | None = None
    note: Any = None
    text: Narrative | None = None


class Condition(Record, frozen=True):
    evidence: Any = None
    stage: Any = None
    category: Any = None
    clinical_status: Concept | str | None = None
    verification_status: Concept | str | None = None
    onset_date_time: str | None = None
    onset_period: Period | None = None
    onset_age: Quantity | None = None
    abatement_date_time: str | None = None
    abatement_period: Period | None = None
    abatement_string: str | None = None
    abatement_age: Quantity | None = None
    recorded_date: str | None = None


class Component(Element, frozen=True):
    modifier_extension: Any = None
    code: Concept | None = None
    value_quantity: Quantity | None = None
    value_integer: float | None = None
    value_string: str | None = None
    value_codeable_concept: Concept | None = None
    value_range: Range | None = None
    value_ratio: Ratio | None = None
    value_boolean: bool | None = None
    data_absent_reason: Concept | None = None


class Observation(Record, frozen=True):
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period | None = None
    issued: str | None = None
    value_quantity: Quantity | None = None
    value_integer: float | None = None
    value_string: str | None = None
    value_codeable_concept: Concept | None = None
    value_range: Range | None = None
    value_ratio: Ratio | None = None
    value_boolean: bool | None = None
    data_absent_reason: Concept | None = None
    component: tuple[Component, ...] | None = None
    comment: Any = None  # the name of `note` before R4, which GP Connect still uses
    interpretation: Any = None
    has_member: Any = None
    derived_from: Any = None


class Service(Record, frozen=True):
    intent: str | None = None
    do_not_perform: bool | None = None
    authored_on: str | None = None
    performed_date_time: str | None = None
    performed_period: Period | None = None
    outcome: Any = None
    order_detail: Any = None
    reason_code: Any = None
    reason_reference: Any = None


class ServiceRequest(Service, frozen=True):
    pass


class Procedure(Service, frozen=True):
    pass


class Flag(Record, frozen=True):
    period: Period | None = None


class Ingredient(Element, frozen=True):
    item_codeable_concept: Concept | None = None
    item_reference: Reference | None = None


class Medication(Resource, frozen=True):
    code: Concept | None = None
    identifier: tuple[Identifier, ...] | None = None
    ingredient: tuple[Ingredient, ...] | None = None


class Contained(Element, frozen=True):
    """A Medication, if the id is the one referred to. Other types spell the same fields otherwise."""

    id: str | None = None
    code: Any = None
    ingredient: Any = None


class DispenseRequest(Element, frozen=True):
    validity_period: Period | None = None
    expected_supply_duration: Quantity | None = None
    number_of_repeats_allowed: float | None = None


class Repeat(Element, frozen=True):
    bounds_period: Period | None = None
    bounds_duration: Quantity | None = None


class Timing(Element, frozen=True):
    repeat: Repeat | None = None


class Dosage(Element, frozen=True):
    timing: Timing | None = None
    text: Any = None
    patient_instruction: Any = None
    as_needed_codeable_concept: Any = None


class MedicationUse(Record, frozen=True):
    context: Reference | None = None
    intent: str | None = None
    do_not_perform: bool | None = None
    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    contained: tuple[Contained, ...] | None = None
    authored_on: str | None = None
    date_asserted: str | None = None
    when_handed_over: str | None = None
    effective_date_time: str | None = None
    effective_period: Period | None = None
    dispense_request: DispenseRequest | None = None
    dosage_instruction: tuple[Dosage, ...] | None = None
    days_supply: Quantity | None = None
    reason_code: Any = None
    reason_reference: Any = None


class MedicationRequest(MedicationUse, frozen=True):
    pass


class MedicationStatement(MedicationUse, frozen=True):
    dosage: tuple[Dosage, ...] | None = None


class MedicationAdministration(MedicationUse, frozen=True):
    pass


class MedicationDispense(MedicationUse, frozen=True):
    pass


class Issue(Element, frozen=True):
    severity: str | None = None
    code: str | None = None
    details: Any = None
    diagnostics: Any = None


class OperationOutcome(Resource, frozen=True):
    issue: tuple[Issue, ...] | None = None


class Link(Element, frozen=True):
    relation: str | None = None


class Exchange(Element, frozen=True):
    """An entry's `search`, `request` or `response`."""

    mode: str | None = None
    method: str | None = None
    url: str | None = None
    status: str | int | None = None


class Entry(Element, frozen=True):
    full_url: str | None = None
    resource: Raw = Raw()
    search: Exchange | None = None
    request: Exchange | None = None
    response: Exchange | None = None


class Bundle(Resource, frozen=True):
    type: str | None = None
    total: int | None = None
    link: tuple[Link, ...] | None = None
    entry: tuple[Entry, ...] | None = None


class Unread(Element, frozen=True):
    """A resource of a type that charts do not need, or of one that they do but malformed."""

    resource_type: str | None = None
    id: Any = None
    subject: Any = None
    code: Any = None

    @property
    def meta(self) -> None:
        """What cannot be read is of no known version."""


_Read = (
    Patient | Encounter | Condition | Observation | ServiceRequest | Procedure | OperationOutcome | Bundle
    | Medication | MedicationRequest | MedicationStatement | MedicationAdministration | MedicationDispense
    | Flag | AnyOther
)  # fmt: skip
_decode = msgspec.json.Decoder(_Read, strict=False).decode
_decode_unread = msgspec.json.Decoder(Unread).decode

_LONGEST_ID = 200

NOT_FHIR = (msgspec.MsgspecError, UnicodeError, RecursionError)


def parse(text: bytes | Raw) -> Resource | Unread:
    """The resource in some JSON. Raises one of NOT_FHIR for what is not a JSON object."""
    try:
        return _decode(text)
    except msgspec.ValidationError:
        return _decode_unread(text)


def type_of(resource: Resource | Unread) -> str | None:
    """The `resourceType`."""
    return resource.resource_type if isinstance(resource, Unread) else type(resource).__name__


def dosages_of(use: MedicationUse) -> tuple[Dosage, ...]:
    """How a medicine is to be taken, under either name that FHIR gives to it."""
    return (use.dosage if isinstance(use, MedicationStatement) else use.dosage_instruction) or ()


def citation(resource: Resource, url: str | None) -> str | None:
    """How a result cites a resource, such as "Condition/7". `url` is its address within its Bundle."""
    return url if resource.id is None else f"{type(resource).__name__}/{resource.id}"


def whereabouts(resource: Resource | Unread, place: str) -> str:
    """How a user finds a resource, such as "entry 3, id c7"."""
    known = [place, "no id" if resource.id is None else f"id {str(resource.id)[:_LONGEST_ID]}"]
    return ", ".join(filter(None, known))


def as_json(document: Document) -> bytes | Raw:
    """The document as JSON text, without a byte order mark."""
    if isinstance(document, bytes):
        return document.removeprefix(codecs.BOM_UTF8)
    return document if isinstance(document, Raw) else msgspec.json.encode(document)


def salvage(value: Any, kind: type[T]) -> T | None:
    """One field of a malformed resource as the given type, or None if it is malformed itself."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        return None


def key_of(reference: str, resource_type: str) -> str:
    """The same for Patient/7, urn:uuid:7 and https://host/Patient/7/_history/2, but not for Group/7."""
    path, _, last = reference.rpartition("/")
    if path == resource_type:
        return last
    if path.endswith("/_history"):
        path, _, last = path.removesuffix("/_history").rpartition("/")
    if "?identifier=" in reference:
        return "identifier:" + reference.partition("?identifier=")[2]
    return last.removeprefix("urn:uuid:") if not path or path.endswith(resource_type) else reference


def target(reference: Reference | None, resource_type: str) -> str:
    """The key of what is referred to, or "" if nothing is."""
    if reference is None:
        return ""
    if reference.reference:
        return key_of(reference.reference, resource_type)
    return identifier_key(reference.identifier) if reference.identifier else ""


def identifier_key(identifier: Identifier) -> str:
    """The key of whatever has this identifier."""
    return f"identifier:{identifier.system or ''}|{identifier.value}"


def keys_of(resource: Resource, url: str | None) -> list[str]:
    """The keys that references to a resource may have. `url` is its address within its Bundle."""
    keys = [] if resource.id is None else [str(resource.id)]
    if url and (key := key_of(url, type(resource).__name__)) not in keys:
        keys.append(key)
    return keys


def identifier_keys(patient: Patient) -> list[str]:
    """The keys of references that name the patient by an identifier."""
    return [identifier_key(identifier) for identifier in patient.identifier or ()]
