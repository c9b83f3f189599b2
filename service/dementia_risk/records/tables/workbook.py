"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator

import fastexcel
import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.decimals import with_typed_commas
from dementia_risk.records.tables.layout import ROWS_SEARCHED, find_header, name_columns, without_empty_rows
from dementia_risk.records.tables.source import DAMAGED_ZIP, Source, TableTooLarge
from dementia_risk.records.tables.table import SheetNeeded, Table, rows_per_batch
from dementia_risk.records.tables.workbook_trial import CAP_BYTES, count_cells

_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^>/]{0,99}>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]{0,99}>\s*<v>(\d{1,10})<""")
_OTHER_KINDS = ("content.xml", "workbook.bin")  # parts of an .ods and an .xlsb
_MOST_EMPTY_CELLS = 20_000_000
_SHORT_TEXT_BYTES = 100


def open_workbook(source: Source, wanted: Collection[str], sheet: str | None) -> Table:
    """The table on the named sheet, or else on the one that holds the most `wanted` names."""
    with source.open() as stream:
        content = stream.read()
    try:
        is_xlsx = False
        if content.startswith(b"PK"):
            _check_extent(source, archive := zipfile.ZipFile(io.BytesIO(content)))
            is_xlsx = not any(part.lower().endswith(_OTHER_KINDS) for part in archive.namelist())
        if source.most_bytes and not is_xlsx:
            _check_by_trial(source, content)
        book = fastexcel.read_excel(content)
        sheet, cells, position = _find_sheet(source, book, wanted, sheet)
        numbers = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, *DAMAGED_ZIP) as error:
        raise DataError(
            f"{source.name} is not a workbook that can be opened: it may be damaged, protected by a "
            "password, or a zip of other files. Save it again as .xlsx or CSV."
        ) from error
    headers = name_columns(cells.row(position))
    frame = pl.DataFrame(dict(zip(headers, map(_in_full, cells, numbers), strict=True)))
    frame = without_empty_rows(frame.slice(position + 1))

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        return with_typed_commas(frame, verbatim).iter_slices(rows_per_batch(frame.width))

    return Table(headers, batches, sheet, book.sheet_names)


def _check_extent(source: Source, archive: zipfile.ZipFile) -> None:
    """The library holds a sheet as a full rectangle, so one far-off cell could exhaust memory."""
    unpacked_bytes = sum(part.file_size for part in archive.infolist())
    source.check_size(unpacked_bytes)
    long_texts = _long_texts(archive) if source.most_bytes else {}
    for sheet in (archive.read(part) for part in archive.namelist() if "worksheets/" in part):
        if long_texts:
            unpacked_bytes += sum(long_texts.get(int(text[1]), 0) for text in _SHARED_TEXT.finditer(sheet))
            source.check_size(unpacked_bytes)
        if cells := _FILLED_CELL.findall(sheet):
            columns, rows = {column for column, _ in cells}, {row for _, row in cells}
            letters = max(map(bytes.upper, columns), key=lambda column: (len(column), column))
            height = max(map(int, rows))
            if _column_number(letters) * height > 20 * len(cells) + _MOST_EMPTY_CELLS:
                raise DataError(
                    f"{source.name} has stray cells as far as column {letters.decode()} and row "
                    f"{height}. Delete them, or save the table as CSV."
                )


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_by_trial(source: Source, content: bytes) -> None:
    if (cells := count_cells(content)) is None:
        raise TableTooLarge(
            f"{source.name} takes more than {CAP_BYTES // 2**20} MB to open. "
            "Delete any stray cells, or save the table as CSV."
        )
    source.check_count("cells, empty ones included", cells)


def _long_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """Their sizes, by position. A text is stored once, but the library copies it into each of its cells."""
    stored = b"".join(archive.read(part) for part in archive.namelist() if "sharedstrings" in part.lower())
    sizes = (len(text[0]) for text in re.finditer(rb"(?s)<si[ >].*?(?:</si>|\Z)", stored))
    return {position: size for position, size in enumerate(sizes) if size > _SHORT_TEXT_BYTES}


def _find_sheet(
    source: Source, book: fastexcel.ExcelReader, wanted: Collection[str], chosen: str | None
) -> tuple[str, pl.DataFrame, int]:
    """The one sheet with the most wanted names, its cells as text, and its header's position."""
    if chosen is not None and chosen not in book.sheet_names:
        raise DataError(f"{source.name} has no sheet {chosen}. Its sheets are {', '.join(book.sheet_names)}.")
    found = []
    for name in book.sheet_names if chosen is None else [chosen]:
        cells = book.load_sheet(name, header_row=None, dtypes="string").to_polars()
        if cells.height:
            position, hits = find_header(cells.head(ROWS_SEARCHED).rows(), wanted)
            found.append(((hits, cells.width > 1), name, cells, position))
    if not found:
        raise DataError(f"{source.name} is empty. It needs a header row and a row for each patient.")
    best_fit = max(fit for fit, *_ in found)
    best = [(name, cells, position) for fit, name, cells, position in found if fit == best_fit]
    if len(best) > 1:
        raise SheetNeeded(
            f"{source.name} has a table on each of the sheets {', '.join(name for name, *_ in best)}. "
            "Name the one to read, or save it as a file of its own.",
            [name for name, *_ in best],
        )
    return best[0]


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, text)
