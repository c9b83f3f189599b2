"""Timelines from a Bulk FHIR export, whose resources are grouped by patient on disk."""

import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.bundle_files import MOST_DOCUMENT_BYTES, check_size
from dementia_risk.records.fhir.chart import entries_of, truncated_domains
from dementia_risk.records.fhir.facts import DOMAINS, Drug, FactReader, Facts
from dementia_risk.records.fhir.manifests import missing_types, narrowed_in_log
from dementia_risk.records.fhir.merges import REPLACED, Merges
from dementia_risk.records.fhir.resources import identifier_keys, keys_of
from dementia_risk.records.fhir.timelines import build_timeline, fail_unattributed
from dementia_risk.records.fhir.versions import Copy, Repeats, identity, latest
from dementia_risk.records.fhir.withholding import is_failure, is_redacted, withholds
from dementia_risk.records.spool import Spool, spools
from dementia_risk.records.tables.opening import opened
from dementia_risk.records.timeline import Domain, Timeline

_RESOURCES_IN_MEMORY = 100_000
_SPOOLS = ("versions", "patients", "subjects", "drugs", "owners")
_WITHHELD = "The export says that records were withheld. They could be anyone's."
_OTHERS = (fhir.Unread, fhir.Bundle, fhir.OperationOutcome)

_pack = msgspec.msgpack.Encoder().encode
_unpack_facts = msgspec.msgpack.Decoder(Facts).decode
_unpack_drug = msgspec.msgpack.Decoder(Drug).decode
_unpack_patient = msgspec.msgpack.Decoder(tuple[fhir.Patient | None, list[str]]).decode


