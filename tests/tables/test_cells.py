import math

import polars as pl
import pytest
from msgspec.structs import replace

from dementia_risk.clinical.headers import match_headers
from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column

NUMBER = Input(name="x", label="X", type="number", unit="mmol/L")
YES_OR_NO = Input(name="x", label="X", type="boolean")
SEX = Input(name="x", label="X", type="category", values=("female", "male"))


def read(rule, *cells):
    values, invalid = encode_column(pl.Series(cells), rule)
    return [
        "invalid" if bad else None if math.isnan(value) else value
        for value, bad in zip(values.tolist(), invalid, strict=True)
    ]


def test_numbers_as_people_write_them():
    cells = {
        "1,5": 1.5,
        "0,125": 0.125,
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1 234": 1234,
        "1,234,567": 1234567,
    }
    cells |= {"\u22123": -3, "\uff17\uff12": 72, "1,5E-3": 0.0015, " 5 mmol/l": 5, "NA": None, " ": None}
    assert read(NUMBER, *cells) == list(cells.values())


@pytest.mark.parametrize(
    "cell",
    [
        "1,234",
        "200 mg/dL",
        ">1700",
        "5-6",
        "12%",
        "7 2",
        "1_0",
        "2¹",
        "inf",
        "1e999",
        "true",
        "1,2,3",
        "#REF!",
    ],
)
def test_doubtful_numbers_are_invalid(cell):
    assert read(NUMBER, cell, "1") == ["invalid", 1]


def test_types_that_are_no_numbers():
    assert read(NUMBER, True, None) == ["invalid", None]
    assert read(NUMBER, [1], None) == ["invalid", None]


def test_a_number_is_never_taken_for_a_sex():
    assert read(SEX, "1", "2", "0", "F", "Male") == ["invalid", "invalid", "invalid", 0, 1]


def test_missing_codes_belong_to_one_column_and_match_as_numbers():
    coded = replace(NUMBER, coding=Coding("X", {">1700": 1700}, ("88", "-4", "ND")))
    assert read(coded, "88.0", " -4", "nd", "89", ">1700") == [None, None, None, 89, 1700]
    assert read(coded, 88, 89) == [None, 89]
    assert read(NUMBER, "88") == [88]


def test_a_map_replaces_the_usual_numbers():
    coded = replace(YES_OR_NO, coding=Coding("X", {"1": False, "2": True}, ("9",)))
    assert read(coded, "1", "2.0", "9", "0", "yes") == [0, 1, None, "invalid", 1]


def test_a_category_wins_over_a_missing_word_and_keeps_a_case_that_matters():
    rule = replace(SEX, values=("NA", "aa", "Aa"))
    assert read(rule, "NA", "aa", "Aa", "AA", "") == [0, 1, 2, "invalid", None]


def test_headers_match_without_case_or_spacing_but_keep_marks_with_meaning():
    wanted = ["systolic_bp", "dsst_90s", "A1.1", "CD4-", "ab_c", "ab.c"]
    found = match_headers(wanted, ["Systolic BP ", "DSST 90s", "A11", "CD4", "ab.c", "ab_c"])
    assert found == {"systolic_bp": "Systolic BP ", "dsst_90s": "DSST 90s", "ab_c": "ab_c", "ab.c": "ab.c"}


def test_rival_headers_are_refused():
    with pytest.raises(DataError, match='"age" and "AGE" could each hold age'):
        match_headers(["age"], ["age", "AGE"])
