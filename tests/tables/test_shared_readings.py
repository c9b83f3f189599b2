"""A column is read once for all the models that read it alike, and apart for those that do not."""

import pytest
from msgspec.structs import replace

from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.model.table_readings import Column, shared

MMSE = Input(name="mmse", type="integer", label="MMSE", valid=(0, 30))


def is_shared(other):
    readings = shared({"one": {"mmse": Column("MMSE", MMSE)}, "two": {"mmse": other}})
    return readings["one"]["mmse"] is readings["two"]["mmse"]


def test_what_a_model_supports_has_no_part_in_reading():
    assert is_shared(Column("MMSE", replace(MMSE, supported=(18, 30), optional=True, label="Score")))


@pytest.mark.parametrize(
    "change",
    [
        {"valid": (0, 20)},
        {"type": "number"},
        {"unit": "points"},
        {"role": "eligibility"},
        {"coding": Coding("MMSE", missing_codes=("9",))},
    ],
)
def test_a_rule_that_reads_cells_differently_is_kept_apart(change):
    assert not is_shared(Column("MMSE", replace(MMSE, **change)))


def test_another_column_or_a_doubted_one_is_kept_apart():
    assert not is_shared(Column("MMSE 2", MMSE))
    assert not is_shared(Column("MMSE", MMSE, doubt="It may be out of 20."))
