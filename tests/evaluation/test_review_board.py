"""The cohort's tables, calibration by period, saved predictions, provenance and attached validations."""

import hashlib
import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import dementia_risk
from dementia_training.evaluation.comparison import compare
from dementia_training.export.provenance import WITHHELD, step_of
from dementia_training.recipe import read_recipe
from dementia_training.report.disclosure import rows_to_hide
from tests.evaluation.simulated import predictions_of, risks_and_outcomes
from tests.evaluation.test_commands import FLAGS, figures, run

PEOPLE = 6000
OUTCOME = (
    "{description: Dementia within 5 years, time: years, status: status, event: 1, competing: [2], "
    "horizon_years: 5}"
)
RECIPE = f"person: patient\noutcome: {OUTCOME}\n"
LOCAL = (
    RECIPE + "id: local\ninputs: {age: {}, diabetes: {}}\nlearners: [logistic]\nvalidation: {repeats: 1}\n"
)


@pytest.fixture(scope="module")
def people():
    """Simulated people whose risk is well above what `thin` says. All records end in 2020."""
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "age": random.uniform(60, 79.9, PEOPLE).round(1),
            "sex": random.choice(["female", "male"], PEOPLE),
            "bmi": random.normal(27, 3, PEOPLE).clip(19, 40).round(1),
            **{name: random.random(PEOPLE) < 0.15 for name in (*FLAGS, "antihypertensives")},
        }
    )
    risk = expit(logit(dementia_risk.load("thin").score_table(frame)["probability"].to_numpy()) + 2.2)
    demented = random.random(PEOPLE) < risk
    dies = ~demented & (random.random(PEOPLE) < 0.1)
    ends = np.where(demented | dies, random.uniform(0, 5, PEOPLE), 99)
    entry = random.choice([2010, 2013, 2018], PEOPLE)
    return frame.with_columns(
        patient=pl.Series([f"P{at:05}" for at in range(PEOPLE)]),
        entry_year=entry,
        years=np.minimum(ends, 2020 - entry),
        status=np.where(2020 - entry < ends, 0, demented + 2 * dies),
        risk=risk,
    )


