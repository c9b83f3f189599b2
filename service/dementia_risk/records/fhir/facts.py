"""Reduces FHIR resources, met in any order, to the few facts that each patient's timeline needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from dementia_risk.model.sequence import visits
from dementia_risk.records.dates import ONGOING, day_of
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.resources import Concept, Period, key_of, target
from dementia_risk.records.terminology.code_sets import Code, code_sets, is_name
from dementia_risk.records.terminology.units import written_number
from dementia_risk.records.timeline import CodedFact, Domain, Event

DOMAINS: dict[str, Domain] = {
    "Condition": "condition",
    "Observation": "observation",
    "Procedure": "service",
    **dict.fromkeys(
        ("MedicationRequest", "MedicationStatement", "MedicationAdministration", "MedicationDispense"), "drug"
    ),
}

_NEVER_HAPPENED = frozenset(
    {"entered-in-error", "cancelled", "revoked", "draft", "planned", "intended", "registered", "not-done"}
    | {"not-taken", "declined"}
)
_NOT_ORDERED = ("proposal", "option")
_INPATIENT = ("IMP", "ACUTE", "NONAC", "SS", "OBSENC", "INPATIENT")
_NO_PERIOD = Period()
_MOST_REMEMBERED = 50_000
MOST_UNMAPPED = 10_000

# The code sets of a coded thing; None where it has neither a name nor a code that says what it is.
Sets = tuple[str, ...] | None


class Drug(msgspec.Struct, array_like=True, gc=False):
    """A Medication, and the keys of those that it is mixed from."""

    sets: Sets
    parts: list[str]
    codes: list[Code] = []


class Facts(msgspec.Struct, array_like=True, gc=False):
    """What the resources say of one subject."""

    events: list[Event] = []
    # By key: the first day, the last day, and whether as an inpatient.
    encounters: dict[str, tuple[str | None, str | None, bool]] = {}
    # Uses of a Medication that is told apart from them, with whether the reference itself names it.
    orders: list[tuple[str, bool, Event, str]] = []
    # Conditions that are dated by the patient's age.
    by_age: list[tuple[float, Event]] = []
    coded: list[CodedFact] = []
    types: set[str] = set()
    malformed: set[str] = set()
    nameless: int = 0
    last: str = ""


class FactReader:
    def __init__(self, *, keeps_codes: bool = False) -> None:
        # Whether to keep every record's codes, which only sequence models need.
        self.keeps_codes = keeps_codes
        self.patients: list[tuple[fhir.Patient, str | None]] = []
        self.subjects: dict[str, Facts] = defaultdict(Facts)
        self.drugs: dict[str, Drug] = {}
        self.unmapped: Counter[str] = Counter()
        self._sets = code_sets()
        self._matches: dict[tuple[Domain, Concept], tuple[Sets, str | None]] = {}

    def clear(self) -> None:
        """Forget the patients, but not what was learned of codes."""
        self.patients, self.subjects, self.drugs = [], defaultdict(Facts), {}

    def add(self, resource: fhir.Resource | fhir.Unread, url: str | None = None) -> None:
        """`url` is the resource's address within its Bundle."""
        kind = type(resource).__name__
        if read := _READERS.get(kind):
            record: Any = resource
            facts = self.subjects[target(record.subject, "Patient")]
            facts.types.add(kind)
            if record.status not in _NEVER_HAPPENED:
                read(self, record, url, facts)
        elif isinstance(resource, fhir.Patient):
            self.patients.append((resource, url))
        elif isinstance(resource, fhir.Medication):
            self.drugs.update(dict.fromkeys(keys_of(resource, url), self._drug(resource)))
        elif isinstance(resource, fhir.Unread) and resource.resource_type in DOMAINS:
            self._malformed(resource, str(resource.resource_type))

    def _malformed(self, resource: fhir.Unread, resource_type: str) -> None:
        """It leaves a gap, unless its code shows that it is of no interest."""
        facts = self.subjects[target(fhir.salvage(resource.subject, fhir.Reference), "Patient")]
        code = fhir.salvage(resource.code, Concept)
        if code is None or self.keeps_codes or self._match(DOMAINS[resource_type], code) != ():
            facts.malformed.add(resource_type)

    def _observation(self, observation: fhir.Observation, url: str | None, facts: Facts) -> None:
        moment = (
            observation.effective_date_time
            or observation.effective_instant
            or (observation.effective_period or _NO_PERIOD).start
            or observation.issued
        )
        day = _seen(facts, moment)
        parts: tuple[fhir.Observation | fhir.Component, ...] = (observation, *(observation.component or ()))
        if self.keeps_codes:
            # OMOP has a row for each part of a panel, and none for the whole.
            facts.coded += [
                _coded("measurement", _codes(part.code), day, observation, url) for part in parts[1:] or parts
            ]
        for part in parts:
            if part.value_boolean or self._answer(part, is_counted=False) == "affirmed":
                self._note_signs(part.code, observation, url, day, facts)
            for name in self._match("observation", part.code) or ():
                value, unit, comparator = self._value(part)
                if value is not None:
                    encounter = target(observation.encounter, "Encounter")
                    cited = _cite(observation, url)
                    facts.events.append(
                        Event(name, cited, day, None, value, unit, comparator, moment or "", encounter)
                    )

    def _value(self, part: fhir.Observation | fhir.Component) -> tuple[Any, str | None, str | None]:
        """The value, its unit and its comparator."""
        if quantity := part.value_quantity:
            return quantity.value, _unit(quantity), quantity.comparator or None
        if part.value_integer is not None:
            return part.value_integer, None, None
        if part.value_string and (written := written_number(part.value_string)):
            return written
        if (ratio := part.value_ratio) and (top := ratio.numerator) and ratio.denominator:
            return top.value, f"/{ratio.denominator.value or 0:g}", top.comparator or None
        if part.value_range and (high := part.value_range.high) and high.value is not None:
            return high.value, _unit(high), "<="
        return "" if part.value_range or part.value_ratio else self._answer(part), None, None

    def _answer(self, part: fhir.Observation | fhir.Component, *, is_counted: bool = True) -> str | None:
        """The code set of a coded or written answer, or "" if it has no one set."""
        if not (part.value_codeable_concept or part.value_string):
            return None
        concept = part.value_codeable_concept or Concept(text=part.value_string)
        answers = self._match("answer", concept, is_counted=is_counted)
        return answers[0] if answers and len(answers) == 1 else ""

    def _note_signs(
        self, concept: Concept | None, source: fhir.Resource, url: str | None, day: str | None, facts: Facts
    ) -> None:
        """A finding or the reason for a visit is no diagnosis, but counts as a suspected one does."""
        if sets := self._match("condition", concept, is_counted=False):
            facts.events += [Event(name, _cite(source, url), day) for name in self._sets.when_suspected(sets)]

    def _encounter(self, encounter: fhir.Encounter, url: str | None, facts: Facts) -> None:
        period = encounter.period or _NO_PERIOD
        start, end = _seen(facts, period.start), _seen(facts, period.end)
        if not end and encounter.status == "in-progress":
            end = ONGOING
        inpatient = encounter.setting is not None and str(encounter.setting.code).upper() in _INPATIENT
        for key in keys_of(encounter, url) or [f"#{len(facts.encounters)}"]:
            facts.encounters[key] = (start or end, end or start, inpatient)
        for concept in encounter.type or ():
            for name in self._match("service", concept) or ():
                facts.events.append(Event(name, _cite(encounter, url), start))
        for concept in encounter.reason_code or ():
            self._note_signs(concept, encounter, url, start, facts)

    def _condition(self, condition: fhir.Condition, url: str | None, facts: Facts) -> None:
        verification = _statuses(condition.verification_status)
        if "refuted" in verification or "entered-in-error" in verification:
            return
        recorded = _seen(facts, condition.recorded_date)
        onset = _seen(facts, condition.onset_date_time or (condition.onset_period or _NO_PERIOD).start)
        if self.keeps_codes and verification.isdisjoint(("differential", "provisional", "unconfirmed")):
            facts.coded.append(_coded("condition", _codes(condition.code), onset or recorded, condition, url))
        sets = self._match("condition", condition.code)
        facts.nameless += sets is None
        if not sets:
            return
        suspected = self._sets.when_suspected(sets)
        if "differential" in verification:
            sets = tuple(suspected)
        elif "provisional" in verification or "unconfirmed" in verification:
            sets = (*suspected, *(name for name in sets if not self._sets.sets[name].suspected))
        end = day_of(condition.abatement_date_time or (condition.abatement_period or _NO_PERIOD).end)
        clinical = _statuses(condition.clinical_status)
        if not end and clinical.isdisjoint(("resolved", "inactive", "remission")):
            end = recorded if clinical.isdisjoint(("active", "recurrence", "relapse")) else ONGOING
        age = condition.onset_age
        for name in sets:
            event = Event(name, _cite(condition, url), onset or recorded, end)
            event.encounter = target(condition.encounter, "Encounter")
            if not onset and age and age.code == "a" and age.value is not None and 0 <= age.value < 150:
                facts.by_age.append((age.value, event))
            else:
                facts.events.append(event)

    def _service(self, service: fhir.Service, url: str | None, facts: Facts) -> None:
        if service.do_not_perform or service.intent in _NOT_ORDERED:
            return
        performed = service.performed_date_time or (service.performed_period or _NO_PERIOD).start
        day = _seen(facts, service.authored_on or performed)
        if self.keeps_codes and isinstance(service, fhir.Procedure):
            facts.coded.append(_coded("procedure", _codes(service.code), day, service, url))
        for name in self._match("service", service.code) or ():
            encounter = target(service.encounter, "Encounter")
            facts.events.append(Event(name, _cite(service, url), day, encounter=encounter))

    def _medication_use(self, use: fhir.MedicationUse, url: str | None, facts: Facts) -> None:
        if use.do_not_perform or use.intent in _NOT_ORDERED:
            return
        period = use.effective_period or (use.dispense_request and use.dispense_request.validity_period)
        period = period or _NO_PERIOD
        began = use.authored_on or use.effective_date_time or use.when_handed_over or period.start
        start = _seen(facts, began or use.date_asserted)
        concept, reference, key = use.medication_codeable_concept, use.medication_reference, None
        if concept is None and reference is not None:
            concept, key = Concept(text=reference.display), target(reference, "Medication")
        sets, codes = self._match("drug", concept), self._kept_codes(concept)
        if key and key.startswith("#"):
            for held in use.contained or ():
                if held.id == key[1:] and (
                    medication := fhir.salvage(msgspec.to_builtins(held), fhir.Medication)
                ):
                    drug = self._drug(medication)
                    sets, codes, key = union([sets, drug.sets]), drug.codes, None
                    break
        if self.keeps_codes:
            encounter = target(use.encounter or use.context, "Encounter")
            facts.coded.append(CodedFact("drug", codes, start, _cite(use, url), encounter, key))
        if concept is None:
            facts.malformed.add(type(use).__name__)
        facts.nameless += sets is None and key is None
        if not sets and key is None:
            return
        end = day_of(period.end) or (ONGOING if use.status == "active" else None)
        event = Event(
            "", _cite(use, url), start, end, encounter=target(use.encounter or use.context, "Encounter")
        )
        facts.events += [msgspec.structs.replace(event, code_set=name) for name in sets or ()]
        if key is not None:
            facts.orders.append((key, sets is not None, event, (reference and reference.reference) or ""))

    def _drug(self, medication: fhir.Medication) -> Drug:
        ingredients = medication.ingredient or ()
        concepts = list(
            filter(None, [medication.code, *(part.item_codeable_concept for part in ingredients)])
        )
        parts = [part.item_reference for part in ingredients if part.item_reference]
        names = [concept.text for concept in concepts] + [part.display for part in parts]
        # MIMIC gives a medicine's name only as an identifier.
        names += [
            known.value for known in medication.identifier or () if (known.system or "").endswith("name")
        ]
        codings = [coding for concept in concepts for coding in concept.coding or ()]
        whole = Concept(coding=(*codings, *(fhir.Coding(display=name) for name in names)))
        keys = [target(part, "Medication") for part in parts]
        return Drug(self._match("drug", whole), keys, self._kept_codes(medication.code or whole))

    def _kept_codes(self, concept: Concept | None) -> list[Code]:
        return _codes(concept) if self.keeps_codes else []

    def _match(self, domain: Domain, concept: Concept | None, *, is_counted: bool = True) -> Sets:
        if concept is None:
            return None
        known = self._matches.get((domain, concept))
        if known is None:
            if len(self._matches) >= _MOST_REMEMBERED:
                self._matches.clear()
            known = self._matches[domain, concept] = self._look_up(domain, concept)
        sets, unmapped = known
        if unmapped and is_counted and (len(self.unmapped) < MOST_UNMAPPED or unmapped in self.unmapped):
            self.unmapped[unmapped] += 1
        return sets

    def _look_up(self, domain: Domain, concept: Concept) -> tuple[Sets, str | None]:
        """The code sets, and the code to count as unmapped."""
        codings = concept.coding or ()
        codes = _codes(concept)
        names = {name for name in (concept.text, *(coding.display for coding in codings)) if name}
        if domain == "drug":
            # Some systems write a medicine's name as its code.
            names.update(code for _, code in codes if is_name(code))
        sets, is_mapped = self._sets.match(domain, codes, names)
        if domain == "drug":
            # No list holds every product code, so only a name can show that a medicine is none of ours.
            is_mapped = bool(sets or names)
        is_counted = codes and not is_mapped and domain != "service"
        return sets if is_mapped or names else None, "|".join(codes[0])[:200] if is_counted else None


