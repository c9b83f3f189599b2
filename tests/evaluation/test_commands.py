"""`validate`, `recalibrate` and `compare`, as a user runs them on a simulated site."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

import dementia_risk
from dementia_risk.cli import main

DOCS = (Path(__file__).parents[2] / "docs" / "validation.md").read_text("utf-8")
SITE_RECIPE = re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1]
FLAGS = ("diabetes", "depression", "stroke_or_tia", "atrial_fibrillation", "alcohol_problem", "aspirin")
OUTCOME = "outcome: {description: Dementia within 5 years, column: by_5_years, event: 1}\n"
SITE_INPUTS = "sex: {column: gender, map: {F: female, M: male}}, bmi: {column: body_mass}"


def run(command, *, fails=False):
    result = CliRunner().invoke(main, [*shlex.split(command), "--jobs", "1"], catch_exceptions=False)
    assert result.exit_code == int(fails), result.output
    return result.output


def figures(path):
    return json.loads(Path(path).read_bytes())


@pytest.fixture(scope="module")
def people():
    """Their true risk is well above what `thin` says, and a fifth of them drop out."""
    random, count = np.random.default_rng(0), 4000
    frame = pl.DataFrame(
        {
            "age": random.uniform(60, 79.9, count).round(1),
            "sex": random.choice(["female", "male"], count),
            "bmi": random.normal(27, 3, count).clip(19, 40).round(1),
            **{name: random.random(count) < 0.15 for name in (*FLAGS, "antihypertensives")},
        }
    )
    predicted = dementia_risk.load("thin").score_table(frame)["probability"].to_numpy()
    risk = expit(logit(predicted) + 1.8)
    demented = random.random(count) < risk
    dies = ~demented & (random.random(count) < 0.1)
    ends = np.where(demented | dies, random.uniform(0, 5, count), 6)
    leaves = random.exponential(22, count)
    return frame.with_columns(
        patient_id=np.arange(count),
        years=np.minimum(ends, leaves),
        status=np.where(leaves < ends, 0, demented + 2 * dies),
        by_5_years=demented * 1,
        predicted=predicted,
        risk=risk,
        noise=random.normal(size=count),
        score=25 - 30 * risk + random.normal(size=count),
    )


@pytest.fixture(autouse=True)
def site(people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sex = pl.col("sex").replace({"female": "F", "male": "M"})
    people.with_columns(sex).rename({"sex": "gender", "bmi": "body_mass"}).write_csv("cohort.csv")
    Path("site.yaml").write_text(SITE_RECIPE)


def write_recipe(name, inputs, outcome=OUTCOME):
    rest = f"inputs: {{{inputs}}}\nvalidation: {{repeats: 1}}\n"
    learner = "linear" if "continuous" in outcome else "logistic"
    Path(f"{name}.yaml").write_text(f"id: {name}\n{outcome}{rest}learners: [{learner}]\n")


def test_the_documented_commands(people):
    Path("local.yaml").write_text(f"{SITE_RECIPE}id: local\nlearners: [logistic]\n")
    commands = re.findall(r"^dementia-risk (.*)$", DOCS, re.M)
    assert [command.split()[0] for command in commands] == ["validate", "recalibrate", "compare"]
    outputs = [run(command) for command in commands]

    assert "Not fit for use in this population" in outputs[0]
    assert sorted(path.name for path in Path("thin-checked").iterdir()) == ["report.html", "validation.json"]
    ratio = figures("thin-checked/validation.json")["observed_expected"]
    assert ratio["low"] < people["risk"].mean() / people["predicted"].mean() < ratio["high"]

    ratio = figures("thin-here/validation.json")["observed_expected"]
    assert ratio["value"] == pytest.approx(1, abs=0.02)
    original, model = dementia_risk.load("thin"), dementia_risk.load("thin-here")
    served = model.score_table(people)["probability"].to_numpy()
    assert np.abs(served - people["risk"].to_numpy()).mean() < 0.012
    assert model.manifest.id == "thin"
    assert model.manifest.version != original.manifest.version

    record = people.select("age", "sex", "bmi", *FLAGS, "antihypertensives").row(0, named=True)
    before, after = original.score(record), model.score(record)
    assert after["score"] == before["score"]
    assert after["calibration"]["low"] < people["risk"][0] < after["calibration"]["high"]
    parts = sum(each["probability"] for each in after["contributions"])
    assert after["baseline"]["probability"] + parts == pytest.approx(after["probability"])

    ranked = {each["name"]: each for each in figures("compared/comparison.json")["models"]}
    assert set(ranked) == {"local", "thin", "Age and sex"}
    # It orders people best, but its risks are a fifth of the truth.
    assert max(ranked, key=lambda name: ranked[name]["figures"]["auc"]["value"]) == "thin"
    assert max(ranked, key=lambda name: ranked[name]["figures"]["brier"]["value"]) == "thin"
    assert ranked["thin"]["gain"]["low"] > 0


def test_validate_tests_the_probabilities_that_are_served(people):
    write_recipe("plain", SITE_INPUTS)
    output = run("validate thin --data cohort.csv --recipe plain.yaml -o out")
    found = figures("out/validation.json")
    assert found["auc"]["value"] == pytest.approx(roc_auc_score(people["by_5_years"], people["predicted"]))
    assert found["brier"]["value"] == pytest.approx(
        brier_score_loss(people["by_5_years"], people["predicted"])
    )
    assert "scored without smoking, deprivation_fifth" in output


@pytest.mark.parametrize("command", ["validate", "recalibrate", "compare"])
def test_a_cohort_without_events_gets_a_clear_message(command):
    pl.read_csv("cohort.csv").filter(pl.col("status") != 1).write_csv("well.csv")
    assert "no events" in run(f"{command} thin --data well.csv --recipe site.yaml -o out", fails=True)
    assert not Path("out").exists()


def test_three_events_are_validated_with_a_caution_but_not_recalibrated():
    table = pl.read_csv("cohort.csv")
    pl.concat([table.filter(status=1).head(3), table.filter(status=0).head(200)]).write_csv("few.csv")
    run("validate thin --data few.csv --recipe site.yaml -o out")
    findings = figures("out/validation.json")["verdict"]["findings"]
    assert {each["topic"]: each["state"] for each in findings}["Sample size"] == "caution"
    assert "Too few events" in run("recalibrate thin --data few.csv --recipe site.yaml -o out", fails=True)


def test_another_horizon_is_refused_except_for_ranking():
    Path("short.yaml").write_text(SITE_RECIPE.replace("horizon_years: 5", "horizon_years: 3"))
    for command in ("validate", "recalibrate"):
        output = run(f"{command} thin --data cohort.csv --recipe short.yaml -o out", fails=True)
        assert "within 5 years" in output
    run("compare thin --data cohort.csv --recipe short.yaml -o out")
    (thin,) = [each for each in figures("out/comparison.json")["models"] if each["name"] == "thin"]
    assert set(thin["figures"]) == {"auc", "balanced_accuracy"}


def test_a_model_folder_is_never_overwritten():
    run("recalibrate thin --data cohort.csv --recipe site.yaml -o own")
    before = {path: path.read_bytes() for path in Path("own").iterdir()}
    assert "would be lost" in run("recalibrate own --data cohort.csv --recipe site.yaml -o own", fails=True)
    run("validate own --data cohort.csv --recipe site.yaml -o own")
    assert {path: path.read_bytes() for path in Path("own").iterdir()} == before
    assert Path("own-report/report.html").exists()


def test_recalibration_is_refused_where_the_score_says_nothing():
    pl.read_csv("cohort.csv").with_columns(pl.col("years", "status").reverse()).write_csv("mixed.csv")
    assert "no better than chance" in run(
        "recalibrate thin --data mixed.csv --recipe site.yaml -o out", fails=True
    )
    assert sorted(path.name for path in Path("out").iterdir()) == ["report.html", "validation.json"]


def test_a_default_that_a_steeper_head_magnifies_is_withdrawn(people):
    steep = expit(2.5 * logit(people["predicted"].to_numpy()) + 8)
    table = pl.read_csv("cohort.csv").with_columns(
        by_5_years=(np.random.default_rng(1).random(len(steep)) < steep) * 1,
        deprivation_fifth=np.arange(len(steep)) % 5 + 1,
    )
    table.write_csv("steep.csv")
    write_recipe("steep", SITE_INPUTS, OUTCOME.replace("}", ", horizon_years: 5}"))
    run("recalibrate thin --data steep.csv --recipe steep.yaml -o out")
    optional = {rule.name: rule.optional for rule in dementia_risk.load("out").manifest.predictors}
    assert optional["smoking"]
    assert not optional["deprivation_fifth"]


@pytest.mark.parametrize("description", ["Dementia within 5 years", "dementia diagnosed within 5 years."])
def test_recalibration_keeps_no_description_whose_horizon_the_recipe_does_not_state(description):
    write_recipe("plain", SITE_INPUTS, OUTCOME.replace("Dementia within 5 years", description))
    assert "add `horizon_years: 5`" in run(
        "recalibrate thin --data cohort.csv --recipe plain.yaml -o out", fails=True
    )


def test_a_model_recalibrated_to_another_outcome_says_so_everywhere():
    write_recipe("ever", SITE_INPUTS, OUTCOME.replace("Dementia within 5 years", "Dementia so far"))
    run("recalibrate thin --data cohort.csv --recipe ever.yaml -o out")
    manifest = dementia_risk.load("out").manifest
    assert (manifest.outcome.description, manifest.outcome.horizon_years) == ("Dementia so far", None)
    assert (manifest.question, manifest.title) == ("Dementia so far", "Dementia so far, recalibrated")
    assert manifest.bands.starts == (0.1, 0.3)

    Path("other.yaml").write_text(SITE_RECIPE.replace("Dementia within", "Vascular dementia within"))
    run("recalibrate thin --data cohort.csv --recipe other.yaml -o other")
    manifest = dementia_risk.load("other").manifest
    assert manifest.outcome.description == manifest.question == "Vascular dementia within 5 years"


def test_a_classifier_takes_a_new_level_and_then_a_new_head(people):
    run("recalibrate thin --data cohort.csv --recipe site.yaml -o level --level-only")
    served = dementia_risk.load("level").score_table(people)["probability"].to_numpy()
    assert logit(served) - logit(people["predicted"].to_numpy()) == pytest.approx(1.8, abs=0.15)
    run("recalibrate level --data cohort.csv --recipe site.yaml -o both")
    run("recalibrate thin --data cohort.csv --recipe site.yaml -o head")
    assert Path("both/model.onnx").read_bytes() == Path("head/model.onnx").read_bytes()


def test_compare_uses_the_people_that_every_model_takes(people):
    write_recipe("young", "age: {supported: [60, 74]}")
    write_recipe("same", "age: {}")
    write_recipe("noise", "noise: {type: number}")
    run("compare noise.yaml same.yaml young.yaml --baseline noise.yaml --data cohort.csv -o out")
    found = figures("out/comparison.json")
    same, young, noise = found["models"]
    assert found["people"] == (people["age"] < 75).sum()
    assert same["figures"] == young["figures"]
    assert young["tied_with_leader"]
    assert (noise["name"], noise["better_than_chance"], noise["gain"]) == ("noise", False, None)


def test_compare_gives_a_note_that_models_share_once():
    write_recipe("local", SITE_INPUTS)
    shutil.copytree(Path(__file__).parents[2] / "models/thin", "twin")
    run("compare thin ./twin local.yaml --data cohort.csv -o out")
    report = Path("out/report.html").read_text()
    assert report.count("The recipe states no horizon") == 1
    assert "thin, ./twin: The recipe states no horizon" in report


def test_compare_can_enter_each_learner_on_its_own():
    Path("both.yaml").write_text(
        f"id: both\n{OUTCOME}inputs: {{age: {{}}}}\nlearners: [logistic, tree]\nvalidation: {{repeats: 1}}"
    )
    run("compare both.yaml --each-learner --data cohort.csv -o out")
    aucs = {
        each["name"]: each["figures"]["auc"]["value"] for each in figures("out/comparison.json")["models"]
    }
    assert set(aucs) == {"both: logistic", "both: tree", "Age and sex"}
    assert aucs["both: logistic"] != aucs["both: tree"]


def test_compare_refuses_recipes_with_different_outcomes():
    write_recipe("one", "age: {}")
    write_recipe("other", "age: {}", OUTCOME.replace("by_5_years", "diabetes"))
    assert "differ in `outcome`" in run("compare one.yaml other.yaml --data cohort.csv -o out", fails=True)


def test_a_continuous_model_is_validated_and_compared_but_not_recalibrated():
    write_recipe(
        "memory", "risk: {type: number}", "outcome: {description: Score, kind: continuous, column: score}\n"
    )
    run("train memory.yaml --data cohort.csv -o memory")
    run("validate memory --data cohort.csv --recipe memory.yaml -o out")
    assert figures("out/validation.json")["interval_coverage"]["value"] == pytest.approx(0.9, abs=0.02)
    assert "memory ranks first" in run("compare memory.yaml --data cohort.csv -o out")
    assert "only probabilities" in run(
        "recalibrate memory --data cohort.csv --recipe memory.yaml -o out", fails=True
    )
