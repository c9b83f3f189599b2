import json

import polars as pl
import pytest

import dementia_risk
from tests.training.support import binary_table, recipe, run_training

IMPAIRED = pl.col("impaired") == 1
CATEGORY = {"x*": {"type": "number"}, "ward": {"type": "category", "values": ["a", "b", "c"]}}
MIDDLE_WARD = (
    pl.when(IMPAIRED).then(pl.lit("b")).when(pl.col("x2") > 0).then(pl.lit("a")).otherwise(pl.lit("c"))
)
FAULTS = {
    "x2 alone": (binary_table().with_columns(x2=pl.col("x2") - 9 * IMPAIRED), {}, "likely_leak"),
    "whether x2 is missing": (
        binary_table().with_columns(x2=pl.when(IMPAIRED).then("x2")),
        {},
        "likely_leak",
    ),
    "ward alone": (binary_table().with_columns(ward=MIDDLE_WARD), {"inputs": CATEGORY}, "likely_leak"),
    "the model has": (binary_table(slopes=(20, 20, 20)), {}, "likely_leak"),
    "no better than chance": (binary_table(slopes=(0, 0)), {}, "no_better_than_chance"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_a_gate_stops_the_export_until_the_recipe_gives_a_reason(tmp_path, finding):
    table, keys, allowance = FAULTS[finding]
    run = run_training(tmp_path, table, recipe(**keys))
    assert finding in " ".join(run.refusals)
    assert {file.name for file in (tmp_path / "model").iterdir()} == {"report.html", "validation.json"}
    assert json.loads((tmp_path / "model/validation.json").read_text())["auc"].keys() == {
        "value",
        "low",
        "high",
    }

    run_training(tmp_path, table, recipe(**keys, allow={allowance: "It is a drill."}))
    assert "It is a drill." in " ".join(dementia_risk.load(tmp_path / "model").manifest.cautions)


def test_a_study_passes_no_gate_and_writes_no_graph(tmp_path):
    run = run_training(tmp_path, binary_table(slopes=(0, 0)), recipe(), study=True)
    assert not run.refusals
    assert "no better than chance" in " ".join(run.cautions)
    assert not (tmp_path / "model/model.onnx").exists()


def test_a_graph_that_holds_patients_needs_consent(tmp_path):
    table = binary_table(120, slopes=(2, 1))
    assert "holds rows" in run_training(tmp_path, table, recipe(learners=["svm-rbf"])).refusals[0]
    allowed = recipe(learners=["svm-rbf"], allow={"training_rows": "It stays on site."})
    assert "It stays on site." in " ".join(run_training(tmp_path, table, allowed).manifest.limits)


@pytest.mark.parametrize("learner", ["knn", {"ensemble": ["logistic", "knn"]}])
def test_knn_is_for_studies_only(tmp_path, learner):
    table = binary_table(120, slopes=(2, 1))
    own = recipe(learners=[learner], allow={"training_rows": "It stays on site."})
    assert "knn is for studies only" in run_training(tmp_path, table, own).refusals[0]
    assert not (tmp_path / "model/model.onnx").exists()
    study = run_training(tmp_path, table, own, study=True)
    assert not study.refusals
    assert study.evaluation.metrics["auc"].value > 0.7


def test_a_refused_run_leaves_an_earlier_model_and_its_report_alone(tmp_path):
    run_training(tmp_path, binary_table(), recipe())
    before = {file: file.read_bytes() for file in (tmp_path / "model").iterdir()}
    assert run_training(tmp_path, binary_table(slopes=(0, 0)), recipe()).refusals
    assert {file: file.read_bytes() for file in (tmp_path / "model").iterdir()} == before
    assert (tmp_path / "model-report/report.html").exists()
