"""Reduces FHIR resources, met in any order, to the few facts that each patient's timeline needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from dementia_risk.model.sequence import visits
from dementia_risk.records.dates import ONGOING, day_of, first_day, first_real
from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import ConceptMatcher, Sets, codes_of
from dementia_risk.records.fhir.observation_events import ObservationReader
from dementia_risk.records.fhir.periods import (
    Course,
    course_of,
    is_of_one_visit,
    moment_of,
    span_of,
    statuses,
)
from dementia_risk.records.fhir.record_days import day_entered, without_later_end
from dementia_risk.records.fhir.resources import Concept, Period, citation, keys_of, target
from dementia_risk.records.fhir.side_events import SideReader
from dementia_risk.records.fhir.side_fields import (
    day_of_other,
    discharge_of,
    is_doubtful,
    patient_of,
    reasons_of,
)
from dementia_risk.records.fhir.subject_facts import Drug, Facts, Order
from dementia_risk.records.fhir.values import Valued, was_given_up
from dementia_risk.records.fhir.withholding import is_withheld, says_records_are_missing
from dementia_risk.records.terminology.code_sets import Code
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
_GOING_ON = ("active", "in-progress")
_NOT_ORDERED = ("proposal", "option")
_INPATIENT = ("IMP", "ACUTE", "NONAC", "SS", "OBSENC", "INPATIENT")
_MAY_BE_WITHHELD = (fhir.Condition, fhir.MedicationUse)
_NO_PERIOD = Period()
_OLDEST_ONSET_YEARS = 150


class FactReader:
    """Gathers the patients, each subject's facts and the Medications from the resources that it is given."""

    def __init__(self, *, keeps_codes: bool = False) -> None:
        # Whether to keep every record's codes, which only sequence models need.
        self.keeps_codes = keeps_codes
        # Only for a cohort: records from this day on are kept apart.
        self.index_date: str | None = None
        self.patients: list[tuple[fhir.Patient, str | None]] = []
        self.subjects: dict[str, Facts] = defaultdict(Facts)
        self.drugs: dict[str, Drug] = {}
        self._concepts = ConceptMatcher()
        self._match = self._concepts.match
        self._sets = self._concepts.sets
        self._observations = ObservationReader(self._concepts)
        self._beside = SideReader(self._concepts).events
        self.unmapped = self._concepts.unmapped

    def clear(self) -> None:
        """Forget the patients, but not what was learned of codes."""
        self.patients, self.subjects, self.drugs = [], defaultdict(Facts), {}

    def add(self, resource: fhir.Resource | fhir.Unread, url: str | None = None, place: str = "") -> None:
        """Take in one resource. `url` is its address within its Bundle, and `place` is such as "entry 3"."""
        if (
            isinstance(resource, fhir.Observation)
            and not self.keeps_codes
            and self._observations.pass_over(resource)
        ):
            # It shows only that the patient was seen, and when.
            facts = self._facts_for(target(resource.subject, "Patient"), resource)
            if self.index_date:
                resource = without_later_end(resource, self.index_date)
            _seen(facts, moment_of(resource))
        elif read := _READERS.get(kind := type(resource).__name__):
            record: Any = resource
            has_happened = record.status not in _NEVER_HAPPENED or _is_abandoned_test(record)
            facts = self._facts_for(target(record.subject, "Patient"), record, is_contact=has_happened)
            if has_happened:
                events_before = len(facts.events) + len(facts.by_age)
                read(self, record, url, facts)
                if len(facts.events) + len(facts.by_age) > events_before and is_doubtful(record):
                    facts.doubtful = facts.doubtful or f"{kind} ({fhir.whereabouts(record, place)})"
                if isinstance(record, _MAY_BE_WITHHELD) and is_withheld(record):
                    where = fhir.whereabouts(record, place)
                    facts.withheld.setdefault(kind, f"A {kind} ({where}) has been withheld by the server.")
                elif _names_no_medicine(record):
                    facts.malformed.setdefault(kind, fhir.whereabouts(record, place))
        elif isinstance(resource, fhir.Patient):
            for key in keys_of(resource, url)[:1]:
                if events := self._beside(resource, url, None):
                    self.subjects[key].events += events
            self.patients.append((msgspec.structs.replace(resource, address=None, extension=None), url))
        elif isinstance(resource, other.Other):
            self._other(resource, url, place)
        elif isinstance(resource, fhir.Medication):
            self.drugs.update(dict.fromkeys(keys_of(resource, url), self._drug(resource)))
        elif isinstance(resource, fhir.Unread) and resource.resource_type in DOMAINS:
            self._malformed(resource, str(resource.resource_type), place)

    def _facts_for(self, subject: str, resource: fhir.Resource, *, is_contact: bool = True) -> Facts:
        """Notes a record's type and day, and gives its subject's own facts or their later ones."""
        facts = filed = self.subjects[subject]
        day = day_entered(resource) if self.index_date else None
        if self.index_date and (not day or first_day(day) >= self.index_date):
            filed = facts.later.setdefault(day or "", Facts())
        filed.types.add(type(resource).__name__)
        if day and is_contact:
            facts.contacts.add(day)
        # A visit may yet date an undated record, which until then cannot vouch for its type.
        return filed if day else facts

    def _malformed(self, resource: fhir.Unread, resource_type: str, place: str) -> None:
        """It leaves a gap, unless its code shows that it is of no interest."""
        facts = self.subjects[target(fhir.salvage(resource.subject, fhir.Reference), "Patient")]
        code = fhir.salvage(resource.code, Concept)
        if (
            code is None
            or self.keeps_codes
            or self._match(DOMAINS[resource_type], code) != ()
            or (resource_type == "Observation" and self._concepts.question(code).has_findings)
        ):
            facts.malformed.setdefault(resource_type, fhir.whereabouts(resource, place))

    def _other(self, resource: other.Other, url: str | None, place: str) -> None:
        """Most such resources say nothing of interest, and then leave no trace."""
        # A care plan that is still a draft has been written all the same.
        if resource.status in _NEVER_HAPPENED and resource.status != "draft":
            return
        kind, day = type(resource).__name__, day_of_other(resource)
        events = self._beside(resource, url, day, ONGOING if _is_care_going_on(resource) else None)
        is_partial = says_records_are_missing(resource)
        if events or is_partial:
            facts = self._facts_for(patient_of(resource), resource)
            facts.events += events
            _seen(facts, day)
            if is_partial:
                where = fhir.whereabouts(resource, place)
                facts.withheld.setdefault("Condition", f"A {kind} ({where}) says that records are missing.")

    def _observation(self, observation: fhir.Observation, url: str | None, facts: Facts) -> None:
        if self.index_date:
            observation = without_later_end(observation, self.index_date)
        moment = moment_of(observation)
        day = _seen(facts, moment)
        parts: list[Valued] = [observation, *(observation.component or ())]
        if self.keeps_codes and observation.status != "cancelled":
            # OMOP has a row for each part of a panel, and none for the whole.
            for part in parts[1:] or parts:
                facts.coded.append(_coded("measurement", codes_of(part.code), day, observation, url))
        if observation.note or observation.comment or observation.value_string or observation.text:
            facts.events += self._beside(observation, url, day)
        for event in self._observations.events(observation):
            event.resource, event.start, event.moment = citation(observation, url), day, moment or ""
            if observation.effective_period and self._sets.sets[event.code_set].answers:
                event.moment = moment_of(observation, is_state=True) or ""
                event.start = _seen(facts, event.moment)
            event.encounter = target(observation.encounter, "Encounter")
            facts.events.append(event)

    def _flag(self, flag: fhir.Flag, url: str | None, facts: Facts) -> None:
        day = day_of((flag.period or _NO_PERIOD).start)
        facts.events += self._beside(flag, url, day, ONGOING if flag.status in _GOING_ON else None)

    def _encounter(self, encounter: fhir.Encounter, url: str | None, facts: Facts) -> None:
        period = encounter.period or _NO_PERIOD
        start, end = _seen(facts, period.start), _seen(facts, period.end)
        if not end and encounter.status == "in-progress":
            end = ONGOING
        inpatient = encounter.setting is not None and str(encounter.setting.code).upper() in _INPATIENT
        for key in keys_of(encounter, url) or [facts.key_for_unnamed_encounter()]:
            facts.encounters[key] = (start or end, end or start, inpatient)
        reasons = reasons_of(encounter)
        found: set[str] = set()
        for concept in (*(encounter.type or ()), encounter.service_type, *reasons):
            found.update(self._match("service", concept) or ())
        for name in sorted(found):
            facts.events.append(Event(name, citation(encounter, url), start, end))
        facts.events += self._beside(encounter, url, start, end)
        if "died" in (self._match("service", discharge_of(encounter), is_counted=False) or ()):
            facts.events.append(Event("died", citation(encounter, url), end or start))

    def _condition(self, condition: fhir.Condition, url: str | None, facts: Facts) -> None:
        verification = statuses(condition.verification_status)
        if is_doubtful(condition):
            verification = verification - {"refuted"} | {"provisional"}
        if "refuted" in verification or "entered-in-error" in verification:
            return
        recorded = _seen(facts, condition.recorded_date)
        onset = _seen(facts, condition.onset_date_time or (condition.onset_period or _NO_PERIOD).start)
        if self.keeps_codes and verification.isdisjoint(("differential", "provisional", "unconfirmed")):
            facts.coded.append(
                _coded("condition", codes_of(condition.code), onset or recorded, condition, url)
            )
        facts.events += self._beside(condition, url, recorded or onset)
        sets = self._match("condition", condition.code)
        if sets is None:
            facts.nameless += 1
        if not sets:
            return
        course = course_of(condition)
        if is_doubtful(condition):
            sets = self._concepts.when_doubtful(sets)
            course = Course(course.end)
        if course.end == ONGOING and is_of_one_visit(condition):
            facts.of_one_visit.add(citation(condition, url))
        age_years = None if onset else _onset_years(condition)
        for name in self._sets.with_status(sets, verification):
            event = Event(
                name, citation(condition, url), onset or recorded, course.end, moment=recorded or ""
            )
            event.is_resolved = course.is_resolved
            event.encounter = target(condition.encounter, "Encounter")
            if age_years is not None:
                facts.by_age.append((age_years, event))
            else:
                facts.events.append(event)

    def _service(self, service: fhir.Service, url: str | None, facts: Facts) -> None:
        if service.do_not_perform or service.intent in _NOT_ORDERED:
            return
        performed = service.performed_date_time or (service.performed_period or _NO_PERIOD).start
        day = _seen(facts, first_real(service.authored_on, performed))
        if self.keeps_codes and isinstance(service, fhir.Procedure):
            facts.coded.append(_coded("procedure", codes_of(service.code), day, service, url))
        end = ONGOING if service.status in _GOING_ON else None
        facts.events += self._beside(service, url, day, end)
        for name in self._match("service", service.code) or ():
            encounter = target(service.encounter, "Encounter")
            facts.events.append(Event(name, citation(service, url), day, end, encounter=encounter))

    def _medication_use(self, use: fhir.MedicationUse, url: str | None, facts: Facts) -> None:
        if use.do_not_perform or use.intent in _NOT_ORDERED:
            return
        start, end = span_of(use)
        _seen(facts, start)
        facts.events += self._beside(use, url, start)
        concept, reference, key = use.medication_codeable_concept, use.medication_reference, None
        if concept is None and reference is not None:
            concept, key = Concept(text=reference.display), target(reference, "Medication")
        sets, codes = self._match("drug", concept), self._kept_codes(concept)
        if key and (medication := _contained_medication(use, key)):
            drug = self._drug(medication)
            sets, codes, key = union([sets, drug.sets]), drug.codes, None
        if sets is None and key is None:
            facts.nameless += 1
        if not (sets or key is not None or self.keeps_codes):
            return
        cited, encounter = citation(use, url), target(use.encounter or use.context, "Encounter")
        if self.keeps_codes:
            facts.coded.append(CodedFact("drug", codes, start, cited, encounter, key))
        facts.events += [Event(name, cited, start, end, encounter=encounter) for name in sets or ()]
        if reference is not None and key is not None:
            event = Event("", cited, start, end, encounter=encounter)
            facts.orders.append(Order(key, sets is not None, event, reference.reference or ""))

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
        return codes_of(concept) if self.keeps_codes else []


