"""Reads a table's cells as people write them, and checks them by the rules that one record meets."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_readings import Reading


def check_table(
    checks: InputChecks,
    frame: pl.DataFrame,
    readings: Mapping[str, Reading],
    problems: pl.Series | None = None,
    reported: Sequence[tuple[Finding, Rows]] = (),
) -> Checked:
    """`problems` gives the cause for each malformed row, none of whose cells can be trusted.

    `reported` holds what was found of the rows outside the inputs' columns.
    """
    encoded = np.full((frame.height, len(checks.rules)), np.nan, order="F")
    is_sound = True if problems is None else problems.is_null().to_numpy()
    faults = list(reported)
    for position, rule in enumerate(checks.rules):
        if (reading := readings.get(rule.name)) is None:
            continue
        encoded[:, position], invalid, unclear = reading.read(frame)
        for hint, rows in invalid:
            faults += [(found, rows & is_sound) for found in checks.unreadable(rule.name, hint)]
        faults += [(finding("input_unknown", rule, note=why), rows & is_sound) for why, rows in unclear]
    if problems is not None:
        encoded[problems.is_not_null().to_numpy()] = np.nan
        for why in set(problems.drop_nulls()):
            faults.append((finding("invalid_record", "inputs", why=why), problems.eq_missing(why).to_numpy()))
    return checks.check_columns(encoded, faults)
