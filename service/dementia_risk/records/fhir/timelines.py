"""Joins one patient's FHIR facts to their encounters and medicines, as a timeline."""

from collections.abc import Callable, Collection, Sequence

import msgspec

from dementia_risk.records.dates import ONGOING, day_of
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import Sets
from dementia_risk.records.fhir.facts import DOMAINS, union
from dementia_risk.records.fhir.subject_facts import Drug, Facts
from dementia_risk.records.timeline import Domain, Event, Timeline

# The types that can vouch for a domain: doses given in hospital are not a list of the patient's medicines.
LISTS: dict[Domain, tuple[str, ...]] = {
    "condition": ("Condition",),
    "drug": ("MedicationRequest", "MedicationStatement"),
    "observation": ("Observation",),
}
_MOST_INGREDIENTS = 50


def lists_needed(keeps_codes: bool) -> dict[Domain, tuple[str, ...]]:
    """The resource types that can vouch for each domain. Only a sequence model needs every procedure."""
    return LISTS | {"service": ("Procedure",)} if keeps_codes else LISTS


def build_timeline(
    patient: fhir.Patient,
    patient_id: str,
    own: Sequence[Facts],
    drug_of: Callable[[str], Drug | None],
    listed: Collection[str],
    deleted: Collection[str] = (),
    *,
    keeps_codes: bool = False,
    index_date: str | None = None,
) -> Timeline:
    """The timeline of a patient with the facts `own`.

    `drug_of` finds a Medication by its key. `listed` are the resource types that are complete, and `deleted`
    the resources, as "Condition/7", that no longer count. `index_date` is that of the facts' reader.
    """
    sex = (patient.gender or "").lower()
    timeline = Timeline(
        id=patient_id,
        reference=f"Patient/{patient_id}",
        birth=day_of(patient.birth_date),
        sex=sex if sex in ("female", "male") else None,
        last=max((facts.last for facts in own), default=None),
    )
    if patient.deceased_date_time:
        timeline.note_death(patient.deceased_date_time)
    if patient.deceased_boolean and timeline.death is None:
        timeline.death = ""
    for domain, names in lists_needed(keeps_codes).items():
        if not any(name in listed for name in names):
            timeline.gaps[domain] = f"The chart has no {names[0]} resources, and was not declared complete."

    encounters = {key: encounter for facts in own for key, encounter in facts.encounters.items()}
    timeline.stays = [
        (start, end) for start, end, inpatient in encounters.values() if inpatient and start and end
    ]
    of_one_visit = {cited for facts in own for cited in facts.of_one_visit if cited}
    for event in _events(timeline, own, drug_of):
        if event.resource in deleted:
            continue
        if event.encounter and event.encounter in encounters:
            start, _, event.inpatient = encounters[event.encounter]
            event.start = event.start or start
        if event.resource in of_one_visit and event.end == ONGOING:
            event.end = _end_of_visit(event, encounters)
        timeline.add(event)
    if index_date:
        _rewind(timeline, index_date, own, drug_of, deleted)
    timeline.finish()
    if keeps_codes:
        timeline.coded = [fact for facts in own for fact in facts.coded if fact.resource not in deleted]
        for fact in timeline.coded:
            fact.visit_start = encounters[fact.encounter][0] if fact.encounter in encounters else None
            fact.day = fact.day or fact.visit_start
            if fact.medication and (drug := drug_of(fact.medication)):
                fact.codes = drug.codes
    return timeline


def _rewind(
    timeline: Timeline,
    index_date: str,
    own: Sequence[Facts],
    drug_of: Callable[[str], Drug | None],
    deleted: Collection[str],
) -> None:
    """Sets aside what was not known before the index date, and adds the later facts to it."""
    later = [each for facts in own for each in facts.later.items()]
    visits = {key: start for _, facts in later for key, (start, _, _) in facts.encounters.items()}
    for events in timeline.events.values():
        for event in events:
            # A record that does not say when it was written was written at its visit.
            if event.encounter in visits and not event.moment:
                event.moment = visits[event.encounter] or ""
    hindsight = timeline.rewind(index_date)
    hindsight.contacts = {day for facts in own for day in facts.contacts}
    # What cannot be read of later records is noted here, where it leaves no gap in the inputs.
    afterwards = Timeline(id=timeline.id, reference=timeline.reference, birth=timeline.birth)
    for day, facts in later:
        for event in _events(afterwards, [facts], drug_of):
            if event.resource not in deleted:
                hindsight.events.append(msgspec.structs.replace(event, moment=day))
    hindsight.may_hide_dementia = "condition" in afterwards.failed


def _end_of_visit(event: Event, encounters: dict[str, tuple[str | None, str | None, bool]]) -> str:
    """When an encounter diagnosis was last known to hold. One whose visit has no date may be today's."""
    ended = encounters[event.encounter][1] if event.encounter in encounters else None
    if ended or event.moment:
        return max(ended or "", event.moment)
    if event.encounter or not event.start:
        return ONGOING
    return event.start


def _events(timeline: Timeline, own: Sequence[Facts], drug_of: Callable[[str], Drug | None]) -> list[Event]:
    """Every event of the facts. What cannot be read is noted on the timeline."""
    events: list[Event] = []
    nameless = 0
    for facts in own:
        events += facts.events
        nameless += facts.nameless
        for name, where in facts.malformed.items():
            timeline.fail(DOMAINS[name], f"A {name} ({where}) is malformed and could not be read.")
        for name, why in facts.withheld.items():
            timeline.fail(DOMAINS[name], why)
        if facts.doubtful:
            timeline.warnings.append(
                f"A {facts.doubtful} has an unknown modifierExtension. Such records were read as doubtful."
            )
        for years, event in facts.by_age:
            if timeline.birth:
                event.start = min(f"{int(timeline.birth[:4]) + int(years):04}", event.start or "9999")
            events.append(event)
        for key, is_named, event, reference in facts.orders:
            drug = drug_of(key)
            if drug is None and not is_named:
                timeline.fail("drug", "A medicine is only a reference to a Medication that the chart lacks.")
                timeline.lacking_medications.add(reference)
            elif drug is not None:
                sets = _with_parts(drug, drug_of)
                if sets is None and not is_named:
                    nameless += 1
                events += [msgspec.structs.replace(event, code_set=name) for name in sets or ()]
    if nameless:
        timeline.warn_of_nameless(nameless)
    return events


def fail_unattributed(timeline: Timeline, facts: Facts) -> None:
    """Fail the domains of any records of interest that name no patient, since they could be this one's."""
    if facts.events or facts.orders or facts.by_age or facts.coded or facts.malformed or facts.withheld:
        # Any other type of resource may speak of a diagnosis.
        for name in sorted(facts.types | facts.malformed.keys()):
            timeline.fail(DOMAINS.get(name, "condition"), f"A {name} does not say which patient it is about.")


def _with_parts(drug: Drug, drug_of: Callable[[str], Drug | None]) -> Sets:
    if not drug.parts:
        return drug.sets
    return union(
        [drug.sets, *(part.sets for key in drug.parts[:_MOST_INGREDIENTS] if (part := drug_of(key)))]
    )
