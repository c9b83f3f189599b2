"""Writes tables of text and numbers as an Excel workbook, whose format is ECMA-376.

Libraries make a Python call for each cell, which takes many times longer than scoring its patient, and keep
the rows in a temporary file. Here polars spells whole columns. Text is only ever written as an inline
string, so no cell can be a formula or a link.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from dementia_risk.errors import DataError

# A larger part needs the ZIP64 extension, which some spreadsheet programs refuse.
MOST_SHEET_BYTES = 2_000_000_000
MOST_COLUMNS = 16_384
MOST_CELL_CHARACTERS = 32_767

_CELLS_AT_ONCE = 150_000
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
# The header and the ids stay in view.
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)
_SHEET_END = "</sheetData></worksheet>"
# Every cell has the default style, which a workbook must still spell out.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    "</fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
# XML cannot hold these characters, or would turn them into others, so Excel has a spelling of its own.
_UNWRITABLE = [*range(9), *range(11, 32), 0xFFFE, 0xFFFF]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {chr(code): f"_x{code:04X}_" for code in _UNWRITABLE}


def write_workbook(batches: Iterable[pl.DataFrame], stream: BinaryIO, rows_per_sheet: int) -> None:
    """Writes the batches as they come. Each sheet begins with the header, which counts among its rows."""
    sheets = 0
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as package:
        for sheets, pieces in groupby(_pieces(batches, rows_per_sheet), key=lambda piece: piece[0]):
            with package.open(f"xl/worksheets/sheet{sheets}.xml", "w") as part:
                part.write(_SHEET_START.encode())
                for _, rows in pieces:
                    part.write(rows)
                part.write(_SHEET_END.encode())
        if not sheets:
            package.writestr("xl/worksheets/sheet1.xml", _SHEET_START + _SHEET_END)
        for name, content in _other_parts(range(1, max(sheets, 1) + 1)).items():
            package.writestr(name, _DECLARATION + content)


def _pieces(batches: Iterable[pl.DataFrame], rows_per_sheet: int) -> Iterator[tuple[int, bytes]]:
    """Some rows at a time as XML, each with the number of the sheet that they go on."""
    sheet, rows, size = 0, rows_per_sheet, 0
    for batch in batches:
        if batch.width > MOST_COLUMNS:
            raise DataError(
                f"Excel holds {MOST_COLUMNS:,} columns, and this table has {batch.width:,}. Ask for CSV."
            )
        while batch.height:
            if rows == rows_per_sheet or size > MOST_SHEET_BYTES:
                sheet, rows, size = sheet + 1, 1, 0
                yield sheet, _rows(pl.DataFrame({name: [name] for name in batch.columns}), 1)
            some = batch.head(min(_CELLS_AT_ONCE // batch.width, rows_per_sheet - rows))
            written = _rows(some, rows + 1)
            yield sheet, written
            batch, rows, size = batch.slice(some.height), rows + some.height, size + len(written)


def _rows(table: pl.DataFrame, first_row: int) -> bytes:
    row = pl.int_range(first_row, first_row + table.height, eager=True).cast(pl.String)
    cells = []
    for position, dtype in enumerate(table.dtypes):
        start, value = f'<c r="{_letters(position)}', pl.nth(position)
        if dtype.is_numeric():
            middle, end = '"><v>', "</v></c>"
            value = pl.when(value.is_finite()).then(value).cast(pl.String)
        else:
            middle, end = '" t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
            value = _escaped(value.cast(pl.String))
        # A null makes the whole cell null, and the row then leaves it out.
        cells.append(pl.concat_str(pl.lit(start), row, pl.lit(middle), value, pl.lit(end)))
    whole = pl.concat_str(pl.lit('<row r="'), row, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    return "".join(table.select(whole).to_series().to_list()).encode()


def _escaped(texts: pl.Expr) -> pl.Expr:
    texts = texts.str.head(MOST_CELL_CHARACTERS)
    # Text that only looks like one of Excel's spellings has its own underscore spelled out.
    return texts.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_${1}").str.replace_many(_ESCAPES)


def _letters(position: int) -> str:
    """The name of a column: A for the first, and AA after Z."""
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _other_parts(sheets: range) -> dict[str, str]:
    """By name, the parts that say what the workbook holds."""
    contents = [("worksheet", f"worksheets/sheet{number}.xml") for number in sheets]
    contents.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_MEDIA}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *contents]
    )
    listed = "".join(f'<sheet name="Sheet{each}" sheetId="{each}" r:id="rId{each}"/>' for each in sheets)
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relationships(contents),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>"
        ),
        "xl/styles.xml": _STYLES,
    }


def _relationships(targets: list[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(targets, start=1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
