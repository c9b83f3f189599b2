"""Chooses the sheet of a workbook that holds the patients, or asks."""

import re
from typing import NamedTuple

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.layout import ROWS_SEARCHED, Names, Row, filled, find_header, is_record
from dementia_risk.records.tables.table import SheetNeeded

_ABOUT_THE_DATA = re.compile(
    r"(?i)\b(keys?|notes?|read ?me|legend|dictionary|code ?book|codes|look-?ups?|instructions|about|info"
    r"|cover|summary|metadata|parameters|criteria)\b"
)
_DETAIL_OF_REPORT = re.compile(
    r"(?i)\D*\b(report|run|date|data|printed|export\w*|extract\w*|generated|created|version|count)\b\D*"
)
_NAMES_A_FIELD = re.compile(r"(?i)(variable|field|column)s?\b.*|meaning|definition")


class Sheet(NamedTuple):
    """A sheet's cells, all as text."""

    name: str
    is_visible: bool
    cells: pl.DataFrame
    # Where the cells start on the sheet, counted from 0.
    first_column: int


def choose_sheet(file_name: str, sheets: list[Sheet], wanted: Names) -> tuple[Sheet, list[str]]:
    """The only visible sheet with patients, and notes on the others. Raises SheetNeeded if in doubt."""
    sheets = [sheet for sheet in sheets if sheet.cells.height]
    if not sheets:
        raise DataError(f"{file_name} is empty. It needs a header row and a row for each patient.")
    visible = [sheet for sheet in sheets if sheet.is_visible]
    hidden = [sheet for sheet in sheets if not sheet.is_visible]
    if len(sheets) == 1 and visible:
        return visible[0], []
    found = [sheet for sheet in visible if _holds_patients(sheet, wanted)]
    if not found and (not visible or any(_holds_patients(sheet, wanted) for sheet in hidden)):
        raise SheetNeeded(
            f"{file_name} has a table only on hidden sheets: {_listed(hidden)}. "
            "Unhide the one to read, or name it.",
            [sheet.name for sheet in hidden],
        )
    found = found or [sheet for sheet in visible if sheet.cells.width > 1] or visible
    if len(found) > 1:
        raise SheetNeeded(
            f"{file_name} has a table on each of the sheets {_listed(found)}. "
            "Name the one to read, or save it as a file of its own.",
            [sheet.name for sheet in found],
        )
    notes = []
    if others := [sheet for sheet in visible if sheet is not found[0]]:
        notes.append(f"Sheets passed over, as they seem to hold no patients: {_listed(others)}.")
    if hidden:
        notes.append(f"Hidden sheets, which were not read: {_listed(hidden)}.")
    return found[0], notes


def notes_on_named(chosen: Sheet, sheets: list[Sheet], wanted: Names) -> list[str]:
    """What the user may not know about a sheet that they named."""
    notes = [] if chosen.is_visible else [f"The sheet {chosen.name} is hidden."]
    others = [sheet for sheet in sheets if sheet is not chosen and sheet.is_visible and sheet.cells.height]
    if others := [sheet for sheet in others if _holds_patients(sheet, wanted)]:
        notes.append(f"Sheets that also hold a table, and were not read: {_listed(others)}.")
    return notes


def _listed(sheets: list[Sheet]) -> str:
    return ", ".join(sheet.name for sheet in sheets)


def _holds_patients(sheet: Sheet, wanted: Names) -> bool:
    """True if in doubt: a needless question does less harm than a lost patient."""
    rows = sheet.cells.head(ROWS_SEARCHED).rows()
    position, hits = find_header(rows, wanted)
    body = [row for row in rows[position + 1 :] if filled(row)]
    if _is_dictionary(rows, position, wanted):
        return False
    if hits >= 2:
        return bool(body)
    if hits == 1 and any(map(is_record, body)):
        return True
    # A sheet that continues another may have no header at all.
    records = [row for row in rows if is_record(row) and not _is_detail_of_report(row)]
    return not _ABOUT_THE_DATA.search(sheet.name) and bool(records)


def _is_detail_of_report(row: Row) -> bool:
    """Whether a row is a label and its value, such as "Run date" and a date."""
    cells = filled(row)
    return len(cells) == 2 and bool(_DETAIL_OF_REPORT.fullmatch(cells[0].strip()))


def _is_dictionary(rows: list[tuple[str | None, ...]], position: int, wanted: Names) -> bool:
    """Whether the sheet has a row for each field, rather than for each patient."""
    rows_with_cells: list[Row] = [row for row in rows if len(filled(row)) > 1]
    if not rows_with_cells:
        return False
    headings = filled(rows_with_cells[0])
    is_headed_so = any(_NAMES_A_FIELD.fullmatch(cell.strip()) for cell in headings[:2])
    if is_headed_so and wanted.count_in(headings) < 2 and wanted.count_in(rows[position]) < 3:
        return True
    first_cells = [filled(row)[0] for row in rows_with_cells]
    are_fields = wanted.count_in(first_cells) >= max(2, len(first_cells) / 2)
    return are_fields and sum(map(is_record, rows_with_cells)) < len(rows_with_cells) / 2
