"""Training finds inputs under the names that scoring knows."""

import polars as pl
import pytest

from dementia_risk.clinical.vocabulary import vocabulary
from dementia_training.cohort.columns import Columns
from dementia_training.errors import CohortError


def read(name, other_uses=(), **cells):
    found = Columns(pl.DataFrame(cells), []).by_usual_name(vocabulary()[name], other_uses)
    return None if found is None else found.tolist()


def test_usual_names_answers_and_derived_inputs():
    assert read("sex", Gender=["Woman", "M"]) == [0, 1]
    assert read("bmi", height_cm=[200], weight_kg=[100]) == [25]
    assert read("age", DOB=["1940-06-01"], visit_date=["2010-05-31"]) == [69]


def test_nothing_from_after_baseline_is_taken():
    assert read("age", DOB=["1940-06-01"]) is None
    assert read("stroke_or_tia", stroke_date=["2020-01-01"]) is None
    assert read("stroke_or_tia", ["stroke"], stroke=["1"]) is None


def test_a_cell_that_cannot_be_read_stops_training():
    with pytest.raises(CohortError, match=r"Gender.*data row 3"):
        read("sex", Gender=["F", "M", "?"])
