"""Checks what was read from a table's cells by the rules that one record meets."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_readings import Read


def check_table(
    checks: InputChecks,
    reads: Mapping[str, Read],
    height: int,
    problems: pl.Series | None = None,
    reported: Sequence[tuple[Finding, Rows]] = (),
) -> Checked:
    """Checks `height` rows, given what was read of each input that the table has.

    `problems` gives the cause for each malformed row, none of whose cells can be trusted.
    `reported` holds what was found of the rows outside the inputs' columns.
    """
    encoded = np.full((height, len(checks.rules)), np.nan, order="F")
    is_sound = True if problems is None else problems.is_null().to_numpy()
    faults = list(reported)
    for position, rule in enumerate(checks.rules):
        if rule.name not in reads:
            continue
        encoded[:, position], invalid, unclear = reads[rule.name]
        for hint, rows in invalid:
            faults += [(found, rows & is_sound) for found in checks.unreadable(rule.name, hint)]
        faults += [(finding("input_unknown", rule, note=why), rows & is_sound) for why, rows in unclear]
    if problems is not None:
        encoded[problems.is_not_null().to_numpy()] = np.nan
        for why in set(problems.drop_nulls()):
            faults.append((finding("invalid_record", "inputs", why=why), problems.eq_missing(why).to_numpy()))
    return checks.check_columns(encoded, faults)
