"""What an .xlsx sheet shows that fastexcel does not give: errors, merges, hiding and number formats.

The markup is searched, not parsed, because a parser would take several times as long as reading the cells.
"""

import html
import re
import zipfile
from collections.abc import Iterator
from itertools import islice

from dementia_risk.records.tables.header import Merge

NOT_CALCULATED = "#NOT CALCULATED"
_MOST_MERGES = 10_000
_MOST_STYLES = 100_000
_ATTRIBUTE = re.compile(rb"""([\w:]{1,40})=(?:"([^"]*)"|'([^']*)')""")
_REFERENCE = re.compile(r"([A-Za-z]{1,3})(\d{1,7})")
_ERROR = re.compile(rb"""t=["']e["']""")
_VALUE = re.compile(rb"v>([^<]{1,20})<")
_NO_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_COLUMN_SUMMARY = re.compile(
    rb"f>(?:ROUND\()?(?:SUM|AVERAGE|MEDIAN|COUNTA?|MIN|MAX|SUBTOTAL)\((?:\d+,)?([A-Z]{1,3})\d+:\1\d+\)"
)
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)["']""")

# A row and a column, counted from 0.
Place = tuple[int, int]


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters.upper())))


class SheetMarkup:
    """One sheet of an .xlsx. Raises ValueError or KeyError if the workbook is damaged."""

    def __init__(self, archive: zipfile.ZipFile, sheet: str) -> None:
        self._archive = archive
        listed = (tag for tag in _tags(self._part("workbook.xml"), b"sheet") if tag.get("name") == sheet)
        link = next(listed, {})["id"]
        links = (tag for tag in _tags(self._part("workbook.xml.rels"), b"Relationship") if tag["Id"] == link)
        self._xml = self._part(next(links, {})["Target"].removeprefix("/"))

    def _part(self, ending: str) -> bytes:
        names = (
            name for name in self._archive.namelist() if f"/{name}".lower().endswith(f"/{ending.lower()}")
        )
        name = next(names, None)
        return self._archive.read(name) if name else b""

    def _tag_at(self, offset: int, start: bytes = b"<") -> bytes:
        """The nearest tag that opens with `start` before the offset."""
        opening = max(self._xml.rfind(start, max(offset - 10_000, 0), offset), 0)
        return self._xml[opening : opening + 200].partition(b">")[0]

    def errors(self) -> Iterator[tuple[Place, str]]:
        """Each cell in error, with its text, and each formula that was saved without its result."""
        for found in _ERROR.finditer(self._xml):
            cell = _attributes(self._tag_at(found.start()))
            if cell.get("t") == "e":
                value = _VALUE.search(self._xml[found.end() : found.end() + 10_000].partition(b"c>")[0])
                yield _place(cell["r"]), value[1].decode() if value else "#VALUE!"
        for found in _NO_VALUE.finditer(self._xml):
            cell = _attributes(self._tag_at(found.start(), b"<c "))
            if "r" in cell and cell.get("t") not in ("str", "e"):
                yield _place(cell["r"]), NOT_CALCULATED

    def summary_rows(self) -> set[int]:
        """The rows in which a formula sums up its own column, whether or not they have a label."""
        rows = set()
        for found in _COLUMN_SUMMARY.finditer(self._xml):
            # "The highest above, plus one" numbers a patient.
            if self._xml[found.end() : found.end() + 1] in b"<,":
                row, column = _place(_attributes(self._tag_at(found.start(), b"<c ")).get("r", "XFD1"))
                if column == column_number(found[1].decode()) - 1:
                    rows.add(row)
        return rows

    def merges(self) -> list[tuple[Place, Place]]:
        """The first and last cell of each merged range."""
        start = self._xml.find(b"mergeCells")
        tags = islice(_tags(self._xml[start:] if start >= 0 else b"", b"mergeCell"), _MOST_MERGES)
        corners = (tag["ref"].split(":") for tag in tags)
        return [(_place(ends[0]), _place(ends[-1])) for ends in corners]

    def hidden(self) -> list[str]:
        """Which of "rows" and "columns" the sheet hides some of."""
        tags = {self._tag_at(found.start()).split(b" ")[0][-3:] for found in _HIDDEN.finditer(self._xml)}
        return [things for tag, things in ((b"row", "rows"), (b"col", "columns")) if tag in tags]

    def number_formats(self, column: int) -> Iterator[tuple[int, str]]:
        """The row and the format of each number in a column that has a format of the user's own."""
        styles = self._part("styles.xml")
        formats = islice(_tags(styles, b"numFmt"), _MOST_STYLES)
        codes = {tag.get("numFmtId"): tag.get("formatCode") for tag in formats}
        cell_styles = islice(_tags(styles.partition(b"cellXfs")[2], b"xf"), _MOST_STYLES)
        by_style = {str(at): codes.get(tag.get("numFmtId")) for at, tag in enumerate(cell_styles)}
        if not any(by_style.values()):
            return
        for found in re.finditer(rb"""r=["']%b(\d{1,7})["']""" % _letters(column).encode(), self._xml):
            cell = _attributes(self._tag_at(found.start()))
            if cell.get("t", "n") == "n" and (code := by_style.get(cell.get("s", "0"))):
                yield int(found[1]) - 1, code


def header_merges(merges: list[tuple[Place, Place]], first_column: int) -> list[Merge]:
    """The merges, with columns counted from the table's first."""
    return [
        Merge(top, range(left - first_column, right - first_column + 1)) for (top, left), (_, right) in merges
    ]


def as_shown(digits: str, code: str) -> str | None:
    """A whole number under a format such as 000000, 000 000 0000 or "P"0000. None for any other format."""
    parts = re.findall(r'"[^"]*"|\\.|.', code)
    if not digits.isdecimal() or "0" not in parts or any(len(p) == 1 and p not in "0 -/()" for p in parts):
        return None
    places = parts.count("0")
    digits = digits.zfill(places)
    # The first place takes any digits that the others have no room for.
    spare = len(digits) - places + 1
    filling = iter([digits[:spare], *digits[spare:]])
    return "".join(next(filling) if part == "0" else part.strip('"').removeprefix("\\") for part in parts)


def _tags(xml: bytes, name: bytes) -> Iterator[dict[str, str]]:
    for found in re.finditer(rb"""<(?:\w{1,20}:)?%b\s(?:"[^"<]*"|[^<>"]){0,2000}+>""" % name, xml):
        yield _attributes(found[0])


def _attributes(tag: bytes) -> dict[str, str]:
    return {
        name.decode().rpartition(":")[2]: html.unescape((double or single).decode())
        for name, double, single in _ATTRIBUTE.findall(tag)
    }


def _place(reference: str) -> Place:
    found = _REFERENCE.fullmatch(reference)
    if not found:
        raise ValueError("not a cell reference")
    return int(found[2]) - 1, column_number(found[1]) - 1


def _letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
