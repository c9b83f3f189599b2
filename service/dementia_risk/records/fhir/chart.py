"""Builds timelines from FHIR resources and Bundles, and judges where they are complete."""

from collections.abc import Callable, Collection, Iterable, Sequence

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.dates import day_of
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.facts import DOMAINS, Drug, FactReader, Facts, Sets, keys_of, union
from dementia_risk.records.fhir.merges import REPLACED, Merges
from dementia_risk.records.timeline import Domain, Event, Timeline

# The types that can vouch for a domain: doses given in hospital are not a list of the patient's medicines.
_LISTS: dict[Domain, tuple[str, ...]] = {
    "condition": ("Condition",),
    "drug": ("MedicationRequest", "MedicationStatement"),
    "observation": ("Observation",),
}
# Only a sequence model is misled by missing procedures.
_CODED_LISTS: dict[Domain, tuple[str, ...]] = _LISTS | {"service": ("Procedure",)}
_DEEPEST_BUNDLE = 4

Entries = list[tuple[fhir.Entry, fhir.Resource | fhir.Unread]]


class ChartReader:
    """Reads documents, then gives the timeline of each patient in them."""

    def __init__(self, facts: FactReader | None = None) -> None:
        self.facts = facts or FactReader()
        # The domains of searches that stop short, and whether a search for who knows what failed.
        self._truncated: set[Domain] = set()
        self._has_failure = False

    def read(self, document: fhir.Document) -> None:
        try:
            resource = fhir.parse(fhir.as_json(document))
            if isinstance(resource, fhir.Unread) and not resource.resource_type:
                raise DataError("The chart is not FHIR: it has no resourceType. Send an R4 Bundle as JSON.")
            self._add(resource, None, 0)
        except fhir.NOT_FHIR as error:
            raise DataError(
                "The chart is not a whole JSON object in UTF-8. Send a FHIR R4 Bundle."
            ) from error

    def _add(self, resource: fhir.Resource | fhir.Unread, url: str | None, depth: int) -> None:
        if isinstance(resource, fhir.Bundle):
            self._add_bundle(resource, depth + 1)
        elif isinstance(resource, fhir.OperationOutcome):
            self._has_failure |= fhir.is_failure(resource.issue or ())
        elif isinstance(resource, fhir.Unread) and resource.resource_type in ("Bundle", "Patient"):
            raise DataError(
                f"A {resource.resource_type} has a field of the wrong type. Check it against FHIR R4."
            )
        else:
            self.facts.add(resource, url)

    def _add_bundle(self, bundle: fhir.Bundle, depth: int) -> None:
        if depth > _DEEPEST_BUNDLE:
            raise DataError(f"Bundles are nested more than {_DEEPEST_BUNDLE} deep. Send a flatter Bundle.")
        entries = entries_of(bundle)
        for entry, resource in entries:
            self._add(resource, entry.full_url, depth)
        responses = [entry.response for entry in bundle.entry or () if entry.response]
        self._has_failure |= any(str(response.status).startswith(("4", "5")) for response in responses)
        self._truncated |= truncated_domains(bundle, entries)

    def timelines(
        self, patient_id: str | None = None, complete: bool | Collection[str] = False
    ) -> list[Timeline]:
        patients, merges = self._patients()
        subjects = self.facts.subjects
        everyone = {key for _, keys in patients for key in keys}
        strangers = subjects.keys() - everyone - {""}
        timelines = []
        for patient, keys in patients:
            if patient_id is not None and patient_id not in keys:
                continue
            # A record that names nobody is the patient's only where the chart knows of nobody else.
            is_alone = len(patients) == 1 and not strangers
            own = [subjects[key] for key in [*keys, *[""] * is_alone] if key in subjects]
            types = {name for facts in own for name in facts.types}
            listed = complete if isinstance(complete, Collection) else DOMAINS if complete else types
            timeline = build_timeline(
                patient, keys[0], own, self.facts.drugs.get, listed, keeps_codes=self.facts.keeps_codes
            )
            for domain, names in (_CODED_LISTS if self.facts.keeps_codes else _LISTS).items():
                is_missing = set(names).isdisjoint(listed if isinstance(complete, Collection) else types)
                if isinstance(complete, Collection):
                    is_short = is_missing
                else:
                    is_short = domain in self._truncated or (self._has_failure and is_missing)
                if is_short:
                    timeline.fail(domain, f"The {names[0]} search failed, stopped short or was not made.")
            if not is_alone and "" in subjects:
                fail_unattributed(timeline, subjects[""])
            if strangers:
                timeline.warnings.append("Records that refer to another patient were left out.")
            if isinstance(complete, Collection):
                # A search for one patient that finds another has not searched this one's chart.
                for name in DOMAINS.keys() & {name for key in strangers for name in subjects[key].types}:
                    timeline.fail(DOMAINS[name], f"The {name} search gave another patient's records.")
            if keys[0] in merges.replaced:
                for domain in _LISTS:
                    timeline.fail(domain, REPLACED)
            timelines.append(timeline)
        return timelines

    def _patients(self) -> tuple[list[tuple[fhir.Patient, list[str]]], Merges]:
        """Each patient once, with the keys that refer to that patient alone."""
        found: dict[str, tuple[fhir.Patient, list[str]]] = {}
        owners: dict[str, set[str]] = {}
        merges = Merges()
        named = [
            (patient, keys_of(patient, url) or [f"unnamed-{position}"])
            for position, (patient, url) in enumerate(self.facts.patients)
        ]
        for patient, keys in named:
            merges.add(patient, keys)
        current = [(patient, keys) for patient, keys in named if merges.replaced.isdisjoint(keys)]
        for _, keys in named:
            merges.join(keys)
        absorbed = set(merges.with_former([key for _, keys in current for key in keys]))
        for patient, keys in current + [each for each in named if absorbed.isdisjoint(each[1])]:
            first, known = found.setdefault(keys[0], (patient, []))
            if first != patient:
                raise DataError("Two different Patient resources have the same id. Give each its own.")
            for key in merges.with_former(keys) + identifier_keys(patient):
                if keys[0] not in owners.setdefault(key, set()):
                    owners[key].add(keys[0])
                    known.append(key)
        if any(len(owners[key]) > 1 for key in found):
            raise DataError("Two Patient resources have the same address. Give each its own id and fullUrl.")
        own = [(patient, [key for key in keys if len(owners[key]) == 1]) for patient, keys in found.values()]
        return own, merges


