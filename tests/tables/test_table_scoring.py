"""Column-wise checks and the record schema must give the same statuses, reasons, advice and numbers."""

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dementia_risk
from dementia_risk import load
from dementia_risk.batch.upload import Upload
from dementia_risk.clinical.inputs import ANY_NUMBER
from dementia_risk.errors import DataError
from dementia_risk.model.catalog import open_models
from tests.tables.clinic import HEADER, IDS, RECORDS, ROWS, as_text, results_of_upload, scored_upload

MODELS = {name: load(name) for name in open_models()}
THIN = MODELS["thin"]


def good(rule):
    if not rule.is_numeric:
        return st.sampled_from(rule.values or (False, True))
    low, high = rule.supported or rule.valid or ANY_NUMBER
    return st.integers(int(low), int(high)) if rule.type == "integer" else st.floats(low, high)


def awkward(rule):
    """Values whose text says the same as their JSON: "72" would be an age in a file, but not in a record."""
    wrong = [None, "oops", -1e9, 2.5, float("inf")]
    if not rule.is_numeric:
        return st.sampled_from(wrong) | good(rule)
    ends = [*(rule.valid or ANY_NUMBER), *(rule.supported or ()), 23, 24, 25, 26]
    return st.sampled_from([*wrong, True, *(end + step for end in ends for step in (-1, -1e-9, 0, 0.9, 1))])


@st.composite
def records(draw, model):
    rules = model.manifest.inputs
    record = {
        rule.name: None if rule.optional and rule.role != "predictor" else draw(good(rule)) for rule in rules
    }
    return record | {
        rule.name: draw(awkward(rule)) for rule in draw(st.lists(st.sampled_from(rules), max_size=3))
    }


def as_row(model, result):
    """What the table should say, from a record's result."""
    evidence, interval = result.get("calibration") or {}, result.get("interval", {})
    scale = "probability" if model.is_risk else "estimate"
    parts = {part["input"]: part[scale] for part in result.get("contributions", [])}
    sums = {part["modality"]: part[scale] for part in result.get("modalities", [])}
    figures = {"interval_low": interval.get("low"), "interval_high": interval.get("high")}
    if model.is_risk:
        figures = {"band": result.get("band"), "observed": evidence.get("observed")}
        figures |= {"observed_low": evidence.get("low"), "observed_high": evidence.get("high")}
    if model.graph.gives("average"):
        figures["average"] = result.get("average")
    points = {point["years"]: point for point in result.get("curve", [])}
    curves = {
        f"{name}_{year}y": points.get(year, {}).get(name)
        for name in ("probability", "death")
        for year in model.manifest.curve_years
    }
    return {
        "model": result["model"]["id"],
        "status": result["status"],
        scale: result.get(scale),
        **figures,
        **{f"contribution_{rule.name}": parts.get(rule.name) for rule in model.manifest.predictors},
        **{f"modality_{name}": sums.get(name) for name in model.modalities},
        **curves,
        "advice": " ".join(result["advice"]) or None,
        "reason": " ".join(error["message"] for error in result.get("errors", [])) or None,
        "model_version": result["model"]["version"],
        "missing": ", ".join(result.get("missing", [])) or None,
        "warnings": " ".join(result.get("warnings", [])) or None,
    }


def assert_agrees(model, scored, given_records):
    for row, result in zip(scored.to_dicts(), model.score_many(given_records), strict=True):
        expected = as_row(model, result)
        assert list(row) == list(expected)
        assert row == {
            name: pytest.approx(value, rel=1e-12, abs=1e-15) if isinstance(value, float) else value
            for name, value in expected.items()
        }


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@settings(max_examples=20)
@given(data=st.data())
def test_tables_and_records_agree(model, data):
    drawn = data.draw(st.lists(records(model), min_size=1, max_size=12))
    columns = {name: [record[name] for record in drawn] for name in drawn[0]}
    as_text = {name: [None if v is None else str(v) for v in values] for name, values in columns.items()}
    typed = {
        name: values if len({type(v) for v in values if v is not None}) == 1 else as_text[name]
        for name, values in columns.items()
    }
    assert_agrees(model, model.score_table(pl.DataFrame(as_text)), drawn)
    assert_agrees(model, model.score_table(pl.DataFrame(typed)), drawn)
    assert_agrees(model, pl.from_pandas(model.score_table(pd.DataFrame(columns))), drawn)


