"""Timelines from a Bulk FHIR export, whose resources are grouped by patient on disk."""

import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.export_blocks import blocks_of, read_blocks
from dementia_risk.records.fhir.export_pieces import Overview, Piece, PieceReader, pack
from dementia_risk.records.fhir.facts import DOMAINS, FactReader
from dementia_risk.records.fhir.manifests import missing_types, narrowed_in_log
from dementia_risk.records.fhir.merges import REPLACED, Merges
from dementia_risk.records.fhir.resources import identifier_keys, keys_of
from dementia_risk.records.fhir.subject_facts import Drug, Facts
from dementia_risk.records.fhir.timelines import build_timeline, fail_unattributed
from dementia_risk.records.fhir.versions import latest
from dementia_risk.records.spool import Spool, spools
from dementia_risk.records.timeline import Timeline

_RESOURCES_IN_MEMORY = 100_000
_SPOOLS = ("versions", "patients", "subjects", "drugs", "owners")
_WITHHELD = "The export says that records were withheld. They could be anyone's."

_unpack_facts = msgspec.msgpack.Decoder(tuple[int, Facts]).decode
_unpack_drug = msgspec.msgpack.Decoder(tuple[int, Drug]).decode
_unpack_patient = msgspec.msgpack.Decoder(tuple[fhir.Patient | None, list[str]]).decode


class BulkExport:
    """Files may hold any types in any order. A type is complete if the export has a file of it."""

    description = "a Bulk FHIR export"

    def __init__(self, files: Sequence[Path], manifest: Path | None = None, complete: bool = False) -> None:
        self._complete = complete
        self._files = files
        self._manifest = manifest
        self._facts = FactReader()
        self.unmapped: Counter[str] = Counter()
        self.notes: list[str] = []
        self._overview = Overview()
        self._merges = Merges()

    def timelines(self, keep_codes: bool, index_date: date | None = None) -> Iterator[Timeline]:
        """Each patient's timeline, in the order of the Patient resources."""
        self._facts.keeps_codes = keep_codes
        self._facts.index_date = index_date.isoformat() if index_date else None
        with spools(*_SPOOLS) as on_disk:
            self._read_all(set(), *on_disk)
            repeated = self._overview.repeats.hashes()
            if not repeated:
                yield from self._join(*on_disk[1:])
                return
        # Few exports hold two versions of a resource, so only those pay for a second reading.
        with spools(*_SPOOLS) as on_disk:
            self._read_all(repeated, *on_disk)
            yield from self._join(*on_disk[1:])

    def _read_all(self, repeated: set[int], versions: Spool, *on_disk: Spool) -> None:
        """Read afresh. `repeated` are the hashes of the resources that have several versions."""
        self.unmapped.clear()
        self._overview, self._merges = Overview(unmapped=self.unmapped), Merges()
        reader = PieceReader(self._facts, repeated)
        empty = set(range(len(self._files)))
        pieces = read_blocks(reader.read, blocks_of(self._files))
        for position, of_one_file in groupby(pieces, key=lambda piece: piece.position):
            malformed: list[str] = []
            for piece in of_one_file:
                if piece.overview.counts:
                    empty.discard(position)
                malformed += piece.malformed_patients
                versions.add(piece.held_back)
                self._keep(piece, *on_disk)
            # Their rows follow those of the file's other patients, wherever its blocks happen to end.
            on_disk[0].add((key, pack((None, [key]))) for key in malformed)
        for position in empty:
            # An empty file says, by its name, that nobody has a resource of that type.
            self._overview.listed.update(DOMAINS.keys() & re.findall("[A-Za-z]+", self._files[position].name))
        versions.seal()
        names = versions.distinct_keys()
        while some := list(islice(names, _RESOURCES_IN_MEMORY)):
            copies = (copy for name in some for copy in latest(list(map(pickle.loads, versions.get(name)))))
            self._keep(reader.read_latest(copies, len(self._files)), *on_disk)
        for spool in on_disk:
            spool.seal()

    def _keep(self, piece: Piece, patients: Spool, subjects: Spool, drugs: Spool, owners: Spool) -> None:
        self._overview.absorb(piece.overview)
        for patient, url in piece.patients:
            keys = keys_of(patient, url) or ["(no id)"]
            self._merges.add(patient, keys)
            patient = msgspec.structs.replace(patient, meta=None, modifier_extension=None)
            if isinstance(patient.id, int):  # MessagePack holds no number past 64 bits
                patient = msgspec.structs.replace(patient, id=keys[0])
            patients.add([(keys[0], pack((patient if patient.id or url else None, keys)))])
            owners.add((key, keys[0].encode()) for key in identifier_keys(patient))
        subjects.add(piece.subjects)
        drugs.add(piece.drugs)

    def _join(self, patients: Spool, subjects: Spool, drugs: Spool, owners: Spool) -> Iterator[Timeline]:
        @lru_cache(maxsize=100_000)
        def drug_of(key: str) -> Drug | None:
            return _drug_among(drugs.get(key))

        overview = self._overview
        if not patients.count():
            raise DataError("The export has no Patient resources. Put all of its files in one folder.")
        short = missing_types(self._manifest, overview.counts, overview.listed) if self._manifest else {}
        for file in self._files:
            if file.name.lower() in ("log.ndjson", "log.ndjson.gz"):
                short |= narrowed_in_log(file)
        if overview.is_withheld:
            short |= dict.fromkeys(DOMAINS, _WITHHELD)
        unattributed = _facts_by_file(subjects.get(""))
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
            if reference in overview.deleted:
                continue
            own = [facts for found in stored for facts in _facts_by_file(found)]
            timeline = build_timeline(
                patient,
                patient_id,
                own,
                drug_of,
                DOMAINS if self._complete else overview.listed,
                overview.deleted,
                keeps_codes=self._facts.keeps_codes,
                index_date=self._facts.index_date,
            )
            for facts in unattributed:
                fail_unattributed(timeline, facts)
            for name, reason in short.items():
                timeline.fail(DOMAINS[name], reason)
            for domain in {*overview.truncated.get("", ()), *overview.truncated.get(patient_id, ())}:
                timeline.fail(domain, "A Bundle in the export failed or stopped short.")
            if overview.failures:
                timeline.warnings.append("The export reported errors, so records may be missing.")
            yield timeline
        if unclaimed:
            self.notes.append(f"Subjects with records but no usable Patient were left out: {unclaimed}.")
        if overview.failures:
            self.notes.append(f"The export holds OperationOutcomes that report errors: {overview.failures}.")


def _facts_by_file(stored: Iterable[bytes]) -> list[Facts]:
    """A subject's facts in each file, the same wherever its blocks happen to end."""
    by_file: dict[int, Facts] = {}
    for position, facts in map(_unpack_facts, stored):
        if position in by_file:
            by_file[position].absorb(facts)
        else:
            by_file[position] = facts
    return list(by_file.values())


def _drug_among(stored: Iterable[bytes]) -> Drug | None:
    """Of the Medications with one key, the last in the first file that has any."""
    return next(iter(dict(map(_unpack_drug, stored)).values()), None)