def entries_of(bundle: fhir.Bundle) -> Entries:
    return [
        (each, fhir.parse(each.resource)) for each in bundle.entry or () if len(each.resource) > len("null")
    ]


def truncated_domains(bundle: fhir.Bundle, entries: Entries) -> set[Domain]:
    """Those in which a Bundle shows, by a link, its total or an outcome, that records are missing."""
    issues: list[fhir.Issue] = []
    matches = []
    for entry, resource in entries:
        if isinstance(resource, fhir.OperationOutcome):
            issues += resource.issue or ()
        elif not entry.search or entry.search.mode != "include":
            matches.append(fhir.type_of(resource))
    is_search = bundle.type == "searchset"
    if not (
        any(link.relation == "next" for link in bundle.link or ())
        or fhir.is_failure(issues, has_matches=bool(matches))
        or (is_search and (bundle.total or 0) > len(matches))
    ):
        return set()
    # The rest of a search for one type is of that type. The rest of any other could be anything.
    types = set(matches) - {"Medication"}
    is_of_one_type = len(types) == 1 and types.isdisjoint(("Patient", "Bundle"))
    return {DOMAINS[name] for name in DOMAINS if name in types or not is_of_one_type}


def read_chart(
    documents: Iterable[fhir.Document],
    patient_id: str | None = None,
    complete: bool | Collection[str] = False,
    *,
    keep_codes: bool = False,
) -> Timeline:
    """One patient's timeline.

    `complete` is False to trust the resource types that are present, True to trust all, or else names the
    types that were searched to the end, so that every other search counts as failed.
    """
    reader = ChartReader(FactReader(keeps_codes=keep_codes))
    for document in documents:
        reader.read(document)
    timelines = reader.timelines(patient_id, complete)
    if not timelines:
        raise DataError("The chart lacks the patient's Patient resource. Include it.")
    if len(timelines) > 1:
        raise DataError(f"The chart holds {len(timelines)} patients. Send one patient at a time.")
    return timelines[0]


def identifier_keys(patient: fhir.Patient) -> list[str]:
    return [fhir.identifier_key(identifier) for identifier in patient.identifier or ()]


def build_timeline(
    patient: fhir.Patient,
    patient_id: str,
    own: Sequence[Facts],
    drug_of: Callable[[str], Drug | None],
    listed: Collection[str],
    deleted: Collection[str] = (),
    *,
    keeps_codes: bool = False,
) -> Timeline:
    """Join a patient's facts to their encounters and medicines. `listed` are the complete resource types."""
    sex = (patient.gender or "").lower()
    timeline = Timeline(
        id=patient_id,
        reference=f"Patient/{patient_id}",
        birth=day_of(patient.birth_date),
        sex=sex if sex in ("female", "male") else None,
        last=max((facts.last for facts in own), default=None),
    )
    if patient.deceased_boolean or patient.deceased_date_time:
        timeline.death = day_of(patient.deceased_date_time) or ""
    for domain, names in (_CODED_LISTS if keeps_codes else _LISTS).items():
        if not any(name in listed for name in names):
            timeline.gaps[domain] = f"The chart has no {names[0]} resources, and was not declared complete."

    encounters = {key: encounter for facts in own for key, encounter in facts.encounters.items()}
    timeline.stays = [
        (start, end) for start, end, inpatient in encounters.values() if inpatient and start and end
    ]
    events: list[Event] = []
    nameless = 0
    for facts in own:
        events += facts.events
        nameless += facts.nameless
        for name in facts.malformed:
            timeline.fail(DOMAINS[name], f"A {name} is malformed and could not be read.")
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
                nameless += sets is None and not is_named
                events += [msgspec.structs.replace(event, code_set=name) for name in sets or ()]
    for event in events:
        if event.resource in deleted:
            continue
        if event.encounter and event.encounter in encounters:
            start, _, event.inpatient = encounters[event.encounter]
            event.start = event.start or start
        timeline.add(event)
    if keeps_codes:
        timeline.coded = [fact for facts in own for fact in facts.coded if fact.resource not in deleted]
        for fact in timeline.coded:
            fact.visit_start = encounters[fact.encounter][0] if fact.encounter in encounters else None
            fact.day = fact.day or fact.visit_start
            if fact.medication and (drug := drug_of(fact.medication)):
                fact.codes = drug.codes
    if nameless:
        timeline.warn_of_nameless(nameless)
    return timeline


def fail_unattributed(timeline: Timeline, facts: Facts) -> None:
    """Records of interest that name no patient could be anyone's."""
    if facts.events or facts.orders or facts.by_age or facts.coded or facts.malformed:
        for name in (facts.types | facts.malformed) & DOMAINS.keys():
            timeline.fail(DOMAINS[name], f"A {name} does not say which patient it is about.")


def _with_parts(drug: Drug, drug_of: Callable[[str], Drug | None]) -> Sets:
    if not drug.parts:
        return drug.sets
    return union([drug.sets, *(part.sets for key in drug.parts[:50] if (part := drug_of(key)))])
