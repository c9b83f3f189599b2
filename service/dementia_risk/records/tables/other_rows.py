"""Finds the rows under a header that are no patient's: summaries, units, and the header of another table."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from dementia_risk.clinical.headers import header_key
from dementia_risk.errors import DataError
from dementia_risk.model.cells import MISSING_WORDS
from dementia_risk.records.tables.header import ONE_TABLE, Header
from dementia_risk.records.tables.layout import FIGURE, ROWS_SEARCHED, Names, Row, filled, is_figure
from dementia_risk.records.tables.table import PROBLEM

SUMMARY_ROW = "The row is a summary or a footer, not a patient. Delete it."
UNITS_ROW = "The row holds units or labels, not a patient. Move any units into the header, and delete it."
REPEATED_HEADER = "The header is repeated among the rows. The repeats were dropped."

_STATISTIC = r"(grand |sub-? ?|overall )?(totals?|averages?|avg|means?|median|sum|count|minimum|maximum)"
_COUNTED = r"(patients?|people|participants?|subjects?|records?|rows?|results?|cases)"
_SUBJECT = rf"({_COUNTED}|of|all|no\.?|number|count|n|age|scores?|values?|sd|listed|found|selected|returned)"
_SUMMARIES = (
    rf"{_STATISTIC}([\s(]+{_SUBJECT}\)?)*(\s*[:=(].*|\s+\d+( {_COUNTED})?|\.)?",
    rf"(number|no\.?) of {_COUNTED}.*|{_COUNTED} (count|total)\b.*|\(?\d+ {_COUNTED}\b.*",
    r".+ (total|average)|\(?n\s*=.*|overall|summary|all patients|std\.? ?dev|standard deviation",
    r"(report |date )?(printed|generated|exported|created|produced|run)(\s*:| (on|by|at|from)\b| \d).*",
    r"page \d+ of \d+|\W*end of (report|list|data|file)\W*|confidential\b.*|(source|notes?|key)\s*:.*",
)
_SUMMARY = rf"(?i)^\s*({'|'.join(_SUMMARIES)})\s*$"
# Each could be a name or initials, so it takes a second such label to make it a summary.
_SHORT_SUMMARIES = ["min", "max", "sd", "n"]
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|units?|years?|yrs?|months?|days?|kg|cm|mm ?hg|%|points?|score|(out of |/)\d+"
    r"|[a-zµμ]{1,4}/[a-z]{1,3}\^?[2²]?|yes/no|dd.mm.yy(yy)?|yyyy.mm.dd"
)
# A label or a second header shows within the first columns, however wide the table.
_COLUMNS_SEARCHED = 40


def with_other_rows_marked(
    where: str, batches: Iterable[pl.DataFrame], header: Header, wanted: Names
) -> Iterator[pl.DataFrame]:
    """The batches, less repeats of the header, and with a PROBLEM for each summary and for a row of units.

    A second table is refused. A repeat adds to the header's notes when it is reached.
    """
    own_names = Names([cell for row in header.rows for cell in filled(row[:_COLUMNS_SEARCHED])])
    figures: list[str] | None = None
    rows_before = 0
    for batch in batches:
        if batch.is_empty():
            continue
        if figures is None:
            figures = _columns_of_figures(batch)
            if _holds_units(batch, figures, wanted):
                batch = with_problem(batch, pl.int_range(batch.height, eager=True) == 0, UNITS_ROW)
        repeats = []
        for position, row in _rows_without_figures(batch, figures):
            if row.get(PROBLEM) == UNITS_ROW:
                continue
            cells = [row[name] for name in header.names]
            if not row.get(PROBLEM) and _is_repeat(cells, header):
                repeats.append(position)
            elif _is_header(cells, [row[name] for name in figures], wanted, own_names):
                raise DataError(
                    f"{where} has a second table, with other columns, from row {rows_before + position + 1} "
                    f"of the data. {ONE_TABLE}"
                )
        rows_before += batch.height
        if repeats:
            batch = batch.filter(~pl.int_range(pl.len()).is_in(repeats))
            if REPEATED_HEADER not in header.notes:
                header.notes.append(REPEATED_HEADER)
        yield with_problem(batch, _is_summary(batch), SUMMARY_ROW)


def with_problem(batch: pl.DataFrame, rows: pl.Series, cause: str) -> pl.DataFrame:
    """The batch with `cause` as the PROBLEM of the rows that are true."""
    if not rows.any():
        return batch
    earlier = batch.get_column(PROBLEM, default=None)
    return batch.with_columns(pl.when(rows).then(pl.lit(cause)).otherwise(earlier).alias(PROBLEM))


def _searched(batch: pl.DataFrame) -> list[pl.Series]:
    return [batch[name] for name in batch.columns[:_COLUMNS_SEARCHED] if name != PROBLEM]


def _columns_of_figures(batch: pl.DataFrame) -> list[str]:
    """The columns that mostly hold numbers or dates, the fullest first."""
    counts = {}
    for column in _searched(batch.head(ROWS_SEARCHED)):
        count = column.cast(pl.String).str.contains(FIGURE).sum()
        if count and count >= column.count() / 2:
            counts[column.name] = count
    return sorted(counts, key=lambda name: -counts[name])


def _holds_units(batch: pl.DataFrame, figures: list[str], wanted: Names) -> bool:
    """Whether the first row describes the columns. It has words where the patients have figures."""
    cells = {column.name: str(column[0]).strip() for column in _searched(batch) if column[0] is not None}
    if any(is_figure(cell) and not re.fullmatch(r"[01]\s*[-/]\s*\d+", cell) for cell in cells.values()):
        return False
    words = [cells[name] for name in figures if cells.get(name, "").lower() not in MISSING_WORDS]
    return any(_UNIT.fullmatch(word) or word in wanted for word in words)


def _rows_without_figures(batch: pl.DataFrame, figures: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The few rows that could be a header, with their positions."""
    columns = _searched(batch)
    # A column was parsed as numbers only if no row has a name in it.
    if any(column.dtype != pl.String for column in columns):
        return
    positions = pl.int_range(batch.height, eager=True)
    for name in [*figures, *(column.name for column in columns)]:
        positions = positions.filter(~batch[name].gather(positions).str.contains(FIGURE).fill_null(False))
        if positions.is_empty():
            return
    yield from zip(positions, batch[positions].iter_rows(named=True), strict=True)


