"""The OMOP CDM tables that charts are read from (5.2 to 5.4), under common column names and types."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from io import BytesIO
from typing import Protocol

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.model.cells import MISSING_WORDS
from dementia_risk.records.dates import PLACEHOLDERS
from dementia_risk.records.spool import spools


def _events(table: str, prefix: str, date: str, **more: str) -> dict[str, str]:
    columns = {"person": "person_id", "id": f"{table}_id", "concept": f"{prefix}_concept_id", "date": date}
    if not table.endswith("_era"):
        columns["source"] = f"{prefix}_source_value"
        columns["source_concept"] = f"{prefix}_source_concept_id"
        columns["visit"] = "visit_occurrence_id"
    return columns | more


_VALUES = {
    "value": "value_as_number",
    "value_concept": "value_as_concept_id",
    "value_source": "value_source_value",
    "unit_concept": "unit_concept_id",
    "unit_source": "unit_source_value",
}

# For each table, our name for a column and the CDM's.
FIELDS: dict[str, dict[str, str]] = {
    "person": {
        "person": "person_id",
        "sex_concept": "gender_concept_id",
        "year": "year_of_birth",
        "month": "month_of_birth",
        "day": "day_of_birth",
    },
    "death": {"person": "person_id", "date": "death_date"},
    "visit_occurrence": {
        "person": "person_id",
        "id": "visit_occurrence_id",
        "concept": "visit_concept_id",
        "source": "visit_source_value",
        "source_concept": "visit_source_concept_id",
        "date": "visit_start_date",
        "end": "visit_end_date",
    },
    "condition_occurrence": _events(
        "condition_occurrence",
        "condition",
        "condition_start_date",
        end="condition_end_date",
        status_concept="condition_status_concept_id",
        status="condition_status_source_value",
        type_concept="condition_type_concept_id",
        stop_reason="stop_reason",
    ),
    "condition_era": _events(
        "condition_era", "condition", "condition_era_start_date", end="condition_era_end_date"
    ),
    "drug_exposure": _events(
        "drug_exposure",
        "drug",
        "drug_exposure_start_date",
        end="drug_exposure_end_date",
        supply_days="days_supply",
        refills="refills",
    ),
    "drug_era": _events("drug_era", "drug", "drug_era_start_date", end="drug_era_end_date"),
    "procedure_occurrence": _events("procedure_occurrence", "procedure", "procedure_date"),
    "measurement": _events(
        "measurement",
        "measurement",
        "measurement_date",
        moment="measurement_datetime",
        operator_concept="operator_concept_id",
        **_VALUES,
    ),
    "observation": _events(
        "observation",
        "observation",
        "observation_date",
        moment="observation_datetime",
        value_text="value_as_string",
        **_VALUES,
    ),
    "note": {
        "person": "person_id",
        "id": "note_id",
        "date": "note_date",
        "title": "note_title",
        "text": "note_text",
    },
    "observation_period": {
        "person": "person_id",
        "date": "observation_period_start_date",
        "end": "observation_period_end_date",
    },
    "concept": {
        "concept": "concept_id",
        "name": "concept_name",
        "system": "vocabulary_id",
        "code": "concept_code",
        "kind": "concept_class_id",
    },
    "concept_ancestor": {"concept": "descendant_concept_id", "ancestor_concept": "ancestor_concept_id"},
    "concept_relationship": {
        "concept": "concept_id_1",
        "target_concept": "concept_id_2",
        "name": "relationship_id",
        "code": "invalid_reason",
    },
    "cdm_source": {"name": "cdm_source_name", "source": "source_description"},
}

# The domain of each table of coded events.
EVENT_TABLES = {
    "condition_occurrence": "condition",
    "condition_era": "condition",
    "drug_exposure": "drug",
    "drug_era": "drug",
    "procedure_occurrence": "procedure",
    "measurement": "measurement",
    "observation": "observation",
}
# What a timeline reads.
COLUMNS = {
    table: list(FIELDS[table].values())
    for table in ("person", "death", "visit_occurrence", *EVENT_TABLES, "note")
}

ERAS = {"condition_era": "condition_occurrence", "drug_era": "drug_exposure"}
_REQUIRED = ("person", "concept", "date", "year", "sex_concept", "ancestor_concept", "target_concept")
TEXTS = (
    "source", "value_source", "value_text", "unit_source", "moment", "status", "stop_reason",
    "name", "system", "code", "kind", "title", "text",
)  # fmt: skip

# A cell of these that is no number is no error.
AMOUNTS = ("value", "supply_days", "refills")
PLACEHOLDER_DAYS = [date.fromisoformat(day) for day in PLACEHOLDERS]
# No date from the first of these days to the last is a placeholder or an error.
ORDINARY_DAYS = (max(PLACEHOLDER_DAYS) + timedelta(1), date(date.max.year - 1, 12, 31))
# The table of a sifted part that stands for its dropped rows: `person`, `date`, and how many `records`.
LEFT_OUT = "left_out"
LEFT_OUT_SCHEMA = pl.Schema({"person": pl.Int64, "date": pl.Date, "records": pl.Int64})

PEOPLE_PER_PART = 4_000
_ROWS_IN_MEMORY = 100_000

# The tables of some people, as `typed` gives them.
Part = dict[str, pl.DataFrame]


class OmopSource(Protocol):
    """Where the tables come from."""

    def has(self, table: str) -> bool:
        """Whether the table exists, with rows or without."""

    def batches(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        """At least one frame, with those of the columns that the table has, in any letter case and type."""


def read(source: OmopSource, table: str) -> Iterator[pl.DataFrame]:
    """The rows of a table in batches, as `typed` gives them."""
    return (typed(table, batch) for batch in source.batches(table, list(FIELDS[table].values())))


def typed(table: str, frame: pl.DataFrame, fields: Collection[str] = ()) -> pl.DataFrame:
    """These fields of the table, or all. A concept that is not given is 0, and such text is empty."""
    headers = {header.strip().lower(): header for header in frame.columns}
    copies = Counter(header.strip().lower() for header in frame.columns)
    columns: dict[str, pl.Series] = {}
    for field in fields or FIELDS[table]:
        name = FIELDS[table][field]
        if copies[name] > 1:
            raise DataError(f"The OMOP table {table} has two columns named {name}. Keep one of them.")
        if name not in headers and field in _REQUIRED:
            raise DataError(f"The OMOP table {table} has no column {name}. Export it with its header row.")
        cells = frame[headers[name]] if name in headers else pl.repeat(None, frame.height, eager=True)
        columns[field] = _typed_column(cells, field, f"{table}.{name}")
    if "value" in columns and (header := headers.get(_VALUES["value"])):
        cells = frame[header]
        if cells.dtype == pl.String and columns["value"].null_count() > cells.null_count():
            # A cell such as ">200" is read as the written value that it is.
            text = _text(cells)
            is_written = columns["value"].is_null() & text.is_not_null()
            columns["value_source"] = text.zip_with(is_written, columns["value_source"])
    if table in EVENT_TABLES or table == "visit_occurrence":
        if "date" in columns and not _are_ordinary(days := columns["date"]):
            columns["date"] = days.set(days.is_in(PLACEHOLDER_DAYS) | (days.dt.year() == date.max.year), None)
        if "end" in columns and not _are_ordinary(columns["end"]):
            columns["end"] = columns["end"].set(columns["end"].is_in(PLACEHOLDER_DAYS), None)
    return pl.DataFrame(columns)


def _typed_column(cells: pl.Series, field: str, named: str) -> pl.Series:
    if field in TEXTS:
        return _text(cells).fill_null("")
    is_date = field in ("date", "end")
    kind = pl.Date if is_date else pl.Float64 if field in AMOUNTS else pl.Int64
    if cells.dtype.is_float() and field == "person" and (cells.abs() >= 2**53).any():
        raise DataError(f"{named} is stored as a float, which corrupts 64-bit ids. Export it as an integer.")
    if is_date and not cells.dtype.is_temporal():
        cells = cells.cast(pl.String)
        values = cells.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    else:
        values = cells.cast(kind, strict=False)
    if values.null_count() > cells.null_count():
        text = _text(cells)
        if is_date:
            text = text.str.replace(r"^(\d{4})[/.]?(\d\d)[/.]?(\d\d)", "$1-$2-$3")
            values = text.str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%Y-%m-%d", strict=False)
        else:
            # pandas writes a column of whole numbers with gaps as 38.0.
            values = text.str.strip_suffix(".0").cast(kind, strict=False)
        if field not in AMOUNTS and values.null_count() > text.null_count():
            wanted = "a date as YYYY-MM-DD" if is_date else "a whole number"
            raise DataError(
                f"{named} has a cell that is not {wanted}. Export it again, not through a spreadsheet."
            )
    if is_date and not _are_ordinary(values) and ((values.dt.year() < 1000) & (values != date.min)).any():
        raise DataError(f"{named} has a date without a four-digit year. Export dates as YYYY-MM-DD.")
    if field in AMOUNTS:
        return values.fill_nan(None)
    return values.fill_null(0) if field.endswith("concept") else values


def _are_ordinary(days: pl.Series) -> bool:
    """Whether all lie within ORDINARY_DAYS. It is far quicker to ask than to test each."""
    numbers, (first, last) = days.to_physical(), pl.Series(ORDINARY_DAYS).to_physical()
    return days.count() == 0 or bool(first <= numbers.min() and numbers.max() <= last)


def _text(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.strip_chars()
    short = text.filter(text.str.len_chars() <= max(map(len, MISSING_WORDS))).drop_nulls().unique()
    missing = short.filter(short.str.to_lowercase().is_in(list(MISSING_WORDS)))
    return text.set(text.is_in(missing.to_list()), None) if len(missing) else text


class Partitioned:
    """A whole CDM, a few thousand people at a time and in the order of the person table."""

    def __init__(self, source: OmopSource, tables: tuple[str, ...] = tuple(COLUMNS)) -> None:
        if not source.has("person"):
            raise DataError("The OMOP data has no person table. Check the folder, or the schema in the URL.")
        self._source = source
        self._tables = tables
        self._people_per_part = PEOPLE_PER_PART
        # Both are complete by the time that the first part is given.
        self.concepts: set[int] = set()
        self.rows: Counter[str] = Counter()
        self.orphans = 0

    def parts(self) -> Iterator[Part]:
        """Each part, with every table that the source has. The source is read whole before the first."""
        people = pl.concat(read(self._source, "person"), rechunk=True)
        ids = people["person"]
        if ids.is_empty() or ids.null_count() or ids.n_unique() < len(ids):
            raise DataError("The OMOP person table needs one row for each person_id. Check the export.")
        order = ids.arg_sort()
        ids, part_of = ids.gather(order), order // self._people_per_part
        empty: Part = {}
        with spools("parts") as [spool]:
            for table, rows in self._rows():
                empty[table] = rows.clear()
                found = ids.search_sorted(rows["person"]).clip(upper_bound=len(ids) - 1)
                known = rows.with_columns(part=part_of.gather(found)).filter(
                    ids.gather(found) == rows["person"]
                )
                self.orphans += _records_in(rows) - _records_in(known)
                pieces = known.partition_by("part", as_dict=True, include_key=False)
                spool.add((f"{table} {part}", _packed(piece)) for (part,), piece in pieces.items())
            spool.seal()
            for part, some in enumerate(people.iter_slices(self._people_per_part)):
                yield {"person": some} | {
                    table: pl.concat([none, *map(pl.read_ipc_stream, spool.get(f"{table} {part}"))])
                    for table, none in empty.items()
                }

    def _rows(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """Batches of typed rows, each with the name of its table."""
        for table in self._tables_to_read():
            yield from self._counted(table, read(self._source, table))

    def _tables_to_read(self) -> Iterator[str]:
        for table in self._tables:
            # Eras repeat what the occurrences say, and stand in only for want of them.
            if table != "person" and self._source.has(table) and not self.rows[ERAS.get(table, "")]:
                yield table

    def _counted(self, table: str, batches: Iterator[pl.DataFrame]) -> Iterator[tuple[str, pl.DataFrame]]:
        for rows in gathered(batches):
            self.rows[table] += rows.height
            self.concepts |= concepts_in(rows)
            yield table, rows


def _records_in(rows: pl.DataFrame) -> int:
    return int(rows["records"].sum()) if "records" in rows.columns else rows.height


def concepts_in(rows: pl.DataFrame) -> set[int]:
    """Every concept id in any column of some typed rows."""
    return {concept for column in rows if column.name.endswith("concept") for concept in column.unique()}


def all_events(part: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Every coded event of a part: person, date, domain, concept and visit (null if it names none)."""
    tables = [
        part[table].select("person", "date", "concept", pl.col("^visit$"), domain=pl.lit(domain))
        for table, domain in EVENT_TABLES.items()
        if table in part
    ]
    schema = {
        "person": pl.Int64,
        "date": pl.Date,
        "domain": pl.String,
        "concept": pl.Int64,
        "visit": pl.Int64,
    }
    return pl.concat([pl.DataFrame(schema=schema), *tables], how="diagonal")


def gathered(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join small batches, since a few large frames split into parts far faster than many small ones."""
    held: list[pl.DataFrame] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= _ROWS_IN_MEMORY:
            yield pl.concat(held, rechunk=True)
            held = []
    if held:
        yield pl.concat(held, rechunk=True)


def _packed(rows: pl.DataFrame) -> bytes:
    packed = BytesIO()
    # The older layout copies out each piece's text; the newer would carry the whole frame's buffers along.
    rows.write_ipc_stream(packed, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return packed.getvalue()
