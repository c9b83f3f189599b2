"""Checks the codes that a column is said to use, and looks for signs that it uses others."""

import math

import numpy as np
import polars as pl
from msgspec.structs import replace

from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column


def checked_coding(coding: Coding | None, rule: Input) -> Coding | None:
    """What a code stands for is read as a cell is, so that a map may say `yes` or `true`."""
    if not coding or not coding.map:
        return coding
    meanings = pl.Series(map(str, coding.map.values()))
    encoded = encode_column(meanings, replace(rule, coding=None)).values.tolist()
    for code, meaning, value in zip(coding.map, meanings, encoded, strict=True):
        if math.isnan(value):
            raise DataError(f"The code {code} is mapped to {meaning}, but {rule.invalid_message}")
    return replace(coding, map=dict(zip(coding.map, map(rule.decode, encoded), strict=True)))


def doubt_about_scale(cells: pl.Series, rule: Input) -> str | None:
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
        is_common = (numbers > highest).sum() >= np.isfinite(numbers).sum() / 5
        steps = range(1, 6) if highest == 5 else range(1, 4)
        if is_common and sum(highest + step in numbers for step in steps) >= 3:
            return f"Its column runs on past {highest:g}, as another scale would: convert or map it."
    return None
