"""Decoding whole columns gives what decoding each value does."""

import numpy as np
import pytest

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.decoding import FEWEST_ROWS_BY_COLUMN, decoded

CHOICES = [
    (Input(name="bmi", type="number", label="BMI"), [21.5, 22, -0.25, -0.0, 1e15, np.nan]),
    (Input(name="mmse", type="integer", label="MMSE"), [0, 30, np.nan]),
    (Input(name="stroke", type="boolean", label="Stroke"), [0, 1, np.nan]),
    (Input(name="fifth", type="category", label="Fifth", values=("1", "2")), [0, 1, np.nan]),
    (Input(name="dose", type="number", label="Dose"), [0.5]),
]


@pytest.mark.parametrize("rows", [1, FEWEST_ROWS_BY_COLUMN - 1, 5 * FEWEST_ROWS_BY_COLUMN])
def test_values_and_their_types_are_those_of_one_value(rows):
    rules = [rule for rule, _ in CHOICES]
    encoded = np.column_stack([np.resize(np.array(values, float), rows) for _, values in CHOICES])
    expected = [list(map(Input.decode, rules, row)) for row in encoded.tolist()]
    assert repr(decoded(rules, encoded).tolist()) == repr(expected)