@pytest.fixture(autouse=True)
def site(people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people.write_csv("cohort.csv")
    Path("site.yaml").write_text(RECIPE)


def row_of(found, name, level):
    (row,) = [
        each for each in found["characteristics"]["rows"] if (each["input"], each["level"]) == (name, level)
    ]
    return row


def test_the_cohort_is_counted_in_people_with_small_counts_hidden(people):
    smoking = pl.Series(["current"] * 4 + ["former"] * 996 + ["never"] * 3000 + [None] * 2000)
    pl.concat([people.with_columns(smoking=smoking)] * 2).write_csv("twice.csv")
    output = run("validate thin --data twice.csv --recipe site.yaml -o out")
    found = figures("out/validation.json")
    cases, dead = people.filter(status=1), people.filter(status=2)
    assert (found["people"], found["rows"]) == (PEOPLE, 2 * PEOPLE)
    assert found["characteristics"]["people"] == [PEOPLE, len(cases), PEOPLE - len(cases)]
    assert row_of(found, "diabetes", "yes")["people"][:2] == [
        people["diabetes"].sum(),
        cases["diabetes"].sum(),
    ]
    assert row_of(found, "age", "mean (SD)")["mean"][1] == pytest.approx(cases["age"].mean(), abs=0.01)
    assert row_of(found, "smoking", "missing")["people"][0] == 2000
    assert (
        row_of(found, "smoking", "current")["people"]
        == row_of(found, "smoking", "former")["people"]
        == [None] * 3
    )

    follow_up, lost = found["follow_up"], people.filter(pl.col("years") < 5, status=0)
    assert [follow_up[key] for key in ("events", "deaths", "censored")] == [len(cases), len(dead), len(lost)]
    assert follow_up["person_years"] == round(people["years"].sum())
    assert {each["code"]: each["people"] for each in found["status_codes"]}["2"] == len(dead)
    assert "Status 2 was taken for" in output
    assert "observed_expected: " in output


def test_no_hidden_count_is_alone_or_small_with_the_others_that_are_hidden():
    for counts in itertools.product([0, 3, 8, 40], repeat=6):
        people = np.reshape(counts, (3, 2))
        if any(0 < total < 10 for total in people.sum(axis=0)):
            continue
        hidden = rows_to_hide(people, np.argsort(people.sum(axis=1)))
        assert all(
            count == 0 or count >= 10 for count in [*people[~hidden].ravel(), *people[hidden].sum(axis=0)]
        )


def test_true_risks_from_a_column_are_calibrated_at_every_age_and_in_every_period(people):
    run("validate --column risk --data cohort.csv --recipe site.yaml -o out")
    found = figures("out/validation.json")
    ages, periods = found["calibration_by_age"], found["calibration_by_period"]
    assert [each["label"] for each in ages["groups"]] == ["under 65", "65 to 74", "75 to 84"]
    assert [each["label"] for each in periods["groups"]] == ["2010 to 2011", "2012 to 2013"]
    assert "entered in: 2018" in periods["note"]
    for each in [*ages["groups"], *periods["groups"]]:
        ratio = each["figures"]["observed_expected"]
        # Five groups are tested, so each is allowed three standard errors.
        assert abs(ratio["value"] - 1) < 3 * (ratio["high"] - ratio["low"]) / 3.92
    early = people.filter(entry_year=2010)
    assert periods["groups"][0]["figures"]["observed"]["value"] == pytest.approx(
        (early["status"] == 1).mean()
    )
    assert found["verdict"]["headline"].startswith("Tested on this cohort")


def test_one_index_date_is_said_and_percentages_are_refused(people):
    table = people.drop("entry_year").with_columns(
        index_date=pl.lit("2015-01-01"), percent=100 * pl.col("risk")
    )
    table.head(1500).write_csv("one.csv")
    run("validate --column risk --data one.csv --recipe site.yaml -o out")
    assert "Everyone shares one index date, 2015-01-01" in Path("out/report.html").read_text("utf-8")
    assert "Divide percentages" in run(
        "validate --column percent --data one.csv --recipe site.yaml -o out", fails=True
    )


def test_saved_predictions_give_the_reports_figures_and_the_folder_names_nobody(people, tmp_path):
    people.head(1500).write_csv("cohort.csv")
    Path("local.yaml").write_text(LOCAL)
    run(f"train local.yaml --data {tmp_path / 'cohort.csv'} -o local --predictions held-out.csv")
    saved = pl.read_csv("held-out.csv")
    assert saved["id"].to_list() == people["patient"].head(1500).to_list()
    known = saved.drop_nulls("observed")
    auc = roc_auc_score(known["observed"], known["predicted"], sample_weight=known["weight"])
    assert figures("local/validation.json")["auc"]["value"] == pytest.approx(auc)

    (step,) = figures("local/provenance.json")["steps"]
    assert step["model"]["version"] == dementia_risk.load("local").manifest.version
    assert step["recipe"]["learners"] == ["logistic"]
    assert step["data"]["file_sha256"] == hashlib.sha256(Path("cohort.csv").read_bytes()).hexdigest()
    assert step["software"]["numpy"] == np.__version__
    for file in Path("local").iterdir():
        assert b"P00007" not in file.read_bytes()
        assert str(tmp_path).encode() not in file.read_bytes()
    assert "this very cohort" in run(
        "validate local --data cohort.csv --recipe local.yaml -o out --attach again", fails=True
    )


def test_a_recorded_recipe_holds_no_ids_paths_or_passwords():
    Path("private.yaml").write_text(
        f"{RECIPE}where: {{patient: [P00007], sex: female}}\n"
        "modalities: {blood: {file: /srv/site/blood.csv, inputs: {nfl: {}}}}\n"
        "data: {source: 'From postgresql://me:secret@db/cdm'}\n"
    )
    recorded = step_of("train", read_recipe(Path("private.yaml")), None, None)["recipe"]
    assert recorded["where"] == {"patient": WITHHELD, "sex": "female"}
    assert recorded["modalities"]["blood"]["file"] == "blood.csv"
    assert recorded["data"] == {"source": "From a database"}


def test_an_attached_validation_is_cited_with_its_failure_and_changes_no_probability(people):
    run("validate thin --data cohort.csv --recipe site.yaml -o out --attach cited")
    record = people.select("age", "sex", "bmi", *FLAGS, "antihypertensives").row(0, named=True)
    before, after = dementia_risk.load("thin").score(record), dementia_risk.load("cited").score(record)
    assert after["probability"] == before["probability"]
    assert after["model"]["version"] != before["model"]["version"]
    assert after["validation"].startswith("Validated at this site on 6,000 people")
    assert after["calibration"]["low"] < people["risk"][0] < after["calibration"]["high"]
    assert any("failed a check in validation: Risks are too low" in each for each in after["warnings"])


def test_an_interim_check_cannot_be_attached():
    Path("short.yaml").write_text(RECIPE.replace("horizon_years: 5", "horizon_years: 1"))
    output = run("validate age-sex --data cohort.csv --recipe short.yaml -o out --attach cited", fails=True)
    assert "Leave out --attach for an interim check" in output
    assert not Path("cited").exists()


def test_compare_puts_a_recalibrated_model_ahead_of_its_original():
    run("recalibrate thin --data cohort.csv --recipe site.yaml -o here")
    run("compare thin here --data cohort.csv --recipe site.yaml -o out")
    ranked = {each["name"]: each for each in figures("out/comparison.json")["models"]}
    assert next(iter(ranked)) == "here"
    assert not ranked["thin"]["tied_with_leader"]


@pytest.mark.parametrize(
    "distort", [lambda risk: risk / 3, np.sqrt, lambda risk: expit(2.5 * logit(risk) + 2)]
)
def test_of_two_models_that_order_people_alike_the_calibrated_one_leads(distort):
    risk, case = risks_and_outcomes(1500)
    first, second = compare({"off": predictions_of(distort(risk), case), "true": predictions_of(risk, case)})
    assert (first.name, second.tied_with_leader) == ("true", False)
