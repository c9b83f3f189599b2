"""Timelines from FHIR on disk: Bundles, one file at a time, or a Bulk FHIR export, joined by reference."""

import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.chart import (
    ChartReader,
    build_timeline,
    entries_of,
    fail_unattributed,
    identifier_keys,
    truncated_domains,
)
from dementia_risk.records.fhir.facts import DOMAINS, Drug, FactReader, Facts, keys_of
from dementia_risk.records.fhir.merges import REPLACED, Merges
from dementia_risk.records.spool import Shelf, spool
from dementia_risk.records.tables.opening import worded_errors
from dementia_risk.records.tables.source import Source
from dementia_risk.records.timeline import Domain, Timeline

# Several times the largest real charts.
MOST_DOCUMENT_BYTES = 512 * 2**20
_RESOURCES_IN_MEMORY = 100_000
_OTHERS = (fhir.Unread, fhir.Bundle, fhir.OperationOutcome)

_pack = msgspec.msgpack.Encoder().encode
_unpack_facts = msgspec.msgpack.Decoder(Facts).decode
_unpack_drug = msgspec.msgpack.Decoder(Drug).decode
_unpack_patient = msgspec.msgpack.Decoder(tuple[fhir.Patient | None, list[str]]).decode


@contextmanager
def opened(file: Path) -> Iterator[IO[bytes]]:
    source = Source(file)
    with worded_errors(source), source.open() as stream:
        yield stream


def _within_limit(text: bytes, file: Path) -> bytes:
    if len(text) >= MOST_DOCUMENT_BYTES:
        raise DataError(f"{file.name} holds over {MOST_DOCUMENT_BYTES // 2**20} MB of JSON in one piece.")
    return text


class BundleFiles:
    """Each file stands alone, as if it were posted. One that cannot be read gives a row that says why."""

    description = "FHIR Bundles"

    def __init__(self, files: Sequence[Path], complete: bool = False) -> None:
        self._files = files
        self._complete = complete
        self._facts = FactReader()
        self.unmapped = self._facts.unmapped
        self.notes: list[str] = []

    def timelines(self, keep_codes: bool) -> Iterator[Timeline]:
        self._facts.keeps_codes = keep_codes
        passed_over = 0
        merges = Merges()
        # No row can be given until it is known that no later file holds more of the same patient.
        with spool("rows", "files") as (rows, files):
            for position, file in enumerate(self._files):
                try:
                    timelines = self._read(file)
                except DataError as error:
                    timelines = [Timeline(id=file.name, reference=file.name, error=str(error))]
                passed_over += not timelines
                rows.add([(str(position), pickle.dumps(timelines))])
                about = set(self._facts.subjects)
                for patient, url in self._facts.patients:
                    merges.add(patient, keys := keys_of(patient, url))
                    about.update(merges.with_former(keys))
                files.add((key, b"%d" % position) for key in about)
            rows.seal()
            files.seal()
            for key in rows.distinct_keys():
                for timeline in pickle.loads(rows.get(key)[0]):
                    holders = {at for each in merges.with_former([timeline.id]) for at in files.get(each)}
                    if other := min(holders - {key.encode()}, default=None):
                        timeline.error = (
                            f"{self._files[int(other)].name} also holds records of this patient id. "
                            "Put each chart in one Bundle, and give each patient their own id."
                        )
                    yield timeline
        if passed_over:
            self.notes.append(
                f"Files with no patient and no clinical record were passed over: {passed_over}."
            )

    def _read(self, file: Path) -> list[Timeline]:
        self._facts.clear()
        if ".xml" in file.name.lower()[-len(".xml.gz") :]:
            raise DataError("FHIR XML cannot be read. Export the Bundle as JSON.")
        reader = ChartReader(self._facts)
        with opened(file) as stream:
            reader.read(_within_limit(b"".join(_blocks(stream)), file))
        if self._facts.subjects and not self._facts.patients:
            raise DataError("The file has clinical records but no Patient. Put each chart in one Bundle.")
        return reader.timelines(complete=self._complete)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while stream.tell() < MOST_DOCUMENT_BYTES and (block := stream.read(2**20)):
        yield block


class _Output(msgspec.Struct):
    type: str = ""
    count: int | None = None


