"""Checks whole columns by the rules that the record schema applies to one record."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.cells import EITHER_WAY, decode, encode_column
from dementia_risk.model.graph import Floats
from dementia_risk.model.table_columns import Column

Rows = NDArray[np.bool_]

_EITHER_WAY_HINT = (
    "The file does not show whether the mark in this number is for decimals or thousands: "
    "save it with commas between cells, decimal points and no thousands separators."
)


class Remark(NamedTuple):
    """A text, the rows that it concerns, and the input that it is about."""

    text: str
    rows: Rows
    input: str = "inputs"


class CheckedTable(NamedTuple):
    # A row per patient and a column per input, with NaN for missing and invalid cells.
    encoded: Floats
    errors: list[Remark]

    def slice(self, start: int, length: int) -> "CheckedTable":
        rows = slice(start, start + length)
        return CheckedTable(
            self.encoded[rows], [error._replace(rows=error.rows[rows]) for error in self.errors]
        )


def check_table(
    rules: Sequence[Input],
    frame: pl.DataFrame,
    columns: Mapping[str, Column],
    problems: pl.Series | None = None,
) -> CheckedTable:
    """`problems` gives the cause for each malformed row, none of whose cells can be trusted."""
    encoded = np.empty((frame.height, len(rules)), order="F")
    errors = []
    for position, rule in enumerate(rules):
        if (column := columns.get(rule.name)) is None:
            encoded[:, position] = np.nan
            continue
        cells = frame[column.header]
        encoded[:, position], invalid = encode_column(cells, column.rule)
        if column.doubt:
            invalid |= ~np.isnan(encoded[:, position])
            encoded[:, position] = np.nan
        if problems is not None:
            invalid &= problems.is_null().to_numpy()
        if invalid.any():
            errors += _errors(cells, column, invalid)
    if problems is not None:
        encoded[problems.is_not_null().to_numpy()] = np.nan
        errors += [Remark(text, problems.eq_missing(text).to_numpy()) for text in set(problems.drop_nulls())]
    return CheckedTable(encoded, errors)


def _errors(cells: pl.Series, column: Column, invalid: Rows) -> list[Remark]:
    rule = column.rule
    message = " ".join(filter(None, [rule.invalid_message, column.doubt]))
    if not (rule.is_numeric and cells.dtype == pl.String):
        return [Remark(message, invalid, rule.name)]
    either_way = invalid & cells.str.contains(EITHER_WAY).fill_null(False).to_numpy()
    return [
        Remark(message, invalid & ~either_way, rule.name),
        Remark(f"{message} {_EITHER_WAY_HINT}", either_way, rule.name),
    ]


def as_records(rules: Sequence[Input], encoded: Floats) -> list[dict[str, Any]]:
    """The valid cells of each row, as the inputs of one record."""
    return [
        {
            rule.name: decode(rule, value)
            for rule, value in zip(rules, row, strict=True)
            if not math.isnan(value)
        }
        for row in encoded.tolist()
    ]
