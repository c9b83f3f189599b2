"""The rules for a clinical number, on the bundled models."""

import contextlib
import math
import sqlite3
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_risk import load
from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import SettingsError
from dementia_risk.model.catalog import open_models
from dementia_risk.model.record_schema import RecordSchema
from tests.model.patients import PAQUID, THIN

MODELS = {name: load(name) for name in open_models()}


@pytest.mark.parametrize(
    ("change", "status", "name"),
    [
        *(({"age": age}, "invalid", "age") for age in (700, True, "75", math.nan, math.inf, 10**400, [75])),
        ({"diabetes": 1}, "invalid", "diabetes"),
        ({"sex": "F"}, "invalid", "sex"),
        ({"mmse": 27.5}, "invalid", "mmse"),
        ({"diabetis": True}, "invalid", "diabetis"),
        ({"age": 80}, "ineligible", "age"),
        ({"age": 59.9}, "ineligible", "age"),
        ({"dementia": True}, "ineligible", "dementia"),
        ({"bmi": None}, "insufficient_data", "bmi"),
        ({"age": 85, "bmi": None}, "ineligible", "age"),
        ({"age": 85, "bmi": 900}, "invalid", "bmi"),
    ],
)
def test_no_guess(change, status, name):
    result = MODELS["thin"].score(THIN | change)
    assert (result["status"], [error["input"] for error in result["errors"]]) == (status, [name])
    assert not result.keys() & {"probability", "band", "score", "contributions"}


def test_fractional_ages_and_numpy_values_are_scored():
    result = MODELS["thin"].score(THIN | {"age": np.float64(79.9), "aspirin": np.False_, "mmse": 28.0})
    assert result["status"] == "scored"


def test_a_row_that_may_repeat_a_name_is_no_record():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 75 age, 28 mmse, 20 mmse").fetchone()
    assert MODELS["paquid-mmse-5y"].score(row)["status"] == "invalid"
    assert MODELS["paquid-mmse-5y"].score(MappingProxyType(dict(row)))["status"] == "scored"


@pytest.mark.parametrize(
    ("valid", "taken", "refused"),
    [
        ((0, math.inf), [0, 7, 1e300], [-1, math.inf]),
        ((1e20, 1e30), [10**25], [2**63 - 1]),
        ((0.2, 0.8), [0.5], [0, 1]),
    ],
)
def test_unusual_ranges(valid, taken, refused):
    schema = RecordSchema([Input(name="x", type="number", label="X", valid=valid)])
    assert not any(schema.load({"x": value})[1] for value in taken)
    assert all(schema.load({"x": value})[1] for value in [*refused, math.nan, np.datetime64("NaT")])


def test_a_decimal_from_a_database_is_a_number():
    thin = MODELS["thin"]
    assert thin.score(THIN | {"bmi": Decimal("27.5")}) == thin.score(THIN | {"bmi": 27.5})
    for wrong in ({"bmi": Decimal("NaN")}, {"bmi": Decimal("sNaN")}, {"mmse": Decimal("28.5")}):
        assert thin.score(THIN | wrong)["status"] == "invalid"


@pytest.mark.parametrize("sign", [{"mmse": 23}, {"moca": 25}, {"memory_complaint": True}])
def test_signs_of_impairment_always_get_advice(sign):
    thin, paquid = MODELS["thin"], MODELS["paquid-5y"]
    results = [
        thin.score(THIN | sign),
        paquid.score(PAQUID | sign),
        paquid.score(sign),
        thin.score({"age": 700} | sign),
    ]
    assert [result["status"] for result in results] == [
        "ineligible",
        "scored",
        "insufficient_data",
        "invalid",
    ]
    for result in results:
        assert "diagnostic assessment" in result["advice"][0]


def test_normal_scores_get_no_advice():
    assert MODELS["thin"].score(THIN | {"mmse": 24, "moca": 26, "memory_complaint": False})["advice"] == []


def values_for(rule):
    if not rule.is_numeric:
        return st.sampled_from(rule.values or (False, True))
    low, high = rule.supported or rule.valid
    return st.integers(int(low), int(high)) if rule.type == "integer" else st.floats(low, high)


@pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
@given(data=st.data())
def test_contributions_add_up_by_one_factor(model, data):
    rules = [rule for rule in model.manifest.inputs if rule.role == "predictor" or not rule.optional]
    record = {
        rule.name: data.draw(values_for(rule) | st.none() if rule.optional else values_for(rule))
        for rule in rules
    }
    result = model.score(record)
    assert 0 < result["probability"] < 1
    for scale in ("score", "probability"):
        total = result["baseline"][scale] + sum(part[scale] for part in result["contributions"])
        assert total == pytest.approx(result[scale], abs=1e-9)
    factors = [
        part["probability"] / part["score"] for part in result["contributions"] if abs(part["score"]) > 1e-9
    ]
    assert all(factor == pytest.approx(factors[0]) and factor > 0 for factor in factors)
    if (evidence := result["calibration"]) and evidence["low"] is not None:
        assert evidence["low"] <= evidence["observed"] <= evidence["high"]


def test_a_site_sets_its_own_bands_and_moca_cut_off(monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"paquid-5y": {"raised": 0.01}}')
    monkeypatch.setenv("DEMENTIA_RISK_MOCA_CUTOFF", "23")
    model = load("paquid-5y")
    result = model.score(PAQUID | {"moca": 23})
    assert (result["band"], result["advice"]) == ("raised", [])
    assert MODELS["paquid-5y"].score(PAQUID)["band"] == "low"
    assert model.manifest.bands.raised.sensitivity is None


@pytest.mark.parametrize(
    "bands", ['{"thin": {"raised": 5}}', '{"thin": {"raised": 0.5}}', '{"thim": {}}', "thin"]
)
def test_a_wrong_band_setting_stops_start_up(monkeypatch, bands):
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", bands)
    with pytest.raises(SettingsError, match="DEMENTIA_RISK_BANDS"):
        open_models()
