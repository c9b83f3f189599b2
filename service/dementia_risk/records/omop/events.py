"""Turns the rows of one OMOP table into events. polars sifts them, so Python sees only those of interest."""

from collections.abc import Iterator
from datetime import date
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dementia_risk.records.dates import LONGEST_SUPPLY_DAYS, ONGOING
from dementia_risk.records.omop.vocabulary import Vocabulary
from dementia_risk.records.terminology.units import written_number
from dementia_risk.records.timeline import Event

_COMPARATORS = {4171756: "<", 4171754: "<=", 4172704: ">", 4171755: ">="}
_NUMBER = r"^[<>=+-]* *\d{0,5}([.,]\d+)?$"
# The statuses that we read, so that they need no concept table.
_STATUSES = {32899: "preliminary", 4033240: "preliminary", 32906: "resolved"}
# "EHR problem list", and its name before CDM 5.3.
_PROBLEM_LIST = [32840, 38000245]
# The columns that decide what a row means, in the order that `Vocabulary.meaning` takes them.
_KEY = ("concept", "source_concept", "source", "has_value", "answer_concept", "answer_text")


class Run(NamedTuple):
    """Some events of one person and one code set."""

    person: int
    code_set: str
    events: list[Event]


def with_meanings(rows: pl.DataFrame, domain: str, vocabulary: Vocabulary) -> pl.DataFrame:
    """Those typed rows that are in a code set or of unknown meaning, with columns `sets` and `unmapped`."""
    rows = _with_key(rows)
    of_interest = meanings_of(rows.select(_KEY).unique(), domain, vocabulary)
    return rows.join(of_interest, on=_KEY, maintain_order="left")


def codings_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The distinct codings of some typed rows. A coding is all that decides what a row means."""
    return _with_key(rows).select(_KEY).unique()


def meanings_of(codings: pl.DataFrame, domain: str, vocabulary: Vocabulary) -> pl.DataFrame:
    """Those codings that are in a code set or of unknown meaning, with columns `sets` and `unmapped`."""
    meanings = enumerate(vocabulary.meaning(domain, *key) for key in codings.iter_rows())
    found = {position: meaning for position, meaning in meanings if meaning.sets or meaning.unmapped}
    return codings[pl.Series(list(found), dtype=pl.Int64)].with_columns(
        sets=pl.Series([meaning.sets for meaning in found.values()], dtype=pl.List(pl.String)),
        unmapped=pl.Series([meaning.unmapped for meaning in found.values()], dtype=pl.String),
    )


def _with_key(rows: pl.DataFrame) -> pl.DataFrame:
    if "source" not in rows.columns:  # an era
        rows = rows.with_columns(source_concept=pl.lit(0, pl.Int64), source=pl.lit(""))
    if "value" in rows.columns:
        is_number, written = pl.col("value").is_not_null(), _written(rows)
        rows = rows.with_columns(
            has_value=is_number | (pl.col("value_concept") != 0) | (written != ""),
            answer_concept="value_concept",
            # Every number is the same to a question, so numbers share one look-up.
            answer_text=pl.when(written.str.contains(_NUMBER)).then(pl.lit("")).otherwise(written),
        )
    else:
        rows = rows.with_columns(has_value=False, answer_concept=pl.lit(0, pl.Int64), answer_text=pl.lit(""))
    return rows


def events_of(table: str, rows: pl.DataFrame, visits: pl.DataFrame, vocabulary: Vocabulary) -> Iterator[Run]:
    """An event for each code set of each row that `with_meanings` gave, in the order of the rows."""
    if "status" in rows.columns and (rows["status_concept"].ne(0) | rows["status"].ne("")).any():
        named = pl.col("status_concept").replace_strict(_STATUSES, default=None, return_dtype=pl.String)
        rows = rows.with_columns(status=pl.coalesce(pl.col("status").replace("", None), named, pl.lit("")))
        statuses = rows.select("sets", "status_concept", "status").iter_rows()
        sets = [vocabulary.with_status(*row) for row in statuses]
        rows = rows.with_columns(sets=pl.Series(sets, dtype=pl.List(pl.String)))
    rows = rows.filter(pl.col("sets").list.len() > 0).explode("sets")
    if "status" in rows.columns:
        rows = _with_course(rows)
    if "supply_days" in rows.columns:
        rows = _with_supply(rows)
    if "value" in rows.columns:
        rows = _with_reading(rows, visits, vocabulary)
    rows = rows.sort("person", "sets", maintain_order=True)
    rows = rows.with_columns(id=pl.format(f"{table}/{{}}", "id"))
    events = _measurements(rows, vocabulary) if "value" in rows.columns else _diagnoses_or_orders(rows)
    runs = rows.group_by("person", "sets", maintain_order=True).len()
    end = 0
    for person, code_set, length in runs.iter_rows():
        start, end = end, end + length
        yield Run(person, code_set, events[start:end])


def _diagnoses_or_orders(rows: pl.DataFrame) -> list[Event]:
    ends = _shared(rows["end"]) if "end" in rows.columns else repeat(None)
    events = list(map(Event, _shared(rows["sets"]), rows["id"].to_list(), _shared(rows["date"]), ends))
    if "is_resolved" in rows.columns:
        for position in rows["is_resolved"].arg_true():
            events[position].is_resolved = True
    return events


def _with_reading(rows: pl.DataFrame, visits: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """With each row's unit, comparator and setting, and without the measurements that have no value."""
    measured = [name for name in rows["sets"].unique() if vocabulary.is_measured(name)]
    rows = rows.filter(pl.col("has_value") | ~pl.col("sets").is_in(measured))
    written = _written(rows)
    comparator = written.str.extract(r"^([<>]=?)")
    if "operator_concept" in rows.columns:
        comparator = (
            pl.col("operator_concept").replace_strict(_COMPARATORS, default=None).fill_null(comparator)
        )
    units = rows.select("unit_concept", "unit_source").unique()
    units = units.with_columns(
        unit=pl.Series([vocabulary.unit(*row) for row in units.iter_rows()], dtype=pl.String)
    )
    rows = rows.join(units, on=("unit_concept", "unit_source"), how="left", maintain_order="left")
    return rows.join(visits, on=("person", "visit"), how="left", maintain_order="left").select(
        "person", "sets", "id", "date", "value", "value_concept", written.alias("written"), "unit",
        comparator.alias("comparator"), "moment", "visit", "inpatient",
    )  # fmt: skip