def test_every_combination_of_many_reasons():
    names = [rule.name for rule in THIN.manifest.inputs if not rule.optional]
    drawn = [
        {name: "x" if bits >> place & 1 else None for place, name in enumerate(names)}
        for bits in range(2 ** len(names))
    ]
    assert_agrees(THIN, THIN.score_table(pl.DataFrame(drawn, dict.fromkeys(names, pl.String))), drawn)


def test_a_continuous_model_has_an_estimate_and_an_interval(continuous_model):
    model = dementia_risk.load(continuous_model)
    drawn = [{"age": 70.0}, {"age": None}, {"age": 80.5}]
    scored = model.score_table(pl.DataFrame(drawn))
    assert scored["status"].to_list() == ["scored", "insufficient_data", "scored"]
    assert "modality_clinical" in scored.columns
    assert_agrees(model, scored, drawn)


def test_pandas_keeps_its_index_and_ids():
    frame = pd.DataFrame(ROWS, columns=HEADER, index=[9, 3, 3, 1]).convert_dtypes()
    scored = THIN.score_table(frame)
    assert (list(scored.index), list(scored["id"])) == ([9, 3, 3, 1], IDS)
    assert_agrees(THIN, pl.from_pandas(scored.drop(columns="id")), RECORDS)


def test_no_rows_give_no_rows_with_the_same_columns():
    frame = pl.DataFrame(RECORDS)
    assert THIN.score_table(frame.clear()).equals(THIN.score_table(frame).clear())


def test_a_repeated_column_is_refused():
    with pytest.raises(DataError, match="could each hold age"):
        THIN.score_table(pd.DataFrame([[70, 71]], columns=["age", "age"]))
    with pytest.raises(DataError, match="could each hold age"):
        Upload(b"age,age\n70,71\n", THIN, most_rows=9)


def test_a_column_in_another_unit_is_not_taken_for_the_input():
    frame = pl.DataFrame(RECORDS[:1]).rename({"age": "Age (months)"})
    assert THIN.score_table(frame)["status"].to_list() == ["insufficient_data"]


def test_yes_and_no_written_as_one_and_two_are_not_guessed():
    scored = THIN.score_table(pl.DataFrame(RECORDS).with_columns(diabetes=pl.Series([1, 2, 2, 1])))
    assert set(scored["status"]) == {"invalid"}
    assert "either could mean yes" in scored["reason"][0]


def test_tenths_are_not_taken_for_fifths():
    def statuses(values):
        frame = pl.DataFrame(RECORDS[:1] * len(values)).with_columns(deprivation_fifth=pl.Series(values))
        return THIN.score_table(frame)["status"].to_list()

    assert statuses([*range(1, 11)] * 10) == ["invalid"] * 100
    assert statuses([1, 9] * 50) == ["scored", "invalid"] * 50


def test_decimals_or_thousands_are_not_guessed():
    row = [*ROWS[3][:4], "27,125", *ROWS[3][5:]]
    upload = Upload(as_text([HEADER, row]).encode(), THIN, most_rows=9)
    assert "decimals or thousands" in scored_upload(upload)["reason"][0]
    assert results_of_upload(upload)[0]["errors"] == [
        {"input": "bmi", "message": scored_upload(upload)["reason"][0]}
    ]


def test_a_models_own_codes_apply_only_under_its_own_header(continuous_model):
    model = dementia_risk.load(continuous_model)
    assert model.score_table(pl.DataFrame({"visit years": [88]}))["status"][0] == "insufficient_data"
    assert model.score_table(pl.DataFrame({"age": [88]}))["status"][0] == "scored"
