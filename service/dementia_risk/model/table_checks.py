"""Reads a table's cells as people write them, and checks them by the rules that one record meets."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.model.cells import EITHER_WAY, encode_column
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_columns import Column

_EITHER_WAY_HINT = (
    "The file does not show whether the mark in this number is for decimals or thousands: "
    "save it with commas between cells, decimal points and no thousands separators."
)


def check_table(
    checks: InputChecks, frame: pl.DataFrame, columns: Mapping[str, Column], problems: pl.Series | None = None
) -> Checked:
    """`problems` gives the cause for each malformed row, none of whose cells can be trusted."""
    encoded = np.full((frame.height, len(checks.rules)), np.nan, order="F")
    faults: list[tuple[Finding, Rows]] = []
    for position, rule in enumerate(checks.rules):
        if (column := columns.get(rule.name)) is None:
            continue
        cells = frame[column.header]
        encoded[:, position], invalid = encode_column(cells, column.rule)
        if column.doubt:
            invalid |= ~np.isnan(encoded[:, position])
            encoded[:, position] = np.nan
        if problems is not None:
            invalid &= problems.is_null().to_numpy()
        if invalid.any():
            for hint, rows in _hints(cells, column, invalid):
                faults += [(found, rows) for found in checks.unreadable(rule.name, hint)]
    if problems is not None:
        encoded[problems.is_not_null().to_numpy()] = np.nan
        for why in set(problems.drop_nulls()):
            faults.append((finding("invalid_record", "inputs", why=why), problems.eq_missing(why).to_numpy()))
    return checks.check_columns(encoded, faults)


def _hints(cells: pl.Series, column: Column, invalid: Rows) -> list[tuple[str, Rows]]:
    """What to add to the error, and for which of the invalid rows."""
    hint = column.doubt or ""
    if not (column.rule.is_numeric and cells.dtype == pl.String):
        return [(hint, invalid)]
    either_way = invalid & cells.str.contains(EITHER_WAY).fill_null(False).to_numpy()
    return [(hint, invalid & ~either_way), (f"{hint} {_EITHER_WAY_HINT}".strip(), either_way)]
