"""Training on simulated databases whose answer is known."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import dementia_risk
from dementia_risk.model.sequence.codebook import Code
from dementia_training.errors import ExportRefusedError
from dementia_training.sequence import export, simulated
from dementia_training.sequence.cohort import draw_cohort
from dementia_training.sequence.database import read_database
from dementia_training.sequence.fitting import fit_models
from dementia_training.sequence.reading import checked
from dementia_training.sequence.served import check_served
from dementia_training.sequence.simulated import FIRST, SECOND, simulate, write_tables
from dementia_training.training import train
from tests.documentation import ROOT
from tests.sequence.support import SMALL_LSTM, Frames, drawn_from, patient, recipe, timeline_of


def aucs(run):
    """By model: the AUC and its interval, as the report prints them."""
    table = run.tables[0]
    cells = {row[0]: row[table.columns.index("AUC")] for row in table.rows}
    return {
        name: [float(word.strip("()")) for word in cell.split() if word != "to"]
        for name, cell in cells.items()
    }


def test_the_lstm_finds_the_order_and_beats_the_counts(trained):
    figures = aucs(trained.run)
    for counts in ("Lasso on counts", "Boosting on counts"):
        assert figures["LSTM ensemble"][1] > figures[counts][0] > figures["Age and sex"][2]
    assert figures["LSTM, conditions"][0] > 0.8
    assert figures["LSTM, drugs"][0] < 0.6
    assert trained.run.manifest.method.startswith("LSTM")
    slope = trained.run.evaluation.metrics["calibration_slope"]
    assert slope.low < 1 < slope.high


def test_the_served_risks_are_the_planted_ones(model):
    assert model.score(patient(FIRST, SECOND))["probability"] == pytest.approx(0.6, abs=0.15)
    for planted in [(SECOND, FIRST), (FIRST,), (SECOND,), ()]:
        assert model.score(patient(*planted))["probability"] < 0.2


def test_contributions_point_at_the_planted_codes(model, tables):
    planted = {f"condition/{FIRST}", f"condition/{SECOND}"}
    hits = []
    for person in range(300):
        inputs = timeline_of(tables, person)
        dates = {each["concept_id"]: each["date"] for each in inputs["events"]}
        result = model.score(inputs)
        if result["status"] == "scored" and dates.get(FIRST, "9") < dates.get(SECOND, ""):
            codes = [part for part in result["contributions"] if "dates" in part]
            hits.append({part["input"] for part in codes[:2] if part["score"] > 0} == planted)
    assert len(hits) > 50
    assert np.mean(hits) > 0.8


def test_with_no_signal_every_model_gives_chance_and_none_is_exported(tmp_path):
    pytest.importorskip("torch", reason="needs the sequence extra")
    folder = write_tables(simulate(2000, signal=False), tmp_path / "cdm")
    stated = recipe(
        {"domains": ["condition", "drug"]}, learners=["lasso", SMALL_LSTM], validation={"folds": 3}
    )
    run = train(stated, folder, tmp_path / "model").run
    assert [figure[0] for figure in aucs(run).values()] == pytest.approx([0.5] * 7, abs=0.04)
    assert "no better than chance" in run.refusals[0]
    assert not (tmp_path / "model" / "model.onnx").exists()


def test_every_result_repeats_a_check_that_validation_failed(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("dementia_training.report.verdict.CLOSE", (5, 6))  # which no model meets
    run = train(recipe(learners=["lasso"], validation={"folds": 2}), folder, tmp_path).run
    assert [text for text in run.manifest.cautions if "failed a check in validation" in text]


def test_sampled_controls_give_the_true_rate_at_the_next_visit(tables, folder, tmp_path):
    omop = {"target": "next_visit", "controls_per_case": 2}
    run = train(recipe(omop, learners=["lasso"]), folder, tmp_path).run
    everyone = drawn_from(tables, recipe(omop | {"controls_per_case": 50_000})).outcome.mean()
    assert everyone < 0.05
    predicted = np.average(run.predictions.predicted[0], weights=run.predictions.population_weight)
    assert predicted == pytest.approx(everyone, rel=0.15)
    model = dementia_risk.load(tmp_path)
    soon, later = (model.score(patient(FIRST, SECOND, as_of=date)) for date in ("2017-11-10", "2018-08-01"))
    assert soon["probability"] == later["probability"]


def test_rare_codes_are_counted_among_the_training_people_alone(tables):
    stated = checked(recipe(learners=["lasso"]), study=True)
    drawn = drawn_from(tables, stated)
    first_visits = drawn.histories.bounds[:-1]
    rows = np.arange(1000)
    extra = np.zeros((len(drawn.histories.days_before), 3), np.float32)
    extra[first_visits[971:], 0] = 1  # 29 in training, and all the rest
    extra[first_visits[970:1000], 1] = 1
    extra[: first_visits[20], 2] = 1  # many visits of few people
    histories = replace(
        drawn.histories, bags=sparse.hstack([sparse.csr_array(extra), drawn.histories.bags], "csr")
    )
    codes = [*(Code(number, "condition") for number in range(3)), *drawn.codes]
    drawn = replace(drawn, histories=histories, codes=codes, is_allowed=np.ones(len(codes), bool))
    assert fit_models(drawn, rows, stated, 1).preparation.inputs[:2].tolist() == [1, 3]


@pytest.fixture(scope="module")
def fitted(tables):
    pytest.importorskip("torch", reason="needs the sequence extra")
    stated = checked(recipe(learners=[{"lstm": SMALL_LSTM["lstm"] | {"epochs": 3}}]), study=True)
    database = read_database(Frames(tables), stated.omop)
    drawn = draw_cohort(database, stated, stated.omop)
    fit = fit_models(drawn, drawn.rows, stated, 1)
    return database, drawn, fit, export.codebook_of(database, drawn, fit.preparation, stated.omop)


@pytest.mark.parametrize("name", ["Age and sex", "Lasso on counts", "Boosting on counts", "LSTM ensemble"])
def test_each_graph_matches_its_model_with_each_code_left_out(fitted, name):
    from dementia_risk.model.sequence.graph import History, SequenceGraph
    from dementia_training.sequence.histories import Histories

    _, drawn, fit, codebook = fitted
    scorer, head = fit.contenders[name].scorer, fit.contenders[name].head
    serialized, baseline = export.build_graph(scorer, head, drawn.reference, codebook)
    graph, random = SequenceGraph(serialized, "risk"), np.random.default_rng(1)
    # 600 visits need several runs of the graph.
    for visits, density in ((1, 0.0), (1, 0.1), (9, 0.05), (600, 0.002)):
        bag = random.random((visits, len(codebook.codes))) < density
        days, codes = np.sort(random.integers(0, 730, visits))[::-1].copy(), np.flatnonzero(bag.any(0))
        person = np.array([[88, 1 - drawn.reference[1]]])
        outputs = graph.run_history(
            person + np.array([0.9, 0]), History(days, *map(np.array, bag.nonzero())), codes
        )

        bags = [bag] * 3 + [bag & (np.arange(bag.shape[1]) != code) for code in codes]
        people = np.tile(person - drawn.reference, (len(bags), 1))
        people[1, 0] = people[2, 1] = 0
        stacked = sparse.csr_array(np.vstack(bags).astype(np.float32))
        scores = scorer.score(
            Histories(people, np.arange(len(bags) + 1) * visits, np.tile(days, len(bags)), stacked)
        )
        assert outputs.value == pytest.approx(head(scores[:1]), abs=1e-5)
        assert outputs.score_contributions[0, :-1] == pytest.approx(scores[0] - scores[1:], abs=1e-4)
        assert baseline.score + outputs.score_contributions.sum() == pytest.approx(outputs.score.item())
        assert baseline.value + outputs.contributions.sum() == pytest.approx(outputs.value.item())
        if name == "Lasso on counts":
            assert outputs.score_contributions[0, -1] == pytest.approx(0, abs=1e-9)


def test_the_parity_check_refuses_a_graph_that_reads_the_wrong_codes(fitted, trained):
    from msgspec import structs

    database, drawn, fit, codebook = fitted
    fit = fit.contenders["Lasso on counts"]
    swapped = codebook.reads | {FIRST: codebook.reads[simulated.CONDITIONS]}
    for reads, is_right in ((codebook.reads, True), (swapped, False)):
        serialized, baseline = export.build_graph(
            fit.scorer, fit.head, drawn.reference, structs.replace(codebook, reads=reads)
        )
        arguments = structs.replace(trained.run.manifest, baseline=baseline), serialized, database, drawn, fit
        if is_right:
            check_served(*arguments)
        else:
            with pytest.raises(ExportRefusedError, match="differs from the fitted"):
                check_served(*arguments)


def test_count_models_train_export_and_score_where_pytorch_cannot_be_imported(folder, tmp_path):
    script = """
import importlib.machinery, sys
class NoTorch(importlib.machinery.PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "torch" else super().find_spec(name, path, target)
sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = NoTorch
import pathlib, pytest, dementia_risk
from dementia_training.training import train
from tests.documentation import ROOT
from tests.sequence.support import patient, recipe
with pytest.raises(dementia_risk.errors.DementiaRiskError, match=r'pip install ".\\[sequence\\]"'):
    train(recipe(), sys.argv[1], pathlib.Path(sys.argv[2]))
train(recipe(learners=["boosting"]), sys.argv[1], pathlib.Path(sys.argv[2]))
model = dementia_risk.load(sys.argv[2])
print(model.manifest.method, model.score(patient())["status"])
"""
    done = subprocess.run(
        [sys.executable, "-c", script, folder, tmp_path], capture_output=True, text=True, cwd=ROOT
    )
    assert done.stdout.strip() == "Boosting on counts scored", done.stderr
