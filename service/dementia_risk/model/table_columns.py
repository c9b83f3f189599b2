"""Which column of a table holds each of a model's inputs, and how it is written."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from dementia_risk.clinical.headers import ambiguous_columns, match_headers
from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column

# In order of preference.
ID_NAMES = ("id", "patient_id", "person_id", "subject_id", "participant_id", "patient", "mrn")

# A user's own word on where inputs are: a header, or a header with its codes.
ColumnMap = Mapping[str, str | Coding]


class Column(NamedTuple):
    header: str
    rule: Input  # with the coding that applies to this column
    # Why none of the column's values can be trusted.
    doubt: str | None = None


def wanted_headers(rules: Iterable[Input], mapped: ColumnMap) -> list[str]:
    """Every header that could hold the id or an input."""
    return [*ID_NAMES, *map(_header, mapped.values()), *(name for rule in rules for name in _names(rule))]


def find_id(headers: Collection[str], mapped: ColumnMap) -> str | None:
    """The header of the column that identifies patients, or None if there is none."""
    if "id" in mapped:
        return _mapped_header("id", mapped, headers)
    return next((header for name in ID_NAMES for header in match_headers([name], headers).values()), None)


def find_columns(rules: Collection[Input], sample: pl.DataFrame, mapped: ColumnMap) -> dict[str, Column]:
    """The columns of the inputs that the table has, judged from its first rows."""
    headers = sample.columns
    unmapped = [name for rule in rules if rule.name not in mapped for name in _names(rule)]
    found = match_headers(unmapped, headers)
    columns = {}
    for rule in rules:
        if rule.name in mapped:
            header, own = _mapped_header(rule.name, mapped, headers), mapped[rule.name]
        elif rivals := list(dict.fromkeys(found[name] for name in _names(rule) if name in found)):
            if len(rivals) > 1:
                raise ambiguous_columns(rule.name, rivals)
            header = own = rivals[0]
        else:
            continue
        coding = own if isinstance(own, Coding) else _own_coding(rule, header)
        coded = replace(rule, coding=_checked(coding, rule))
        columns[rule.name] = Column(header, coded, _doubt(sample[header], coded))
    return columns


def check_mapped_names(rules: Iterable[Input], mapped: ColumnMap) -> None:
    """Refuses a column that is mapped to no known input."""
    known = dict.fromkeys(["id", *(rule.name for rule in rules)])
    if unknown := [name for name in mapped if name not in known]:
        raise DataError(f"A column is mapped to {unknown[0]}, but the inputs are {', '.join(known)}.")


def _names(rule: Input) -> list[str]:
    # "Age (years)" is the input `age`, but "Age (months)" is not.
    with_unit = [f"{rule.name} ({rule.unit})", f"{rule.label} ({rule.unit})"] if rule.unit else []
    return [rule.name, *with_unit, *([rule.coding.column] if rule.coding else [])]


def _header(entry: str | Coding) -> str:
    return entry if isinstance(entry, str) else entry.column


def _mapped_header(name: str, mapped: ColumnMap, headers: Collection[str]) -> str:
    header = _header(mapped[name])
    if header in headers and f"{header} " not in headers:
        return header
    if found := match_headers([header], headers):
        return found[header]
    raise DataError(f'{name} is mapped to "{header}", but the table has no such column. Check its spelling.')


def _own_coding(rule: Input, header: str) -> Coding | None:
    """The codes of the export that the model was trained on say nothing about any other column."""
    return rule.coding if rule.coding and match_headers([rule.coding.column], [header]) else None


def _checked(coding: Coding | None, rule: Input) -> Coding | None:
    """What a code stands for is read as a cell is, so that a map may say `yes` or `true`."""
    if not coding or not coding.map:
        return coding
    meanings = pl.Series(map(str, coding.map.values()))
    encoded = encode_column(meanings, replace(rule, coding=None)).values.tolist()
    for code, meaning, value in zip(coding.map, meanings, encoded, strict=True):
        if math.isnan(value):
            raise DataError(f"The code {code} is mapped to {meaning}, but {rule.invalid_message}")
    return replace(coding, map=dict(zip(coding.map, map(rule.decode, encoded), strict=True)))


def _doubt(cells: pl.Series, rule: Input) -> str | None:
    """Signs that a column is on another scale, where even its cells in range would be misread."""
    if rule.type not in ("boolean", "integer") or (rule.coding and rule.coding.map):
        return None
    numbers = encode_column(cells, replace(rule, type="number", valid=None)).values
    if rule.type == "boolean":
        # NHANES writes yes as 1 and no as 2, and other surveys the reverse.
        if 1 in numbers and 2 in numbers and 0 not in encode_column(cells, rule).values:
            return f"Its column holds 1 and 2, and either could mean yes: map the codes of {rule.name}."
    elif rule.valid:
        # Such as tenths given for fifths. Typing errors are few, and missing codes stand apart.
        highest = rule.valid[1]
        is_common = (numbers > highest).sum() >= max(30, np.isfinite(numbers).sum() / 3)
        if is_common and all(highest + step in numbers for step in (1, 2, 3)):
            return f"Its column runs on past {highest:g}, as another scale would: convert or map it."
    return None
