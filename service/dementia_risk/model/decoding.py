"""Turns checked rows back into values as a caller writes them, as `Input.decode` does for one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats

# With fewer rows, setting up a column takes longer than decoding its values one by one.
FEWEST_ROWS_BY_COLUMN = 40


def decoded(rules: Sequence[Input], encoded: Floats) -> NDArray[np.object_]:
    """The values of a matrix that has a column for each rule. A missing value is None."""
    if len(encoded) < FEWEST_ROWS_BY_COLUMN:
        return np.array([list(map(Input.decode, rules, row)) for row in encoded.tolist()], object)
    values = encoded.astype(object)
    for rule, own, numbers in zip(rules, values.T, encoded.T, strict=True):
        # A fraction stands for itself. The others are few, and each is decoded once.
        rows = np.flatnonzero(~(np.floor(numbers) < numbers))
        distinct, positions = np.unique(numbers[rows], return_inverse=True)
        own[rows] = np.array(list(map(rule.decode, distinct.tolist())), object)[positions]
    return values