class _Manifest(msgspec.Struct):
    output: list[_Output] = []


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
        self._counts: Counter[str | None] = Counter()
        self._listed: set[str] = set()
        self._deleted: set[str] = set()
        self._malformed_patients: list[str] = []
        self._failures = 0
        self._merges = Merges()
        # By patient, or under "" if it could be anyone's: what is missing from Bundles that stop short.
        self._truncated: dict[str, set[Domain]] = defaultdict(set)

    def timelines(self, keep_codes: bool) -> Iterator[Timeline]:
        self._facts.keeps_codes = keep_codes
        with spool("patients", "subjects", "drugs", "owners") as shelves:
            for file in self._files:
                for _ in self._read(file):
                    self._shelve(*shelves)
            self._shelve(*shelves)
            for shelf in shelves:
                shelf.seal()
            yield from self._join(*shelves)

    def _read(self, file: Path) -> Iterator[None]:
        """Pauses whenever memory holds enough."""
        add, counts = self._facts.add, self._counts
        before = counts.total()
        with opened(file) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MOST_DOCUMENT_BYTES), b""), 1):
                if line.isspace():
                    continue
                try:
                    resource = fhir.parse(fhir.as_json(line) if number == 1 else line)
                    if isinstance(resource, _OTHERS):
                        self._add_other(resource)
                    else:
                        add(resource)
                except fhir.NOT_FHIR as error:
                    _within_limit(line, file)
                    raise DataError(
                        f"{file.name}, line {number} is not a whole JSON object in UTF-8, so there is "
                        "no telling whose record is lost. Download the file again."
                    ) from error
                counts[fhir.type_of(resource)] += 1
                if number % _RESOURCES_IN_MEMORY == 0:
                    yield
        if counts.total() == before:
            self._listed.update(DOMAINS.keys() & re.findall("[A-Za-z]+", file.name))
        yield

    def _add_other(self, resource: fhir.Unread | fhir.Bundle | fhir.OperationOutcome) -> None:
        if isinstance(resource, fhir.OperationOutcome):
            self._failures += fhir.is_failure(resource.issue or ())
        elif isinstance(resource, fhir.Bundle):
            for entry in resource.entry or ():
                if entry.request and entry.request.method == "DELETE":
                    self._deleted.add("/".join((entry.request.url or "").split("/")[-2:]))
            entries = entries_of(resource)
            for entry, held in entries:
                if isinstance(held, _OTHERS):
                    self._add_other(held)
                else:
                    self._facts.add(held, entry.full_url)
            if domains := truncated_domains(resource, entries):
                ids = [held.id for _, held in entries if isinstance(held, fhir.Patient)]
                self._truncated[str(ids[0] or "") if len(ids) == 1 else ""] |= domains
        elif resource.resource_type == "Patient":
            self._malformed_patients.append(str(resource.id))
        else:
            self._facts.add(resource)

    def _shelve(self, patients: Shelf, subjects: Shelf, drugs: Shelf, owners: Shelf) -> None:
        facts = self._facts
        for patient, url in facts.patients:
            keys = keys_of(patient, url) or ["(no id)"]
            self._merges.add(patient, keys)
            if isinstance(patient.id, int):  # MessagePack holds no number past 64 bits
                patient = msgspec.structs.replace(patient, id=keys[0])
            patients.add([(keys[0], _pack((patient if patient.id or url else None, keys)))])
            owners.add((key, keys[0].encode()) for key in identifier_keys(patient))
        patients.add((key, _pack((None, [key]))) for key in self._malformed_patients)
        self._malformed_patients.clear()
        subjects.add((key, _pack(own)) for key, own in facts.subjects.items())
        drugs.add((key, _pack(drug)) for key, drug in facts.drugs.items())
        self._listed.update(*(own.types for own in facts.subjects.values()))
        facts.clear()

    def _join(self, patients: Shelf, subjects: Shelf, drugs: Shelf, owners: Shelf) -> Iterator[Timeline]:
        @lru_cache(maxsize=100_000)
        def drug_of(key: str) -> Drug | None:
            return next(map(_unpack_drug, drugs.get(key)), None)

        if not patients.count():
            raise DataError("The export has no Patient resources. Put all of its files in one folder.")
        short = self._short_types()
        unattributed = list(map(_unpack_facts, subjects.get("")))
        unclaimed = subjects.count() - bool(unattributed)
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
            shelved = list(map(subjects.get, self._merges.with_former(keys)))
            for key in set(identifier_keys(patient)):
                if (found := subjects.get(key)) and len(set(owners.get(key))) == 1:
                    shelved.append(found)
            unclaimed -= sum(map(bool, shelved))
            if reference in self._deleted:
                continue
            own = [_unpack_facts(packed) for found in shelved for packed in found]
            timeline = build_timeline(
                patient,
                patient_id,
                own,
                drug_of,
                DOMAINS if self._complete else self._listed,
                self._deleted,
                keeps_codes=self._facts.keeps_codes,
            )
            for facts in unattributed:
                fail_unattributed(timeline, facts)
            for name in short:
                timeline.fail(DOMAINS[name], f"The export lacks {name} resources that its manifest lists.")
            for domain in {*self._truncated.get("", ()), *self._truncated.get(patient_id, ())}:
                timeline.fail(domain, "A Bundle in the export failed or stopped short.")
            if self._failures:
                timeline.warnings.append("The export reported errors, so records may be missing.")
            yield timeline
        if unclaimed:
            self.notes.append(f"Subjects with records but no usable Patient were left out: {unclaimed}.")
        if self._failures:
            self.notes.append(f"The export holds OperationOutcomes that report errors: {self._failures}.")

    def _short_types(self) -> list[str]:
        if self._manifest is None:
            return []
        with opened(self._manifest) as stream:
            try:
                outputs = msgspec.json.decode(fhir.as_json(stream.read()), type=_Manifest).output
            except fhir.NOT_FHIR as error:
                raise DataError(f"{self._manifest} is not an export's manifest. Restore it.") from error
        promised: Counter[str] = Counter()
        for output in outputs:
            promised[output.type] += (
                int(output.type not in self._listed) if output.count is None else output.count
            )
        return [name for name in DOMAINS if self._counts[name] < promised[name]]