class BulkExport:
    """Files may hold any types in any order. A type is complete if the export has a file of it."""

    description = "a Bulk FHIR export"

    def __init__(self, files: Sequence[Path], manifest: Path | None = None, complete: bool = False) -> None:
        self._complete = complete
        self._files = files
        self._manifest = manifest
        self._facts = FactReader()
        self.unmapped = self._facts.unmapped
        self.notes: list[str] = []
        self._begin(set())

    def _begin(self, repeated: set[int]) -> None:
        """Start reading afresh. `repeated` are the hashes of the resources that have several versions."""
        self._repeated = repeated
        self._repeats = Repeats()
        self._held_back: list[tuple[str, bytes]] = []
        self._counts: Counter[str | None] = Counter()
        self._listed: set[str] = set()
        self._deleted: set[str] = set()
        self._malformed_patients: list[str] = []
        self._failures = 0
        self._is_withheld = False
        self._merges = Merges()
        # By patient, or under "" if it could be anyone's: what is missing from Bundles that stop short.
        self._truncated: dict[str, set[Domain]] = defaultdict(set)

    def timelines(self, keep_codes: bool, index_date: date | None = None) -> Iterator[Timeline]:
        """Each patient's timeline, in the order of the Patient resources."""
        self._facts.keeps_codes = keep_codes
        self._facts.index_date = index_date.isoformat() if index_date else None
        self._begin(set())
        with spools(*_SPOOLS) as on_disk:
            self._read_all(*on_disk)
            repeated = self._repeats.hashes()
            if not repeated:
                yield from self._join(*on_disk[1:])
                return
        # Few exports hold two versions of a resource, so only those pay for a second reading.
        self._begin(repeated)
        self.unmapped.clear()
        with spools(*_SPOOLS) as on_disk:
            self._read_all(*on_disk)
            yield from self._join(*on_disk[1:])

    def _read_all(self, versions: Spool, *on_disk: Spool) -> None:
        for file in self._files:
            for _ in self._read(file):
                self._move_to_disk(*on_disk)
                versions.add(self._held_back)
                self._held_back.clear()
        versions.seal()
        for number, name in enumerate(versions.distinct_keys(), 1):
            copies: list[Copy] = list(map(pickle.loads, versions.get(name)))
            for copy in latest(copies):
                self._facts.add(*copy)
            if number % _RESOURCES_IN_MEMORY == 0:
                self._move_to_disk(*on_disk)
        self._move_to_disk(*on_disk)
        for spool in on_disk:
            spool.seal()

    def _add(self, resource: fhir.Resource | fhir.Unread, url: str | None, place: str) -> None:
        """Take in a resource, or hold it back until all of its versions are known."""
        if not self._repeated:
            self._repeats.note(resource, url)
        elif (name := identity(resource, url)) and hash(name) in self._repeated:
            self._held_back.append((name, pickle.dumps((resource, url, place))))
            return
        self._facts.add(resource, url, place)

    def _read(self, file: Path) -> Iterator[None]:
        """Read one file, yielding whenever what has been read should be moved to disk."""
        add, counts, name = self._add, self._counts, file.name
        before = counts.total()
        with opened(file) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MOST_DOCUMENT_BYTES), b""), 1):
                if line.isspace():
                    continue
                try:
                    resource = fhir.parse(fhir.as_json(line) if number == 1 else line)
                    place = f"{name}, line {number}"
                    if isinstance(resource, _OTHERS):
                        self._add_other(resource, place)
                    else:
                        add(resource, None, place)
                except fhir.NOT_FHIR as error:
                    check_size(line, file)
                    raise DataError(
                        f"{file.name}, line {number} is not a whole JSON object in UTF-8, so there is "
                        "no telling whose record is lost. Download the file again."
                    ) from error
                counts[fhir.type_of(resource)] += 1
                if number % _RESOURCES_IN_MEMORY == 0:
                    yield
        if counts.total() == before:
            # An empty file says, by its name, that nobody has a resource of that type.
            self._listed.update(DOMAINS.keys() & re.findall("[A-Za-z]+", file.name))
        yield

    def _add_other(self, resource: fhir.Unread | fhir.Bundle | fhir.OperationOutcome, place: str) -> None:
        if isinstance(resource, fhir.OperationOutcome):
            if is_failure(resource.issue or ()):
                self._failures += 1
            self._is_withheld |= any(map(withholds, resource.issue or ()))
        elif isinstance(resource, fhir.Bundle):
            for entry in resource.entry or ():
                if entry.request and entry.request.method == "DELETE":
                    self._deleted.add("/".join((entry.request.url or "").split("/")[-2:]))
            self._is_withheld |= is_redacted(resource)
            entries = entries_of(resource, place)
            for entry, held, within in entries:
                if isinstance(held, _OTHERS):
                    self._add_other(held, within)
                else:
                    self._add(held, entry.full_url, within)
            if domains := truncated_domains(resource, entries):
                ids = [held.id for _, held, _ in entries if isinstance(held, fhir.Patient)]
                self._truncated[str(ids[0] or "") if len(ids) == 1 else ""] |= domains
        elif resource.resource_type == "Patient":
            self._malformed_patients.append(str(resource.id))
        else:
            self._facts.add(resource, None, place)

    def _move_to_disk(self, patients: Spool, subjects: Spool, drugs: Spool, owners: Spool) -> None:
        facts = self._facts
        for patient, url in facts.patients:
            keys = keys_of(patient, url) or ["(no id)"]
            self._merges.add(patient, keys)
            patient = msgspec.structs.replace(patient, meta=None, modifier_extension=None)
            if isinstance(patient.id, int):  # MessagePack holds no number past 64 bits
                patient = msgspec.structs.replace(patient, id=keys[0])
            patients.add([(keys[0], _pack((patient if patient.id or url else None, keys)))])
            owners.add((key, keys[0].encode()) for key in identifier_keys(patient))
        patients.add((key, _pack((None, [key]))) for key in self._malformed_patients)
        self._malformed_patients.clear()
        subjects.add((key, _pack(own)) for key, own in facts.subjects.items())
        drugs.add((key, _pack(drug)) for key, drug in facts.drugs.items())
        self._listed.update(*(own.types for own in facts.subjects.values()))
        self._listed.update(*(day.types for own in facts.subjects.values() for day in own.later.values()))
        facts.clear()

    def _join(self, patients: Spool, subjects: Spool, drugs: Spool, owners: Spool) -> Iterator[Timeline]:
        @lru_cache(maxsize=100_000)
        def drug_of(key: str) -> Drug | None:
            return next(map(_unpack_drug, drugs.get(key)), None)

        if not patients.count():
            raise DataError("The export has no Patient resources. Put all of its files in one folder.")
        short = missing_types(self._manifest, self._counts, self._listed) if self._manifest else {}
        for file in self._files:
            if file.name.lower() in ("log.ndjson", "log.ndjson.gz"):
                short |= narrowed_in_log(file)
        if self._is_withheld:
            short |= dict.fromkeys(DOMAINS, _WITHHELD)
        unattributed = list(map(_unpack_facts, subjects.get("")))
        unclaimed = subjects.count() - (1 if unattributed else 0)
        for patient_id in patients.distinct_keys():
            reference = f"Patient/{patient_id}"
            versions = set(patients.get(patient_id))
            patient, keys = _unpack_patient(versions.pop())
            if patient is None or versions:
                error = "The Patient resource is malformed, or the export holds differing copies of it."
                yield Timeline(id=patient_id, reference=reference, error=error)
                continue
            if not self._merges.replaced.isdisjoint(keys):
                yield Timeline(id=patient_id, reference=reference, error=REPLACED)
                continue
            stored = list(map(subjects.get, self._merges.with_former(keys)))
            for key in set(identifier_keys(patient)):
                if (found := subjects.get(key)) and len(set(owners.get(key))) == 1:
                    stored.append(found)
            unclaimed -= sum(1 for found in stored if found)
            if reference in self._deleted:
                continue
            own = [_unpack_facts(packed) for found in stored for packed in found]
            timeline = build_timeline(
                patient,
                patient_id,
                own,
                drug_of,
                DOMAINS if self._complete else self._listed,
                self._deleted,
                keeps_codes=self._facts.keeps_codes,
                index_date=self._facts.index_date,
            )
            for facts in unattributed:
                fail_unattributed(timeline, facts)
            for name, reason in short.items():
                timeline.fail(DOMAINS[name], reason)
            for domain in {*self._truncated.get("", ()), *self._truncated.get(patient_id, ())}:
                timeline.fail(domain, "A Bundle in the export failed or stopped short.")
            if self._failures:
                timeline.warnings.append("The export reported errors, so records may be missing.")
            yield timeline
        if unclaimed:
            self.notes.append(f"Subjects with records but no usable Patient were left out: {unclaimed}.")
        if self._failures:
            self.notes.append(f"The export holds OperationOutcomes that report errors: {self._failures}.")
