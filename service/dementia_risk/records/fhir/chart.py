"""Reads FHIR documents: finds the patients in them, and judges whether their searches are complete."""

from collections.abc import Collection, Iterable

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.facts import DOMAINS, FactReader
from dementia_risk.records.fhir.merges import REPLACED, Merges
from dementia_risk.records.fhir.resources import identifier_keys, keys_of
from dementia_risk.records.fhir.timelines import LISTS, build_timeline, fail_unattributed, lists_needed
from dementia_risk.records.fhir.versions import Copy, latest_of_each
from dementia_risk.records.fhir.withholding import is_failure, is_redacted
from dementia_risk.records.timeline import Domain, Timeline

_DEEPEST_BUNDLE = 4

# Each entry with its resource, and its place, such as "entry 3".
Entries = list[tuple[fhir.Entry, fhir.Resource | fhir.Unread, str]]


class ChartReader:
    """Reads documents, then gives the timeline of each patient in them."""

    def __init__(self, facts: FactReader | None = None) -> None:
        self.facts = facts or FactReader()
        # The domains of searches that stop short, and whether a search of unknown type failed.
        self._truncated: set[Domain] = set()
        self._has_failure = False
        self._is_redacted = False
        # Held back until every document is read, since a later page may hold a later version.
        self._copies: list[Copy] = []

    def read(self, document: fhir.Document) -> None:
        """Take in a Bundle or a single resource. Raises DataError for what is not FHIR."""
        try:
            resource = fhir.parse(fhir.as_json(document))
            if isinstance(resource, fhir.Unread) and not resource.resource_type:
                raise DataError("The chart is not FHIR: it has no resourceType. Send an R4 Bundle as JSON.")
            self._add(resource, None, "", 0)
        except fhir.NOT_FHIR as error:
            raise DataError(
                "The chart is not a whole JSON object in UTF-8. Send a FHIR R4 Bundle."
            ) from error

    def _add(self, resource: fhir.Resource | fhir.Unread, url: str | None, place: str, depth: int) -> None:
        if isinstance(resource, fhir.Bundle):
            self._add_bundle(resource, place, depth + 1)
        elif isinstance(resource, fhir.OperationOutcome):
            self._has_failure |= is_failure(resource.issue or ())
        elif isinstance(resource, fhir.Unread) and resource.resource_type in ("Bundle", "Patient"):
            raise DataError(
                f"A {resource.resource_type} ({fhir.whereabouts(resource, place)}) has a field of the wrong "
                "type. Check it against FHIR R4."
            )
        elif not isinstance(resource, fhir.Unread) or resource.resource_type in DOMAINS:
            self._copies.append((resource, url, place))

    def settle(self) -> None:
        """End the reading: `facts` takes the latest version of each resource."""
        for copy in latest_of_each(self._copies):
            self.facts.add(*copy)
        self._copies.clear()

    def _add_bundle(self, bundle: fhir.Bundle, within: str, depth: int) -> None:
        if depth > _DEEPEST_BUNDLE:
            raise DataError(f"Bundles are nested more than {_DEEPEST_BUNDLE} deep. Send a flatter Bundle.")
        entries = entries_of(bundle, within)
        for entry, resource, place in entries:
            self._add(resource, entry.full_url, place, depth)
        responses = [entry.response for entry in bundle.entry or () if entry.response]
        self._has_failure |= any(str(response.status).startswith(("4", "5")) for response in responses)
        self._is_redacted |= is_redacted(bundle)
        self._truncated |= truncated_domains(bundle, entries)

    def timelines(
        self, patient_id: str | None = None, complete: bool | Collection[str] = False
    ) -> list[Timeline]:
        """Every patient's timeline, or only that of `patient_id`. `complete` is as for `read_chart`."""
        self.settle()
        patients, merges = self._patients()
        subjects = self.facts.subjects
        strangers = subjects.keys() - {key for _, keys in patients for key in keys} - {""}
        # A record that names nobody is the patient's only where the chart knows of nobody else.
        is_alone = len(patients) == 1 and not strangers
        timelines = []
        for patient, keys in patients:
            if patient_id is not None and patient_id not in keys:
                continue
            timeline = self._timeline(patient, [*keys, ""] if is_alone else keys, complete)
            if not is_alone and "" in subjects:
                fail_unattributed(timeline, subjects[""])
            if strangers:
                timeline.warnings.append("Records that refer to another patient were left out.")
            if isinstance(complete, Collection):
                # A search for one patient that finds another has not searched this one's chart.
                others = subjects.keys() - {*keys, ""}
                for name in sorted({name for key in others for name in subjects[key].types}):
                    domain = DOMAINS.get(name, "condition")  # an Encounter's reason may be a complaint
                    timeline.fail(domain, f"The {name} search gave another patient's records.")
            if self._is_redacted:
                timeline.fail("condition", "A Bundle is labelled as one from which records were withheld.")
            if keys[0] in merges.replaced:
                for domain in LISTS:
                    timeline.fail(domain, REPLACED)
            timelines.append(timeline)
        return timelines

    def _timeline(self, patient: fhir.Patient, keys: list[str], complete: bool | Collection[str]) -> Timeline:
        keeps_codes = self.facts.keeps_codes
        own = [self.facts.subjects[key] for key in keys if key in self.facts.subjects]
        present = {name for facts in own for name in facts.types}
        listed: Collection[str] = present
        if isinstance(complete, Collection):
            listed = complete
        elif complete:
            listed = DOMAINS
        timeline = build_timeline(
            patient,
            keys[0],
            own,
            self.facts.drugs.get,
            listed,
            keeps_codes=keeps_codes,
            index_date=self.facts.index_date,
        )
        for domain, names in lists_needed(keeps_codes).items():
            if isinstance(complete, Collection):
                is_short = set(names).isdisjoint(complete)
            else:
                is_short = domain in self._truncated or (self._has_failure and present.isdisjoint(names))
            if is_short:
                # A failure of unknown type leaves several domains in doubt, and is still one failure.
                is_named = isinstance(complete, Collection) or (
                    domain in self._truncated and not self._truncated.issuperset(LISTS)
                )
                search = f"The {names[0]} search" if is_named else "A search"
                timeline.fail(domain, f"{search} failed, stopped short or was not made.")
        return timeline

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


