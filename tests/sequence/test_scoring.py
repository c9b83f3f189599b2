"""A sequence model's answers to JSON timelines."""

import json
import random
import shutil

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dementia_risk
from dementia_risk.errors import DataError, ModelError
from dementia_training.sequence import simulated
from dementia_training.sequence.simulated import FIRST, SECOND
from dementia_training.training import train
from tests.sequence.support import SIMULATED_CAUTION, event, patient, recipe

UNKNOWN = 12345


def unknown_events(count):
    return [event(UNKNOWN + number, "2017-01-10") for number in range(count)]


def with_events(*more, **inputs):
    usual = patient(FIRST, SECOND, **inputs)
    return usual | {"events": [*usual["events"], *more]}


def test_contributions_name_and_date_each_code_and_add_up(model):
    result = model.score(with_events(event(FIRST, "2017-01-12", visit_date="2017-01-10")))
    parts = {part["input"]: part for part in result["contributions"]}
    first = parts[f"condition/{FIRST}"]
    assert (first["label"], first["value"]) == ("Simulated first condition", 2)
    assert first["dates"] == ["2017-01-12", "2017-05-10"]
    assert result["contributions"][-1]["input"] == "interaction"
    assert result["explanation"].startswith("Leave one out")
    for scale in ("score", "probability"):
        assert result["baseline"][scale] + sum(part[scale] for part in parts.values()) == pytest.approx(
            result[scale]
        )
    assert result["calibration"]["low"] < result["calibration"]["observed"] < result["calibration"]["high"]


def test_a_contribution_is_what_the_service_answers_without_the_code(model):
    both, one = model.score(patient(FIRST, SECOND)), model.score(patient(FIRST))
    (part,) = (part for part in both["contributions"] if part["input"] == f"condition/{SECOND}")
    assert part["score"] == pytest.approx(both["score"] - one["score"], abs=1e-5)


def test_repeated_rows_neither_win_nor_lose_a_score(model):
    unknown = unknown_events(20)
    assert model.score(with_events(*unknown[:1] * 50)) == model.score(with_events(unknown[0]))
    assert model.score(with_events(unknown[0]))["status"] == "scored"
    padded = with_events(*unknown, *[event(FIRST, "2017-05-10")] * 50)
    assert model.score(padded)["status"] == "insufficient_data"


later_events = st.builds(
    event,
    st.sampled_from([FIRST, SECOND, UNKNOWN, simulated.ALZHEIMERS, simulated.MCI, simulated.DONEPEZIL]),
    st.sampled_from(["2018-01-01", "2018-01-02", "9999-12-31"]),
    st.sampled_from(["condition", "drug", "observation"]),
    visit_date=st.sampled_from([None, "2017-11-10", "2017-12-31", "2018-01-01", "0001-01-01"]),
)


@given(later=st.lists(later_events, max_size=8), seed=st.integers(0, 99))
def test_neither_later_events_nor_order_nor_repeats_change_the_result(model, later, seed):
    inputs = with_events(*later, *patient(FIRST, SECOND)["events"][:3])
    random.Random(seed).shuffle(inputs["events"])
    assert model.score(inputs) == model.score(patient(FIRST, SECOND))


def test_as_of_is_inclusive_and_has_the_usual_defaults(model, monkeypatch):
    last = model.score(patient(FIRST, as_of="2017-11-10"))
    assert (
        model.score(patient(FIRST, as_of="last")) == last != model.score(patient(FIRST, as_of="2017-11-09"))
    )
    assert model.score(patient(FIRST, as_of=None))["status"] == "insufficient_data"
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", "2017-11-10")
    assert model.score(patient(FIRST, as_of=None)) == last


