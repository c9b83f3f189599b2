"""Reduces a block of a Bulk FHIR export to the little that is kept of it. This is what workers run."""

import io
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.bundle_files import check_size
from dementia_risk.records.fhir.chart import entries_of, truncated_domains
from dementia_risk.records.fhir.export_blocks import Block
from dementia_risk.records.fhir.facts import FactReader
from dementia_risk.records.fhir.versions import Copy, Repeats, identity
from dementia_risk.records.fhir.withholding import is_failure, is_redacted, withholds
from dementia_risk.records.terminology.code_sets import count_unmapped
from dementia_risk.records.timeline import Domain

_OTHERS = (fhir.Unread, fhir.Bundle, fhir.OperationOutcome)

pack = msgspec.msgpack.Encoder().encode


@dataclass
class Overview:
    """What some lines say of the export as a whole."""

    counts: Counter[str | None] = field(default_factory=Counter)
    # The resource types that are taken as complete.
    listed: set[str] = field(default_factory=set)
    unmapped: Counter[str] = field(default_factory=Counter)
    repeats: Repeats = field(default_factory=Repeats)
    deleted: set[str] = field(default_factory=set)
    failures: int = 0
    is_withheld: bool = False
    # By patient, or under "" if it could be anyone's: what is missing from Bundles that stop short.
    truncated: dict[str, set[Domain]] = field(default_factory=lambda: defaultdict(set))

    def absorb(self, following: "Overview") -> None:
        """Add what the next lines say."""
        self.counts.update(following.counts)
        self.listed |= following.listed
        for code, records in following.unmapped.items():
            count_unmapped(self.unmapped, code, records)
        self.repeats.absorb(following.repeats)
        self.deleted |= following.deleted
        self.failures += following.failures
        self.is_withheld |= following.is_withheld
        for patient_id, domains in following.truncated.items():
            self.truncated[patient_id] |= domains


@dataclass
class Piece:
    """What is kept of some lines of the file at `position`."""

    position: int
    overview: Overview = field(default_factory=Overview)
    patients: list[tuple[fhir.Patient, str | None]] = field(default_factory=list)
    malformed_patients: list[str] = field(default_factory=list)
    # By key: the position with a subject's Facts, the position with a Drug, and a Copy of a resource.
    subjects: list[tuple[str, bytes]] = field(default_factory=list)
    drugs: list[tuple[str, bytes]] = field(default_factory=list)
    held_back: list[tuple[str, bytes]] = field(default_factory=list)


class PieceReader:
    """Reads each block by itself. `repeated` are the hashes of the resources with several versions."""

    def __init__(self, facts: FactReader, repeated: set[int]) -> None:
        self._facts = facts
        self._repeated = repeated

    def read(self, block: Block) -> Piece:
        """Raises DataError for a line that is no JSON object."""
        piece = Piece(block.position)
        name, parse, add = block.file.name, fhir.parse, self._add
        types: list[str | None] = []
        for number, line in enumerate(io.BytesIO(block.content()), block.first_line):
            if line.isspace():
                continue
            try:
                resource = parse(fhir.as_json(line) if number == 1 else line)
                add(piece, resource, None, f"{name}, line {number}")
            except fhir.NOT_FHIR as error:
                check_size(line, block.file)
                raise DataError(
                    f"{name}, line {number} is not a whole JSON object in UTF-8, so there is "
                    "no telling whose record is lost. Download the file again."
                ) from error
            types.append(fhir.type_of(resource))
        piece.overview.counts.update(types)
        return self._finish(piece)

    def read_latest(self, copies: Iterable[Copy], position: int) -> Piece:
        """The same for resources that were held back, and have been found to be the latest versions."""
        for copy in copies:
            self._facts.add(*copy)
        return self._finish(Piece(position))

    def _add(self, piece: Piece, resource: fhir.Resource | fhir.Unread, url: str | None, place: str) -> None:
        """Take in a resource, or hold it back until all of its versions are known."""
        if isinstance(resource, _OTHERS):
            self._add_other(piece, resource, place)
        elif not self._repeated:
            piece.overview.repeats.note(resource, url)
            self._facts.add(resource, url, place)
        elif (name := identity(resource, url)) and hash(name) in self._repeated:
            piece.held_back.append((name, pickle.dumps((resource, url, place))))
        else:
            self._facts.add(resource, url, place)

    def _add_other(
        self, piece: Piece, resource: fhir.Unread | fhir.Bundle | fhir.OperationOutcome, place: str
    ) -> None:
        overview = piece.overview
        if isinstance(resource, fhir.OperationOutcome):
            if is_failure(resource.issue or ()):
                overview.failures += 1
            overview.is_withheld |= any(map(withholds, resource.issue or ()))
        elif isinstance(resource, fhir.Bundle):
            for entry in resource.entry or ():
                if entry.request and entry.request.method == "DELETE":
                    overview.deleted.add("/".join((entry.request.url or "").split("/")[-2:]))
            overview.is_withheld |= is_redacted(resource)
            entries = entries_of(resource, place)
            for entry, held, within in entries:
                self._add(piece, held, entry.full_url, within)
            if domains := truncated_domains(resource, entries):
                ids = [held.id for _, held, _ in entries if isinstance(held, fhir.Patient)]
                overview.truncated[str(ids[0] or "") if len(ids) == 1 else ""] |= domains
        elif resource.resource_type == "Patient":
            piece.malformed_patients.append(str(resource.id))
        else:
            self._facts.add(resource, None, place)

    def _finish(self, piece: Piece) -> Piece:
        """Move all that the reader of facts holds into the piece."""
        facts = self._facts
        piece.patients = facts.patients
        piece.subjects = [(key, pack((piece.position, own))) for key, own in facts.subjects.items()]
        piece.drugs = [(key, pack((piece.position, drug))) for key, drug in facts.drugs.items()]
        for own in facts.subjects.values():
            piece.overview.listed.update(own.types, *(day.types for day in own.later.values()))
        piece.overview.unmapped.update(facts.unmapped)
        facts.unmapped.clear()
        facts.clear()
        return piece