def _is_repeat(cells: Row, header: Header) -> bool:
    return any(
        all(header_key(cell or "") == header_key(name or "") for cell, name in zip(cells, row, strict=False))
        for row in header.rows
    )


def _is_header(cells: Row, in_place_of_figures: Row, wanted: Names, own_names: Names) -> bool:
    texts = filled(cells[:_COLUMNS_SEARCHED])
    names = {cell for cell in texts if cell in wanted or cell in own_names}
    words = [cell for cell in filled(in_place_of_figures) if cell.strip().lower() not in MISSING_WORDS]
    if len(names) >= 2 and len(names) > len(texts) / 2:
        return True
    return len(names) + len(words) >= 3 and bool(names) and bool(words)


def _is_summary(batch: pl.DataFrame) -> pl.Series:
    """For each row, whether its first filled cell is a label such as Total."""
    first, *others = _searched(batch)
    labels = first.cast(pl.String)
    for column in others:
        if not labels.has_nulls():
            break
        labels = labels.fill_null(column.cast(pl.String))
    is_summary = labels.str.contains(_SUMMARY).fill_null(False)
    is_short = labels.str.contains(rf"(?i)^({'|'.join(_SHORT_SUMMARIES)})$").fill_null(False)
    if labels.filter(is_summary | is_short).n_unique() > 1:
        return is_summary | is_short
    return is_summary
