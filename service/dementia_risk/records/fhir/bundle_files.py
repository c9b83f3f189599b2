"""Timelines from FHIR Bundles on disk, one file at a time."""

import pickle
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import IO

from dementia_risk.errors import DataError
from dementia_risk.records.fhir.chart import ChartReader
from dementia_risk.records.fhir.facts import FactReader
from dementia_risk.records.fhir.merges import Merges
from dementia_risk.records.fhir.resources import keys_of
from dementia_risk.records.spool import spools
from dementia_risk.records.tables.opening import opened
from dementia_risk.records.timeline import Timeline

# Several times the largest real charts.
MOST_DOCUMENT_BYTES = 512 * 2**20


def check_size(text: bytes, file: Path) -> None:
    """Refuse JSON that was cut off at the limit."""
    if len(text) >= MOST_DOCUMENT_BYTES:
        raise DataError(f"{file.name} holds over {MOST_DOCUMENT_BYTES // 2**20} MB of JSON in one piece.")


class BundleFiles:
    """Each file stands alone, as if it were posted. One that cannot be read gives a row that says why."""

    description = "FHIR Bundles"

    def __init__(self, files: Sequence[Path], complete: bool = False) -> None:
        self._files = files
        self._complete = complete
        self._facts = FactReader()
        self.unmapped = self._facts.unmapped
        self.notes: list[str] = []

    def timelines(self, keep_codes: bool, index_date: date | None = None) -> Iterator[Timeline]:
        """Each patient's timeline, in the order of the files."""
        self._facts.keeps_codes = keep_codes
        self._facts.index_date = index_date.isoformat() if index_date else None
        passed_over = 0
        merges = Merges()
        # No row can be given until it is known that no later file holds more of the same patient.
        with spools("rows", "files") as (rows, files):
            for position, file in enumerate(self._files):
                try:
                    timelines = self._read(file)
                except DataError as error:
                    timelines = [Timeline(id=file.name, reference=file.name, error=str(error))]
                if not timelines:
                    passed_over += 1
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
        if file.name.lower().endswith((".xml", ".xml.gz")):
            raise DataError("FHIR XML cannot be read. Export the Bundle as JSON.")
        reader = ChartReader(self._facts)
        with opened(file) as stream:
            text = b"".join(_blocks(stream))
        check_size(text, file)
        reader.read(text)
        reader.settle()
        if self._facts.subjects and not self._facts.patients:
            raise DataError("The file has clinical records but no Patient. Put each chart in one Bundle.")
        return reader.timelines(complete=self._complete)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while stream.tell() < MOST_DOCUMENT_BYTES and (block := stream.read(2**20)):
        yield block