def entries_of(bundle: fhir.Bundle, within: str) -> Entries:
    """Each entry of a Bundle that holds a resource, parsed. `within` is the Bundle's own place, if any."""
    entries: Entries = []
    for number, entry in enumerate(bundle.entry or (), 1):
        if len(entry.resource) > len("null"):
            place = f"entry {number} of {within}" if within else f"entry {number}"
            try:
                entries.append((entry, fhir.parse(entry.resource), place))
            except fhir.NOT_FHIR as error:
                raise DataError(
                    f"The resource in {place} is not a whole JSON object in UTF-8. Check it against FHIR R4."
                ) from error
    return entries


def truncated_domains(bundle: fhir.Bundle, entries: Entries) -> set[Domain]:
    """The domains in which a Bundle shows, by a link, its total or an outcome, that records are missing."""
    outcomes = [resource for _, resource, _ in entries if isinstance(resource, fhir.OperationOutcome)]
    is_short = any(link.relation == "next" for link in bundle.link or ()) or is_failure(
        issue for outcome in outcomes for issue in outcome.issue or ()
    )
    total = (bundle.total or 0) if bundle.type == "searchset" else 0
    if not (is_short or total):
        return set()
    matches = _matches(entries)
    if not is_short and len(matches) >= total:
        return set()
    # The rest of a search for one type is of that type. The rest of any other could be anything.
    types = {name for name, _ in matches} - {"Medication"}
    is_of_one_type = len(types) == 1 and types.isdisjoint(("Patient", "Bundle"))
    return {DOMAINS[name] for name in DOMAINS if name in types or not is_of_one_type}


def _matches(entries: Entries) -> set[tuple[str | None, str]]:
    """The type and id of each distinct resource that a search found, without those that it only included."""
    marked, unmarked = set(), set()
    for entry, resource, place in entries:
        mode = entry.search.mode if entry.search else None
        if mode != "include" and not isinstance(resource, fhir.OperationOutcome):
            match = (fhir.type_of(resource), str(resource.id or entry.full_url or place))
            if mode == "match":
                marked.add(match)
            else:
                unmarked.add(match)
    # Some servers mark nothing. Beside one kind of record and no Patient, all else was included.
    types = {name for name, _ in marked | unmarked}
    if len(types & DOMAINS.keys()) == 1 and "Patient" not in types:
        unmarked = {match for match in unmarked if match[0] in DOMAINS}
    return marked | unmarked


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
