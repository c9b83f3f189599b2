import itertools
import math

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import INPUT, Graph
from dementia_risk.model.manifest import Baseline
from dementia_training.errors import ExportRefusedError
from dementia_training.export.additive import Term
from dementia_training.export.assembly import assemble, swap_head
from dementia_training.export.heads import RiskHead
from dementia_training.export.parity import check_parity
from dementia_training.fitting.calibration import fit_risk_head
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners.regression import fit_additive_logistic
from dementia_training.preprocessing.sample import Sample

INPUTS = [
    Input(name="a", type="number", label="a", supported=(-6, 6)),
    Input(name="b", type="number", label="b", optional=True),
    Input(name="c", type="category", label="c", values=("p", "q", "r")),
]
HEAD = RiskHead(Term.polynomial([0.1, 0.9]))


def simulated(rows=1500, **keys):
    random = np.random.default_rng(0)
    values = np.c_[random.normal(size=(rows, 2)), random.integers(3, size=rows)]
    outcome = random.random(rows) < expit(values[:, 0] ** 2 - 1.5 + values[:, 1] + (values[:, 2] == 1))
    values[::7, 1] = np.nan
    weight = random.uniform(0.5, 1.5, rows)
    return Sample(
        kind="risk",
        inputs=INPUTS,
        values=values,
        outcome=outcome.astype(float),
        weight=weight / weight.mean(),
        person=np.arange(rows),
        seed=0,
        **keys,
    )


def exported(fitted, sample):
    builder = GraphBuilder()
    explained = fitted.build(builder, INPUT, sample)
    start = explained.baseline_score
    baseline = Baseline(description="", score=start, value=HEAD(np.array([start]))[0])
    return assemble(builder, explained, HEAD, "abc"), baseline


def test_logistic_equals_scikit_learn():
    sample = simulated()
    fitted = fit_additive_logistic(sample)
    columns = fitted.features.transform(sample.values)
    reference = LogisticRegression(tol=1e-10).fit(columns, sample.outcome, sample.weight)
    assert fitted.score(sample.values) == pytest.approx(reference.decision_function(columns), abs=1e-3)


def test_spline_follows_a_curve_unless_told_to_be_monotone():
    grid = np.c_[np.linspace(-1.5, 1.5, 31), np.zeros((31, 2))]
    free = fit_additive_logistic(simulated(8000), 1.0).score(grid)
    assert free == pytest.approx(grid[:, 0] ** 2 - 1.5, abs=0.2)
    rising = fit_additive_logistic(simulated(monotone={"a": 1}), 1.0).score(grid * 10)
    assert np.diff(rising).min() >= -1e-12
    assert rising[-1] > rising[0] + 1


def test_contributions_are_brute_force_shapley_values():
    sample = simulated(300)
    fitted = fit_additive_logistic(sample, 1.0)
    patients = np.array([[2.5, np.nan, 1], [-0.3, 0.4, 2]])
    outputs = Graph(exported(fitted, sample)[0], "risk").run(patients)

    def worth(patient, known):
        return np.average(fitted.score(np.where(known, patient, sample.values)), weights=sample.weight)

    for patient, contributions in zip(patients, outputs.score_contributions, strict=True):
        expected = np.zeros(3)
        for order in itertools.permutations(range(3)):
            known = np.zeros(3, bool)
            for player in order:
                before = worth(patient, known)
                known[player] = True
                expected[player] += (worth(patient, known) - before) / math.factorial(3)
        assert contributions == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("fault", "where"),
    [
        (lambda rows: rows[:, 0] > 1, "training rows"),
        (lambda rows: rows[:, 0] == 6, "of a"),
        (lambda rows: np.isnan(rows[:, 1]), "of b"),
        (lambda rows: rows[:, 2] == 2, "of c"),
    ],
)
def test_parity_finds_a_small_fault_wherever_it_hides(fault, where):
    sample = simulated()
    fitted = fit_additive_logistic(sample, 1.0)
    serialized, baseline = exported(fitted, sample)
    graph = Graph(serialized, "risk")
    rows = sample.values[~np.isnan(sample.values[:, 1]) & (sample.values[:, 2] < 2)]
    assert check_parity(graph, lambda rows: HEAD(fitted.score(rows)), INPUTS, rows, baseline) < 1e-10
    with pytest.raises(ExportRefusedError, match=where):
        check_parity(
            graph, lambda rows: HEAD(fitted.score(rows)) + 2e-5 * fault(rows), INPUTS, rows, baseline
        )


def test_a_swapped_head_keeps_the_score():
    sample = simulated()
    serialized, baseline = exported(fit_additive_logistic(sample), sample)
    other = RiskHead(Term.polynomial([-2, 0.5]))
    before = Graph(serialized, "risk").run(sample.values)
    after = Graph(swap_head(serialized, other, baseline.score), "risk").run(sample.values)
    assert after.value == pytest.approx(expit(before.score / 2 - 2))


@pytest.mark.parametrize(
    ("rows", "bends", "is_curve"), [(20_000, True, True), (20_000, False, False), (400, True, False)]
)
def test_calibration_is_a_curve_only_where_the_events_justify_it(rows, bends, is_curve):
    random = np.random.default_rng(1)
    score = random.normal(size=rows)
    truth = expit(2 * np.maximum(score, 0) - 2 if bends else score - 1)
    head = fit_risk_head(score, (random.random(rows) < truth) * 1.0, np.ones(rows))
    assert bool(len(head.curve.breaks)) == is_curve
    assert np.diff(head(np.linspace(-20, 20, 999))).min() >= -1e-12
    if rows > 400:
        assert np.abs(head(score) - truth).mean() < 0.015