@pytest.mark.parametrize(
    ("inputs", "status", "name", "message"),
    [
        (patient(events="none"), "invalid", "events", "events must be a list"),
        (with_events(event("201826", "2017-01-01")), "invalid", "events", "events[10].concept_id"),
        (with_events(event(2**63, "2017-01-01")), "invalid", "events", "events[10].concept_id"),
        (with_events(event(1, "01/02/2017")), "invalid", "events", "events[10].date"),
        (with_events(event(1, "2017-01-01", "lab")), "invalid", "events", "events[10].domain"),
        (with_events(event(1, "2017-01-01", value=3)), "invalid", "events", "unknown field `value`"),
        (with_events(event(1, "\ud800")), "invalid", "events", "events must be"),
        (patient(as_of=2017), "invalid", "as_of", "such as"),
        (patient(event=[], age=20), "invalid", "event", "Did you mean events?"),
        (patient(age="75", events=[]), "invalid", "age", "must be a number"),
        (patient(age=40, events=[]), "ineligible", "age", "supports age"),
        (
            with_events(event(simulated.FAMILIAL_ALZHEIMERS, "1999-01-01"), dementia=False),
            "ineligible",
            "dementia",
            "known dementia",
        ),
        (
            with_events(event(simulated.DONEPEZIL_TABLET, "2017-12-31", "drug")),
            "ineligible",
            "dementia_medicine",
            "known dementia",
        ),
        (patient(events=None), "insufficient_data", "events", "events is required"),
        (patient(events=[]), "insufficient_data", "events", "4 or more visits"),
        (patient(as_of="2017-07-09"), "insufficient_data", "events", "4 or more visits"),
        (patient(sex=None), "insufficient_data", "sex", "required"),
        (with_events(*unknown_events(11)), "insufficient_data", "events", "Under 50%"),
        (with_events(*[event(0, "2017-01-10")] * 11), "insufficient_data", "events", "Under 50%"),
        ([], "invalid", "inputs", "must be an object"),
    ],
)
def test_refusals_name_the_input_and_give_no_number(model, inputs, status, name, message):
    result = model.score(inputs)
    assert (result["status"], result["errors"][0]["input"]) == (status, name)
    assert message in result["errors"][0]["message"]
    assert "probability" not in result
    # The recipe did not say so: the database's cdm_source did.
    assert SIMULATED_CAUTION in result["warnings"]
    json.dumps(result, ensure_ascii=False).encode()


def test_a_few_unknown_codes_are_scored_with_a_warning(model):
    result = model.score(with_events(*unknown_events(10)))
    assert result["probability"] == model.score(with_events())["probability"]
    assert SIMULATED_CAUTION in result["warnings"]
    assert result["warnings"][-1].startswith("50% of the events")


def test_an_mci_code_gives_advice_whatever_the_status(model):
    for inputs in (
        with_events(event(simulated.MCI, "2001-01-01")),
        patient(events=[event(simulated.MCI, "2017-01-01")]),
    ):
        assert "diagnostic assessment" in model.score(inputs)["advice"][0]
    assert not model.score(patient())["advice"]


def test_any_number_of_visits_is_taken(model):
    days = pl.date_range(pl.date(2016, 1, 3), pl.date(2017, 12, 31), eager=True).cast(pl.String)
    events = [event(simulated.CONDITIONS + at % 40, day) for at, day in enumerate(days)]
    result = model.score(patient(events=events))
    assert "Only the latest 500 visits were read." in result["warnings"]
    assert result["probability"] == model.score(patient(events=events[-500:]))["probability"]


def test_a_model_of_the_relevant_selection_is_only_for_people_with_an_mci_code(folder, tmp_path):
    omop = {"selection": "relevant", "drug_classes": [simulated.DRUG_CLASS]}
    stated = recipe(omop, learners=["lasso"], allow={"no_better_than_chance": "A small test."})
    train(stated, folder, tmp_path)
    model = dementia_risk.load(tmp_path)
    assert model.score(with_events())["status"] == "ineligible"
    entered = event(simulated.MCI, "2010-01-01")
    # A drug outside the classes is known, and has no effect.
    result = model.score(with_events(entered, *[event(simulated.PRODUCTS + 25, "2017-01-10", "drug")] * 30))
    assert result == model.score(with_events(entered))
    assert result["status"] == "scored"


def test_a_table_of_inputs_is_refused(model):
    with pytest.raises(DataError, match="coded events"):
        model.score_table(pl.DataFrame({"age": [70], "sex": ["male"]}))


def test_a_manifest_that_calls_the_graph_a_table_model_does_not_open(model, tmp_path):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    manifest = json.loads((folder / "manifest.json").read_text()) | {"input_kind": "table"}
    del manifest["sequence"]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="does not run"):
        dementia_risk.load(folder)
