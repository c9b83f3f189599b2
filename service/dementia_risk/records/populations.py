"""Recognises a population's charts from a path or a URL, and gives them in batches."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from itertools import islice
from pathlib import Path, PurePath
from typing import Protocol

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.errors import DataError
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.fhir.bulk_export import BulkExport
from dementia_risk.records.fhir.bundle_files import BundleFiles
from dementia_risk.records.omop.database import open_database
from dementia_risk.records.omop.files import OmopFiles, open_zip, table_of
from dementia_risk.records.omop.tables import OmopSource
from dementia_risk.records.omop.timelines import OmopData
from dementia_risk.records.side_table import SideTable
from dementia_risk.records.tables.opening import opened
from dementia_risk.records.tables.source import DAMAGED_ZIP
from dementia_risk.records.timeline import Timeline

PATIENTS_PER_BATCH = 2_000
_URL = re.compile(r"([a-z][a-z0-9]+)(\+\w+)?://", re.IGNORECASE)


class Charts(Protocol):
    description: str
    unmapped: Counter[str]
    notes: list[str]

    def timelines(self, keep_codes: bool, index_date: date | None = None) -> Iterator[Timeline]: ...


class ChartPopulation:
    """`unmapped` and `notes` fill up as the batches are read."""

    def __init__(self, charts: Charts, as_of: AsOf) -> None:
        self._charts = charts
        self._as_of = as_of
        self.description = charts.description
        self.unmapped = charts.unmapped
        self.notes = charts.notes
        # Set this before reading, to add inputs by id.
        self.side_table: SideTable | None = None

    def batches(self, *, keep_codes: bool = False, index_date: date | None = None) -> Iterator[ChartBatch]:
        """The patients, some at a time. `keep_codes` keeps every record's codes, for sequence models.

        With an `index_date`, each timeline is the chart as it stood before that day, and has its `hindsight`.
        """
        timelines = self._charts.timelines(keep_codes, index_date)
        some = list(islice(timelines, PATIENTS_PER_BATCH))
        if not some:
            raise DataError(f"No patient was found in {self.description}. Check that the export finished.")
        while some:
            batch = ChartBatch(some, self._as_of, self.side_table)
            if self.side_table:
                self.side_table.meet(batch.ids)
            yield batch
            some = list(islice(timelines, PATIENTS_PER_BATCH))
        if self.side_table:
            self.notes += self.side_table.notes()


def open_population(
    source: str | os.PathLike[str], as_of: AsOf, *, complete: bool = False
) -> ChartPopulation | None:
    """None for a file that is not a chart, and so may be a table of inputs."""
    charts = _recognise(os.fspath(source), complete)
    if complete and not isinstance(charts, BundleFiles | BulkExport):
        raise DataError("Only FHIR can be declared complete. Leave out --complete.")
    return ChartPopulation(charts, as_of) if charts else None


def open_omop(source: str | os.PathLike[str]) -> AbstractContextManager[OmopSource]:
    """Opens OMOP tables from a folder, a zip or a database URL."""
    charts = _recognise(os.fspath(source))
    if not isinstance(charts, OmopData):
        raise DataError(
            f"{source} holds no OMOP tables. Give a folder or zip with person.csv, or a database URL."
        )
    return charts.open_source()


def _recognise(source: str, complete: bool = False) -> Charts | None:
    if url := _URL.match(source):
        if url[1].lower() not in ("postgresql", "postgres"):
            raise DataError(f"A {url[1]} URL cannot be read. Give a postgresql:// URL, a folder or a file.")
        return OmopData(lambda: open_database(source))
    path = Path(source)
    if path.is_dir():
        return _recognise_folder(path, complete)
    if not path.is_file():
        return None
    if path.suffix.lower() == ".zip" and _holds_omop(path):
        return OmopData(lambda: open_zip(path))
    if _ending(path) in ("json", "ndjson", "jsonl") and _is_fhir(path):
        return (
            BundleFiles([path], complete) if _ending(path) == "json" else BulkExport([path], None, complete)
        )
    return None


def _recognise_folder(folder: Path, complete: bool) -> Charts:
    files = sorted(
        file
        for file in folder.rglob("*")
        if not any(part.startswith(".") for part in file.relative_to(folder).parts) and not file.is_dir()
    )
    if "person" in map(table_of, files):
        return OmopData(lambda: nullcontext(OmopFiles(files)))
    lines = [file for file in files if _ending(file) in ("ndjson", "jsonl")]
    documents = [
        file for file in files if _ending(file) == "json" or (_ending(file) == "xml" and _holds_chart(file))
    ]
    if exported := next(filter(_is_fhir, lines), None):
        if chart := next(filter(_holds_chart, documents), None):
            raise DataError(
                f"{folder} holds both an export ({exported.name}) and Bundles ({chart.name}). "
                "Put each kind in a folder of its own."
            )
        manifest = next((file for file in documents if file.name.lower().startswith("manifest.")), None)
        export = BulkExport(lines, manifest, complete)
        if others := len(documents) - bool(manifest):
            export.notes.append(f"JSON files beside the export were not read: {others}.")
        return export
    if documents:
        return BundleFiles(documents, complete)
    archives = [file for file in files if file.suffix.lower() == ".zip" and _holds_omop(file)]
    if len(archives) == 1:
        return OmopData(lambda: open_zip(archives[0]))
    raise DataError(
        f"{folder} holds no FHIR Bundles (.json), Bulk FHIR export (.ndjson) or OMOP tables "
        "(such as person.csv). For a table of inputs, give the file itself."
    )


def _ending(file: Path) -> str:
    return file.name.lower().removesuffix(".gz").rpartition(".")[2]


def _is_fhir(file: Path) -> bool:
    return b'"resourceType"' in _start_of(file)


def _holds_chart(file: Path) -> bool:
    return bool(re.search(rb'("resourceType"\s*:\s*"|<(\w+:)?)(Bundle|Patient)\b', _start_of(file)))


def _start_of(file: Path) -> bytes:
    with opened(file) as stream:
        return stream.read(2**18)


def _holds_omop(archive: Path) -> bool:
    try:
        with zipfile.ZipFile(archive) as packed:
            return any(table_of(PurePath(name)) == "person" for name in packed.namelist())
    except (OSError, *DAMAGED_ZIP):
        return False