def _measurements(rows: pl.DataFrame, vocabulary: Vocabulary) -> list[Event]:
    texts = (_shared(rows[name]) for name in ("unit", "comparator", "moment", "visit"))
    columns = _shared(rows["sets"]), rows["id"].to_list(), _shared(rows["date"]), repeat(None)
    events = list(map(Event, *columns, rows["value"].to_list(), *texts, rows["inpatient"].to_list()))
    # Text that is no more than a number adds nothing to the number beside it.
    may_add = pl.col("value").is_null() | pl.col("written").str.contains(r"[^\d.]")
    written = rows.with_row_index().filter(may_add).select("index", "value_concept", "written")
    for position, answer, text in written.iter_rows():
        event = events[position]
        if event.value is None:
            event.value = vocabulary.answer(answer, text)
            if not event.value and (number := written_number(text)):
                event.value, event.unit = number.value, number.unit or event.unit
        elif (number := written_number(text)) and number.value == event.value and number.unit.startswith("/"):
            # A MoCA of "18/22" is not 18 out of 30.
            event.unit = number.unit
    return events


def _shared(cells: pl.Series) -> list[Any]:
    """The cells as text. Equal ones share one string, which saves most of the memory that events take."""
    distinct = cells.unique()
    texts = np.array(distinct.cast(pl.String).to_list(), dtype=object)
    positions = cells.replace_strict(distinct, pl.int_range(len(distinct), eager=True), return_dtype=pl.Int64)
    return texts[positions.to_numpy()].tolist() if len(cells) else []


def _with_course(rows: pl.DataFrame) -> pl.DataFrame:
    """A diagnosis goes on while it is active or on the problem list. Any other is that of one visit."""
    status, reason = pl.col("status").str.to_lowercase(), pl.col("stop_reason").str.to_lowercase()
    is_resolved = status.str.contains("^(resolved|inactive)") | reason.str.contains("^resolved")
    is_open = (status == "active") | pl.col("type_concept").is_in(_PROBLEM_LIST)
    goes_on = is_open & ~is_resolved & pl.col("end").is_null()
    return rows.with_columns(
        is_resolved=is_resolved, end=pl.when(goes_on).then(date.fromisoformat(ONGOING)).otherwise("end")
    )


def _with_supply(rows: pl.DataFrame) -> pl.DataFrame:
    """A medicine lasts as long as its supply, where its end is missing or only repeats its start."""
    days = (pl.col("supply_days") * (1 + pl.col("refills").fill_null(0))).clip(0, LONGEST_SUPPLY_DAYS)
    runs_out = pl.col("date") + pl.duration(days=days.cast(pl.Int64, strict=False))
    lacks_end = pl.col("end").is_null() | (pl.col("end") <= pl.col("date"))
    return rows.with_columns(end=pl.when(lacks_end & (days > 0)).then(runs_out).otherwise("end"))


def _written(rows: pl.DataFrame) -> pl.Expr:
    """The value as text. Only the observation table has `value_text`."""
    if "value_text" in rows.columns:
        return pl.coalesce(pl.col("value_text").replace("", None), "value_source")
    return pl.col("value_source")
