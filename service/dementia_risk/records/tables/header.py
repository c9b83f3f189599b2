"""Reads a table's header, which may take two rows, and refuses a second table above or beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dementia_risk.clinical.headers import header_key
from dementia_risk.errors import DataError
from dementia_risk.records.tables.layout import Names, Row, filled, is_figure, is_record, name_columns
from dementia_risk.records.tables.table import rows_per_batch

ONE_TABLE = "Keep one table under one header, or put each on a sheet or in a file of its own."

# A label made only of these words sorts columns without changing their meaning. Any other label is kept.
_SORTING_WORDS = re.compile(
    r"(?i)((patients?|participant|personal|basic|general|current|other|and|details|info|information|data"
    r"|(socio)?demographics?|identifiers?|identification|characteristics|clinical|medical|past|history|pmh"
    r"|conditions|diagnoses|co-?morbidit(y|ies)|health|risk|factors|(cardio)?vascular|lifestyle|social"
    r"|cognition|cognitive|tests?|screening|assessments?|scores|results|measures|measurements|vitals"
    r"|observations|examination|anthropometry|medications?|medicines|drugs|treatments?)\b[\s&/,]*)+"
)
_TREATMENT = re.compile(r"(?i)medication|medicine|drug|treatment")
_ILLNESS = re.compile(r"(?i)(dementia|depression|diabetes|hypertension|stroke)")
_SOMEONE_ELSE = re.compile(
    r"(?i)\b(family (history|hx)|family$|fhx?|relatives?|mother|father|parents?|siblings?|spouse|carer)\b"
)
_IDENTIFIER = re.compile(r"(?i)(^|[\s_])(id|no\.?|number|mrn|name|patient)$")
_MOST_WORDS_IN_LABEL = 4
_MOST_GAPS = 20


class Merge(NamedTuple):
    """Cells that a sheet shows as one, by their top row and their columns, counted from 0."""

    row: int
    columns: range


class Header(NamedTuple):
    """A table's column names, and the rows that they came from."""

    names: list[str]
    rows: Sequence[Row]
    first_data_row: int
    notes: list[str]


