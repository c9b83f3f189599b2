"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import fastexcel
import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.decimals import with_typed_commas
from dementia_risk.records.tables.header import Header, read_header
from dementia_risk.records.tables.layout import ROWS_SEARCHED, Names, find_header, without_empty_rows
from dementia_risk.records.tables.other_rows import SUMMARY_ROW, with_other_rows_marked, with_problem
from dementia_risk.records.tables.sheets import Sheet, choose_sheet, notes_on_named
from dementia_risk.records.tables.source import DAMAGED_ZIP, Source
from dementia_risk.records.tables.table import SheetNeeded, Table, rows_per_batch
from dementia_risk.records.tables.workbook_limits import check_by_trial, check_extent
from dementia_risk.records.tables.xlsx_markup import Place, SheetMarkup, as_shown, header_merges

_OTHER_KINDS = ("content.xml", "workbook.bin")  # parts of an .ods and an .xlsb
_NOT_XLSX = (
    "In this kind of workbook, a cell in error reads as empty, hidden rows are read, and a number's format "
    "is not applied to an id. Save it as .xlsx to have these checked."
)


def open_workbook(source: Source, wanted: Names, sheet_name: str | None) -> Table:
    """The table on the named sheet, or else on the only visible one that holds patients."""
    with _damage_worded(source):
        book, xlsx = _open_book(source)
        sheets = [_load_sheet(book, name, is_xlsx=bool(xlsx)) for name in book.sheet_names]
        sheet, notes = _find_sheet(source, sheets, wanted, sheet_name)
        numbers = _load_sheet(book, sheet.name, is_xlsx=bool(xlsx), as_numbers=True).cells
        columns = [
            _in_full(text, number).str.strip_suffix(" 00:00:00")
            for text, number in zip(sheet.cells, numbers, strict=True)
        ]
        markup = SheetMarkup(xlsx, sheet.name) if xlsx else None
        merges = markup.merges() if markup else []
        summary_rows = list(markup.summary_rows()) if markup else []
        if markup:
            _write_errors(columns, markup, sheet.first_column)
            notes += [f"The sheet has hidden {things}, which were read too." for things in markup.hidden()]
        else:
            notes.append(_NOT_XLSX)
    where = f"{source.name}, sheet {sheet.name},"
    rows = pl.DataFrame(columns).head(ROWS_SEARCHED).rows()
    position, _ = find_header(rows, wanted)
    header = read_header(where, rows, position, wanted, header_merges(merges, sheet.first_column))
    header.notes.extend(notes)
    _fill_merged_rows(columns, merges, sheet.first_column, header.first_data_row)

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        frame = pl.DataFrame(dict(zip(header.names, columns, strict=True)))
        if markup:
            with _damage_worded(source):
                frame = frame.with_columns(
                    _formatted(frame[name], markup, sheet.first_column, header) for name in verbatim
                )
        frame = with_typed_commas(frame, verbatim)
        frame = with_problem(frame, pl.int_range(frame.height, eager=True).is_in(summary_rows), SUMMARY_ROW)
        frame = without_empty_rows(frame.slice(header.first_data_row))
        for marked in with_other_rows_marked(where, [frame], header, wanted):
            yield from marked.iter_slices(rows_per_batch(frame.width))

    return Table(header.names, batches, sheet.name, _visible(sheets), header.notes)


@contextmanager
def _damage_worded(source: Source) -> Iterator[None]:
    try:
        yield
    except (fastexcel.FastExcelError, KeyError, *DAMAGED_ZIP) as error:
        raise DataError(
            f"{source.name} is not a workbook that can be opened: it may be damaged, protected by a "
            "password, or a zip of other files. Save it again as .xlsx or CSV."
        ) from error


