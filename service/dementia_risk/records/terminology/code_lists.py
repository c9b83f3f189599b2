"""Reads lists of codes: FHIR ValueSet expansions, and CSV files."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from dementia_risk.strict_struct import StrictStruct

# Headers, in lower case and without punctuation. The first that a file has is taken.
_CODE_HEADERS = ("code", "conceptcode", "snomedcode", "snomedctcode", "icd10code", "conceptid", "id")
_NAME_HEADERS = ("term", "name", "display", "description", "conceptname")
_SYSTEM_HEADERS = ("system", "codesystem", "vocabularyid")
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d\d", re.IGNORECASE)
_ICD_CODE = re.compile(r"[A-Z\d]\d[A-Z\d]{1,8}")
_VERHOEFF_STEP = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


class CodeList(StrictStruct, frozen=True):
    """A file of codes. `system` and `column` are for a CSV file whose headers do not say them."""

    file: str
    system: str = ""
    column: str = ""
    source: str = ""


class ListedCode(NamedTuple):
    """A code of a set, with its name if that is known, and where it came from."""

    system: str
    code: str
    name: str
    source: str


class _Member(msgspec.Struct):
    system: str = ""
    code: str = ""
    display: str = ""
    contains: list["_Member"] = []


class _Extension(msgspec.Struct, rename="camel"):
    url: str = ""
    value_boolean: bool = False


class _Expansion(msgspec.Struct):
    total: int = 0
    offset: int = 0
    next: str = ""
    extension: list[_Extension] = []
    contains: list[_Member] = []


class _ValueSet(msgspec.Struct, rename="camel"):
    resource_type: str = ""
    url: str = ""
    version: str = ""
    expansion: _Expansion | None = None


def read_code_list(listed: CodeList, folder: Path) -> list[ListedCode]:
    """The codes in a list, whose path starts from `folder`. Raises ValueError unless it is whole."""
    text = _text((folder / listed.file).read_bytes())
    if text.lstrip().startswith("{"):
        codes = _value_set_codes(text, listed)
    else:
        codes = list(_csv_codes(text, listed))
    if not codes:
        raise ValueError("it holds no codes. Export it again")
    return codes


def _text(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    if b"\0" in content or content.lstrip().startswith(b"<"):
        raise ValueError("it is neither CSV nor JSON. Export the list as one of those")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Excel's own encoding. Codes are ASCII, so a wrong guess can spoil only a name.
        return content.decode("cp1252", "replace")


def _value_set_codes(text: str, listed: CodeList) -> list[ListedCode]:
    value_set = msgspec.json.decode(text, type=_ValueSet)
    if value_set.resource_type != "ValueSet":
        raise ValueError("it is not a FHIR ValueSet. Save the answer of ValueSet/$expand")
    expansion = value_set.expansion
    if expansion is None:
        raise ValueError("the ValueSet is not expanded. Save the answer of ValueSet/$expand")
    members = list(_flattened(expansion.contains))
    is_cut_short = any(
        each.value_boolean and each.url.endswith(("valueset-toocostly", "valueset-unclosed"))
        for each in expansion.extension
    )
    if expansion.offset or expansion.next or expansion.total > len(members) or is_cut_short:
        raise ValueError(
            "the ValueSet holds only one page or part of its expansion. Expand it again, with no `offset` "
            "and a `count` that takes in every code"
        )
    if any(member.code and not member.system for member in members):
        raise ValueError("a code of the ValueSet has no `system`. Expand it again")
    source = listed.source or f"{value_set.url} {value_set.version}".strip() or listed.file
    return [ListedCode(each.system, each.code, each.display, source) for each in members if each.code]


def _flattened(members: list[_Member]) -> Iterator[_Member]:
    for member in members:
        yield member
        yield from _flattened(member.contains)


def _csv_codes(text: str, listed: CodeList) -> Iterator[ListedCode]:
    text = re.sub(r"\A\s*(sep=.\s*\n)?", "", text)
    delimiter = max(",;\t|", key=re.split("[\r\n]", text, maxsplit=1)[0].count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    headers = [_header_key(header) for header in next(rows, [])]
    if listed.column:
        code_headers: tuple[str, ...] = (_header_key(listed.column),)
    elif listed.system == "omop":
        code_headers = ("conceptid", *_CODE_HEADERS)
    else:
        code_headers = _CODE_HEADERS
    code_at, name_at, system_at = (
        next((headers.index(header) for header in wanted if header in headers), None)
        for wanted in (code_headers, _NAME_HEADERS, _SYSTEM_HEADERS)
    )
    if code_at is None:
        raise ValueError(
            f"its first row has no header `{listed.column or 'code'}`. Remove any rows above the headers, "
            "or name the codes' header as `column`"
        )
    for row in rows:
        cells = dict[int | None, str](enumerate(cell.strip() for cell in row))
        if not any(cells.values()):
            continue
        code, system = cells.get(code_at), listed.system or cells.get(system_at)
        if not code or any(row[len(headers) :]):
            raise ValueError(
                f"line {rows.line_num} has no code, or more cells than headers. Mend or remove it"
            )
        if not system:
            raise ValueError(f"line {rows.line_num} has no coding system. Give one, as in `system: snomed`")
        yield ListedCode(system, code, cells.get(name_at, ""), listed.source or listed.file)


def _header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def check_written_code(code: str) -> None:
    """Raises ValueError for what cannot be a code of any system, since it would silently match nothing."""
    if _SCIENTIFIC.fullmatch(code):
        raise ValueError(
            f"a spreadsheet has turned a code into {code}, and its digits are lost. Get the list again, and "
            "do not save it from a spreadsheet"
        )
    if re.search(r"[,;\s]", code):
        raise ValueError(
            f"`{code}` is not one code. Separate codes by spaces, not commas, or in a list by rows"
        )


def check_listed_code(system: str, code: str) -> None:
    """Raises ValueError for a code, as `CodeSets.key` gives it, that its system cannot hold."""
    if system == "snomed" and not (re.fullmatch("[0-9]{6,18}", code) and _has_check_digit(code)):
        raise ValueError(
            f"{code} is not a SNOMED CT code. Spreadsheets round codes of over 15 digits: get the list "
            "again, or check its `system` and `column`"
        )
    if system in ("icd9", "icd10") and not _ICD_CODE.fullmatch(code):
        raise ValueError(f"{code} is not an ICD code. List each code, with no range or wildcard")
    if system == "omop" and not re.fullmatch("[0-9]{1,18}", code):
        raise ValueError(f"{code} is not an OMOP concept id. Check the list's `system` and `column`")


def _has_check_digit(code: str) -> bool:
    """Verhoeff's check, which multiplies the permuted digits in the dihedral group of order 10."""
    check = 0
    for position, digit in enumerate(map(int, reversed(code))):
        for _ in range(position % 8):
            digit = _VERHOEFF_STEP[digit]
        rotation = (check + digit if check < 5 else check - digit) % 5
        check = rotation if (check < 5) == (digit < 5) else rotation + 5
    return check == 0