_READERS: dict[str, Callable[[FactReader, Any, str | None, Facts], None]] = {
    **{kind: FactReader._medication_use for kind, domain in DOMAINS.items() if domain == "drug"},
    **dict.fromkeys(("ServiceRequest", "Procedure"), FactReader._service),
    "Observation": FactReader._observation,
    "Condition": FactReader._condition,
    "Encounter": FactReader._encounter,
}


def _unit(quantity: fhir.Quantity) -> str | None:
    is_ucum = not quantity.system or "unitsofmeasure" in quantity.system
    return (is_ucum and quantity.code) or quantity.unit


def _codes(concept: Concept | None) -> list[Code]:
    codings = (concept.coding if concept else None) or ()
    return [(coding.system or "", str(coding.code)) for coding in codings if coding.code is not None]


def _coded(
    domain: visits.Domain, codes: list[Code], day: str | None, record: fhir.Record, url: str | None
) -> CodedFact:
    return CodedFact(domain, codes, day, _cite(record, url), target(record.encounter, "Encounter"))


def union(several: Iterable[Sets]) -> Sets:
    known = [sets for sets in several if sets is not None]
    return tuple(sorted({name for sets in known for name in sets})) if known else None


def keys_of(resource: fhir.Resource, url: str | None) -> list[str]:
    """The keys that references to a resource may have."""
    keys = [] if resource.id is None else [str(resource.id)]
    if url and (key := key_of(url, type(resource).__name__)) not in keys:
        keys.append(key)
    return keys


def _cite(resource: fhir.Resource, url: str | None) -> str | None:
    return url if resource.id is None else f"{type(resource).__name__}/{resource.id}"


def _seen(facts: Facts, moment: str | None) -> str | None:
    """The day of a record, which may be the patient's latest."""
    day = day_of(moment)
    if day and facts.last < day < ONGOING:
        facts.last = day
    return day


def _statuses(status: Concept | str | None) -> set[str]:
    if not isinstance(status, Concept):
        return {status or ""}
    return {str(word).lower() for word in (status.text, *(coding.code for coding in status.coding or ()))}
