"""Refuses a workbook that would take too much memory, before it is loaded."""

import re
import zipfile

from dementia_risk.errors import DataError
from dementia_risk.records.tables.apart import CAP_BYTES, run_apart
from dementia_risk.records.tables.source import Source, TableTooLarge
from dementia_risk.records.tables.xlsx_markup import column_number

_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^>/]{0,99}>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]{0,99}>\s*<v>(\d{1,10})<""")
_MOST_EMPTY_CELLS = 20_000_000
_SHORT_TEXT_BYTES = 100


def check_extent(source: Source, archive: zipfile.ZipFile) -> None:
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
            if column_number(letters.decode()) * height > 20 * len(cells) + _MOST_EMPTY_CELLS:
                raise DataError(
                    f"{source.name} has stray cells as far as column {letters.decode()} and row "
                    f"{height}. Delete them, or save the table as CSV."
                )


def check_by_trial(source: Source, content: bytes) -> None:
    """An .xls, .xlsb or .ods shows its size only once loaded, and 600 bytes can ask for gigabytes."""
    if (cells := run_apart("count_cells", content, is_capped=True)) is None:
        raise TableTooLarge(
            f"{source.name} takes more than {CAP_BYTES // 2**20} MB to open. "
            "Delete any stray cells, or save the table as CSV."
        )
    source.check_count("cells, empty ones included", int(cells))


def _long_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """Their sizes, by position. A text is stored once, but the library copies it into each of its cells."""
    stored = b"".join(archive.read(part) for part in archive.namelist() if "sharedstrings" in part.lower())
    sizes = (len(text[0]) for text in re.finditer(rb"(?s)<si[ >].*?(?:</si>|\Z)", stored))
    return {position: size for position, size in enumerate(sizes) if size > _SHORT_TEXT_BYTES}