_READERS: dict[str, Callable[[FactReader, Any, str | None, Facts], None]] = {
    **{kind: FactReader._medication_use for kind, domain in DOMAINS.items() if domain == "drug"},
    **dict.fromkeys(("ServiceRequest", "Procedure"), FactReader._service),
    "Observation": FactReader._observation,
    "Condition": FactReader._condition,
    "Encounter": FactReader._encounter,
    "Flag": FactReader._flag,
}


def _is_care_going_on(resource: other.Other) -> bool:
    """A claim or an allergy is `active` too, but says nothing by that of the care that is given today."""
    return isinstance(resource, other.CarePlan | other.EpisodeOfCare) and resource.status in _GOING_ON


def _is_abandoned_test(record: fhir.Resource) -> bool:
    """FHIR calls an Observation cancelled both when it was never begun and when it was broken off."""
    return (
        record.status == "cancelled" and isinstance(record, fhir.Observation) and was_given_up(record, record)
    )


def _names_no_medicine(record: fhir.Resource) -> bool:
    return (
        isinstance(record, fhir.MedicationUse)
        and record.medication_codeable_concept is None
        and record.medication_reference is None
        and not (record.do_not_perform or record.intent in _NOT_ORDERED)
    )


def _onset_years(condition: fhir.Condition) -> float | None:
    age = condition.onset_age
    if age and age.code == "a" and age.value is not None and 0 <= age.value < _OLDEST_ONSET_YEARS:
        return age.value
    return None


def _contained_medication(use: fhir.MedicationUse, key: str) -> fhir.Medication | None:
    for held in use.contained or ():
        if key == f"#{held.id}" and (medication := fhir.salvage(msgspec.to_builtins(held), fhir.Medication)):
            return medication
    return None


def _coded(
    domain: visits.Domain, codes: list[Code], day: str | None, record: fhir.Record, url: str | None
) -> CodedFact:
    return CodedFact(domain, codes, day, citation(record, url), target(record.encounter, "Encounter"))


def union(several: Iterable[Sets]) -> Sets:
    """The sets of a mixture of medicines; None if nothing is known of any of them."""
    known = [sets for sets in several if sets is not None]
    return tuple(sorted({name for sets in known for name in sets})) if known else None


def _seen(facts: Facts, moment: str | None) -> str | None:
    """The day of a record, which is noted if it is the subject's latest so far."""
    day = day_of(moment)
    if day and facts.last < day < ONGOING:
        facts.last = day
    return day