def _open_book(source: Source) -> tuple[fastexcel.ExcelReader, zipfile.ZipFile | None]:
    """The workbook, once it is known to fit in memory, and its archive if it is an .xlsx."""
    with source.open() as stream:
        content = stream.read()
    xlsx = None
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_extent(source, archive)
        if not any(part.lower().endswith(_OTHER_KINDS) for part in archive.namelist()):
            xlsx = archive
    if source.most_bytes and not xlsx:
        check_by_trial(source, content)
    return fastexcel.read_excel(content), xlsx


def _load_sheet(book: fastexcel.ExcelReader, name: str, *, is_xlsx: bool, as_numbers: bool = False) -> Sheet:
    # Empty rows at the top of an .xlsx are kept, so that a row's position is the one in its markup.
    sheet = book.load_sheet(
        name, header_row=None, skip_rows=0 if is_xlsx else None, dtypes="float" if as_numbers else "string"
    )
    first_column = sheet.selected_columns[0].absolute_index if sheet.width else 0
    return Sheet(name, sheet.visible == "visible", sheet.to_polars(), first_column)


def _visible(sheets: list[Sheet]) -> list[str]:
    return [sheet.name for sheet in sheets if sheet.is_visible]


def _find_sheet(
    source: Source, sheets: list[Sheet], wanted: Names, name: str | None
) -> tuple[Sheet, list[str]]:
    if name is None:
        return choose_sheet(source.name, sheets, wanted)
    chosen = next((sheet for sheet in sheets if sheet.name == name), None)
    if chosen is None:
        visible = _visible(sheets)
        raise SheetNeeded(f"{source.name} has no sheet {name}. Its sheets are {', '.join(visible)}.", visible)
    if chosen.cells.is_empty():
        raise DataError(f"{source.name}, sheet {name}, is empty. Name the sheet that holds the patients.")
    return chosen, notes_on_named(chosen, sheets, wanted)


def _write_errors(columns: list[pl.Series], markup: SheetMarkup, first_column: int) -> None:
    """Put the text of each error in its cell, which fastexcel leaves empty. #N/A does mean missing."""
    rows: dict[tuple[int, str], list[int]] = defaultdict(list)
    for (row, column), text in markup.errors():
        if text != "#N/A" and 0 <= column - first_column < len(columns) and 0 <= row < len(columns[0]):
            rows[column - first_column, text].append(row)
    for (column, text), positions in rows.items():
        columns[column] = columns[column].scatter(positions, text)


def _fill_merged_rows(
    columns: list[pl.Series], merges: list[tuple[Place, Place]], first_column: int, first_data_row: int
) -> None:
    """A cell that is merged down a column belongs to each of its rows, but is stored only in the first."""
    sources: dict[int, dict[int, int]] = defaultdict(dict)
    cells_left = len(columns) * len(columns[0])  # overlapping merges, in a damaged file, could cover far more
    for (top, left), (bottom, right) in merges:
        if left == right and top >= first_data_row and 0 <= left - first_column < len(columns):
            rows = range(top + 1, min(bottom + 1, len(columns[0])))[:cells_left]
            cells_left -= len(rows)
            sources[left - first_column] |= dict.fromkeys(rows, top)
    for column, tops in sources.items():
        if tops:
            columns[column] = columns[column].scatter(list(tops), columns[column].gather(list(tops.values())))


def _formatted(ids: pl.Series, markup: SheetMarkup, first_column: int, header: Header) -> pl.Series:
    """The ids as Excel shows them. A format that cannot be applied adds to the header's notes."""
    cells = ids.to_list()
    note = f"The column {ids.name} has a number format that was not applied, so Excel may show it otherwise."
    for row, code in markup.number_formats(first_column + header.names.index(ids.name)):
        if 0 <= row < len(cells) and cells[row] and code.lower() not in ("general", "@"):
            shown = as_shown(cells[row], code)
            cells[row] = shown or cells[row]
            if shown is None and note not in header.notes:
                header.notes.append(note)
    return pl.Series(ids.name, cells, pl.String)


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, text)
