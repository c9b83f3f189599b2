"""SPSS, Stata and SAS files, whose columns and values may have labels."""

import re
from typing import NamedTuple

import msgspec
import polars as pl

from dementia_risk.clinical.column_names import may_hold_a_sign
from dementia_risk.errors import DataError
from dementia_risk.records.tables.apart import CAP_BYTES, run_apart
from dementia_risk.records.tables.layout import Names, name_columns
from dementia_risk.records.tables.source import Source
from dementia_risk.records.tables.table import Table, rows_per_batch


class Kind(NamedTuple):
    """A format: the program that writes it, pyreadstat's reader, and how its files begin."""

    program: str
    reader: str
    start: bytes


_KINDS = (
    Kind("SPSS", "read_sav", rb"\$FL[23]@"),
    # Before version 13, a Stata file begins with its release, its byte order and a 1.
    Kind("Stata", "read_dta", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    Kind("SAS", "read_sas7bdat", rb"\x00{12}\xc2\xea\x81\x60"),
    Kind("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB"),
)
_MEANS_MISSING = re.compile(
    r"(?i)\W*(missing( data| value)?|unknown|refused|declined|do(n.?t| not) know|no (answer|response|data)"
    r"|n/?a|not (applicable|available|known|asked|answered|done|tested|assessed|recorded|collected))\W*"
)
_NO_SAS_LABELS = "A SAS file holds no value labels, so its codes were read as they stand."


class _Column(msgspec.Struct):
    name: str
    label: str
    cells: msgspec.Raw
    value_labels: dict[str, str]


def labelled_kind(start: bytes) -> Kind | None:
    """The format of a file that begins with these bytes, if it is one of those read here."""
    return next((kind for kind in _KINDS if re.match(kind.start, start)), None)


def open_labelled(source: Source, kind: Kind, wanted: Names | None, numbers: Names) -> Table:
    """The table as text, with value labels in place of codes except in the columns of `numbers`.

    Given `wanted`, a column whose name is not among them may be headed by its label.
    """
    is_upload = source.most_bytes is not None
    with source.open() as stream:
        answer = run_apart(kind.reader, stream.read(), is_capped=is_upload)
    if answer is None:
        too_large = f", or take more than {CAP_BYTES // 2**20} MB to open" if is_upload else ""
        raise DataError(
            f"{source.name} cannot be read as a file of {kind.program}: it may be damaged or cut short"
            f"{too_large}. Save it again, or export it as CSV."
        )
    source.check_size(len(answer))
    columns = msgspec.json.decode(answer, type=list[_Column])
    if not columns:
        raise DataError(f"{source.name} is empty. It needs a row for each patient.")
    source.check_count("columns", len(columns))
    headers = name_columns([_heading(column, wanted) for column in columns])
    series, labelled = [], []
    for header, column in zip(headers, columns, strict=True):
        cells = pl.Series(header, msgspec.json.decode(column.cells), pl.String)
        source.check_count("cells, empty ones included", len(cells) * len(columns))
        labels = {
            code: text for code, text in column.value_labels.items() if not _MEANS_MISSING.fullmatch(text)
        }
        if missing_codes := list(column.value_labels.keys() - labels.keys()):
            cells = cells.replace(missing_codes, None)
        if labels and header not in numbers and _is_category(cells, labels):
            # A bare 1 would be read as yes, whatever the other codes mean.
            cells = cells.replace_strict(labels, default=cells + " (no label)")
            labelled.append(header)
        series.append(cells)
    frame = pl.DataFrame(series)
    notes = (
        [f"Value labels were read in place of codes in {len(labelled)} of the columns."] if labelled else []
    )
    if kind.program == "SAS":
        notes.append(_NO_SAS_LABELS)
    return Table(headers, lambda _: frame.iter_slices(rows_per_batch(frame.width)), notes=notes)


def _heading(column: _Column, wanted: Names | None) -> str:
    """A column named q12 must not be ignored when its label says that it holds dementia."""
    if wanted is None or not column.label or column.name in wanted:
        return column.name
    if column.label in wanted:
        return column.label
    return f"{column.name}: {column.label}" if may_hold_a_sign(column.label) else column.name


def _is_category(cells: pl.Series, labels: dict[str, str]) -> bool:
    """Whether the labels are the column's answers, rather than remarks on some points of a score."""
    unlabelled = set(cells.drop_nulls().unique()) - labels.keys()
    if not unlabelled:
        return True
    from_zero, from_one = (set(map(str, range(first, first + len(labels)))) for first in (0, 1))
    return len(labels) >= max(2, len(unlabelled)) and set(labels) in (from_zero, from_one)
