"""What is read from damaged text is what the text says."""

import math
import re
from datetime import date

import polars as pl
from hypothesis import strategies as st

from dementia_risk.batch.upload import Upload
from dementia_risk.clinical.inputs import Input
from dementia_risk.model.cells import encode_column
from dementia_risk.records.dates import day_of, first_day, instant, last_day
from tests.charts import fhir
from tests.fuzz.damage import damaged_text, fuzz, refusals
from tests.tables import clinic
from tests.tables.clinic import scored_upload


def damaged_words(*texts):
    return st.one_of(map(damaged_text, texts)).map(lambda content: content.decode(errors="replace"))


@fuzz(150, damaged_words("2021-03-31", "2020-02", "1950", "2021-03-31T23:59:59.5+01:00"))
def test_dates(moment):
    assert not math.isnan(instant(moment))
    if day := day_of(moment):
        assert re.match(rf"{day}(\D|$)", moment)
        assert date.fromisoformat(first_day(day)) <= date.fromisoformat(last_day(day))


@fuzz(40, damaged_words("kg/m2", "kg/m2{calculated}"))
def test_a_damaged_unit_never_changes_the_number(unit):
    assert fhir.value("bmi", fhir.observation("39156-5", 27.5, unit)) in (27.5, None)


@fuzz(150, st.text("0123456789.,- \u00a0_'%<x²½①", min_size=1, max_size=7))
def test_a_number_keeps_its_digits_and_its_sign(cell):
    [value] = encode_column(pl.Series([cell]), Input(name="x", label="X", type="number")).values
    if not math.isnan(value) and (digits := re.sub("[^0-9]", "", cell).strip("0")):
        assert re.sub("[^0-9]", "", f"{value:.7f}").strip("0") == digits
        assert (value < 0) == ("-" in cell)


def risks(content):
    scored = scored_upload(Upload(content, fhir.models()["thin"], most_rows=100))
    return scored.select("id", "status", "probability").rows()


@fuzz(40, damaged_text(clinic.as_text([["new", *clinic.ROWS[0][1:]]])))
def test_a_damaged_row_never_changes_another_patients_risk(row):
    first, *others = clinic.ROWS
    before, after = clinic.as_text([clinic.HEADER, first]).encode(), clinic.as_text(others).encode()
    with refusals():
        damaged = risks(before + row + b"\n" + after)
        assert {each for each in damaged if each[0] in clinic.IDS} == set(risks(before + after))