def read_header(
    where: str, rows: Sequence[Row], position: int, wanted: Names, merges: Sequence[Merge] = ()
) -> Header:
    """The header at `position` of the first rows, joined with the row above or below if it takes two.

    `where` names the file or sheet in errors.
    """
    width = len(rows[position])
    rows = rows[: position + max(2, rows_per_batch(width) // 50)]
    texts = [[(cell or "").strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    top = bottom = position
    if position + 1 < len(rows) and _is_lower_row(texts[position], texts[position + 1], wanted):
        bottom += 1
    while (above := _labels_above(texts, top, bottom, wanted, merges)) is not None:
        if top < bottom:
            raise DataError(
                f"{where} has a header of three or more rows. Give each column one name, in one row."
            )
        top = above
    cells, notes = texts[position], []
    if top < bottom:
        spans = [merge.columns for merge in merges if merge.row == top]
        cells = _joined(where, texts[top][:width], texts[bottom][:width], wanted, spans)
        notes.append(f"Rows {top + 1} and {bottom + 1} were read together as the header.")
    notes += _check_above(where, texts[:top], len(filled(cells)))
    _check_beside(where, cells, texts[bottom + 1 :], wanted)
    return Header(name_columns(cells), texts[top : bottom + 1], bottom + 1, notes)


def _is_lower_row(upper: list[str], lower: list[str], wanted: Names) -> bool:
    """Whether the row under the header finishes it, rather than being the first patient."""
    if not any(upper) or any(lower[len(upper) :]):
        return False
    first = next(column for column, cell in enumerate(upper) if cell)
    if lower[first] and lower[first] not in wanted:
        return False
    divided: set[int] = set()
    for column in range(first + 1, len(upper)):
        left, right = lower[column - 1 : column + 1]
        is_continued = upper[column] in ("", upper[column - 1])
        if is_continued and left and right and bool(is_figure(left)) == bool(is_figure(right)):
            divided |= {column - 1, column}
    if any(is_figure(cell) for column, cell in enumerate(lower) if column not in divided):
        return False
    return bool(divided) or (not lower[first] and wanted.count_in(lower) > 0)


def _labels_above(
    texts: list[list[str]], top: int, bottom: int, wanted: Names, merges: Sequence[Merge]
) -> int | None:
    """The position of a row of group labels over the header, if what stands there is more than a title."""
    above = next((row for row in reversed(range(top)) if any(texts[row])), None)
    if above is None or texts[above][0].startswith("#"):
        return None
    upper, lower = texts[above], texts[bottom]
    labels = {
        column: cell
        for column, cell in enumerate(upper[: len(lower)])
        if cell and len(cell.split()) <= _MOST_WORDS_IN_LABEL and not re.search(r":\s*\S|\d[/.-]\d", cell)
    }
    first = next((column for column, cell in enumerate(lower) if cell or texts[top][column]), 0)
    if any(_SOMEONE_ELSE.search(cell) and column > first for column, cell in labels.items()):
        return above
    if above < top - 1 or max(labels, default=first) == first or upper[first].endswith(":"):
        return None
    keys = list(map(header_key, filled(lower)))
    is_group_row = (
        not upper[first]
        or len(set(keys)) < len(keys)
        or any(merge.row == above and merge.columns.start in labels for merge in merges)
        or any(_SOMEONE_ELSE.search(cell) for cell in labels.values())
        or any(_SORTING_WORDS.fullmatch(cell) for cell in labels.values())
        or any(cell in wanted and not lower[column] for column, cell in labels.items())
        or any(f"{cell} {lower[column]}" in wanted for column, cell in labels.items())
    )
    return above if is_group_row else None


def _joined(where: str, upper: list[str], lower: list[str], wanted: Names, spans: list[range]) -> list[str]:
    """One name for each column. A label covers its merged cells, or failing those the blanks to its right."""
    repeats = Counter(map(header_key, lower))
    # Where ungrouped columns are named in the upper row, a blank there can only continue a label.
    blanks_continue = any(above and not below for above, below in zip(upper, lower, strict=True))
    names = []
    start = 0
    for column, name in enumerate(lower):
        if upper[column]:
            start = column
        label = upper[start]
        span = next((span for span in spans if span.start == start and len(span) > 1), None)
        is_guessed = column > start and span is None
        if (span and column not in span) or (is_guessed and not all(lower[start : column + 1])):
            label = ""
        is_clear = name in wanted and repeats[header_key(name)] == 1
        if not label or header_key(label) == header_key(name) or (is_clear and _only_sorts(label, name)):
            names.append(name)
        elif is_guessed and is_clear and not blanks_continue:
            raise DataError(
                f'{where} has a header of two rows, and "{label}" may or may not cover "{name}". '
                "Give each column its full name, in one row."
            )
        else:
            names.append(f"{label} {name}".strip())
    return names


def _only_sorts(label: str, name: str) -> bool:
    # Under "Medication", "Depression" means its treatment.
    if _TREATMENT.search(label) and _ILLNESS.fullmatch(name):
        return False
    return bool(_SORTING_WORDS.fullmatch(label))


def _check_above(where: str, rows: list[list[str]], width: int) -> list[str]:
    """Refuse rows of patients above the header. A single such row may be a title, and gets a note."""
    records = [
        number
        for number, row in enumerate(rows, 1)
        if is_record(row, max(3, width * 2 // 3)) and not row[0].startswith("#") and not row[0].endswith(":")
    ]
    if len(records) > 1:
        raise DataError(f"{where} has a second table above its header, from row {records[0]}. {ONE_TABLE}")
    return [f"Row {number} is above the header, and was not read as a patient." for number in records]


def _check_beside(where: str, header: list[str], body: list[list[str]], wanted: Names) -> None:
    """Refuse a table past an empty column, since its rows need not be the same patients'."""
    gaps = [column for column in range(1, len(header)) if header[column - 1] and not header[column]]
    for gap in gaps[:_MOST_GAPS]:
        if any(row[gap] for row in body):
            continue
        left, right = filled(header[:gap]), filled(header[gap:])
        starts_afresh = bool(right) and (right[0] in Names(left) or bool(_IDENTIFIER.search(right[0])))
        runs_longer = any(any(row[gap:]) and not any(row[:gap]) for row in body)
        starts_lower = not right and any(wanted.count_in(row[gap:]) >= 2 for row in body)
        if starts_lower or (wanted.count_in(right) and (starts_afresh or runs_longer)):
            raise DataError(f'{where} has a second table to the right of "{left[-1]}". {ONE_TABLE}')
