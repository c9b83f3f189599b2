"""The composed model as an ONNX graph, with exact Shapley values against one reference person.

The score is the log-odds of dementia by the horizon. Age, sex and the tests do not add up on that scale, so
the graph scores every coalition: each mixture of the patient's values with those of the reference person.
"""

import itertools
import math

import numpy as np
from onnx import TensorProto
from scipy import special

from dementia_risk.model.graph import INPUT, Floats
from dementia_training.composition.model import SHORTFALLS, Composition
from dementia_training.composition.rates import MID_YEARS
from dementia_training.composition.tables import FIRST_AGE, LAST_AGE
from dementia_training.export.additive import Term
from dementia_training.export.cumulative_incidence import build_cumulative_incidence
from dementia_training.export.heads import RiskHead
from dementia_training.graph_builder import Explained, GraphBuilder

HEAD = RiskHead(Term.polynomial([0, 1]))
_AGE, _SEX, _FIRST_TEST = 0, 1, 2
# Keeps a run's largest tensors within the processor's cache.
_ROWS_PER_RUN = 256


def build_composition(
    graph: GraphBuilder, model: Composition, reference: Floats, horizon_years: int
) -> Explained:
    """Add the score, `curve`, `death` and `average`. `reference` is one row of inputs, with sex unknown."""
    graph.rows_per_run = _ROWS_PER_RUN
    # Both sexes' curves are worked out anyway, so only coalitions of the other inputs need their own.
    # The last of them is the patient.
    with_sex = np.array([each for each in itertools.product([0, 1], repeat=len(reference)) if each[_SEX]])
    without_sex = with_sex.copy()
    without_sex[:, _SEX] = 0
    rows = graph.op("Where", with_sex.astype(bool), graph.op("Unsqueeze", INPUT, [1]), reference)

    years = graph.op("Clip", graph.op("Gather", rows, _AGE, axis=2), float(FIRST_AGE), float(LAST_AGE))
    age = graph.op("Sub", graph.op("Cast", years, to=TensorProto.INT64), FIRST_AGE)
    # Hazards and curves are [patients, coalitions, sex, year], and shares lack the last axis.
    hazard = graph.op("Gather", model.base_hazard, age)
    if len(model.ratios.weights):
        hazard = graph.op("Mul", hazard, _ratios(graph, model, rows))
    curves = build_cumulative_incidence(graph, hazard, graph.op("Gather", model.rates.death, age))
    population_shares = graph.op("Gather", model.rates.sex_shares, age)
    male = graph.op("Gather", rows, [_SEX], axis=2)
    own_sex = graph.op("Concat", graph.op("Sub", 1.0, male), male, axis=2)
    own_shares = graph.op("Where", graph.op("IsNaN", male), population_shares, own_sex)

    def over_sexes(by_sex: str, shares: str, axis: int) -> str:
        return graph.op("ReduceSum", graph.op("Mul", by_sex, shares), [axis], keepdims=0)

    def of_patient(by_coalition: str) -> str:
        return graph.op("Gather", by_coalition, -1, axis=1)

    shares = of_patient(own_shares)
    shares_by_year = graph.op("Unsqueeze", shares, [2])
    for name, curve in zip(("curve", "death"), curves, strict=True):
        graph.name_as(name, over_sexes(of_patient(curve), shares_by_year, 1))
    average = graph.op("Gather", model.average(horizon_years), of_patient(age))
    graph.name_as("average", over_sexes(average, shares, 1))

    at_horizon = graph.op("Gather", curves[0], horizon_years - 1, axis=3)
    risks = graph.op(
        "Concat", over_sexes(at_horizon, population_shares, 2), over_sexes(at_horizon, own_shares, 2), axis=1
    )
    scores = graph.op("Log", graph.op("Div", risks, graph.op("Sub", 1.0, risks)))
    return Explained(
        score=of_patient(scores),
        contributions=_shapley_values(graph, scores, np.vstack([without_sex, with_sex])),
        baseline_score=special.logit(model.answer(reference[None], horizon_years).value).item(),
    )


def _ratios(graph: GraphBuilder, model: Composition, rows: str) -> str:
    """Hazard ratios as [patients, coalitions, 1, year]."""
    terms = SHORTFALLS[: len(model.ratios.weights)]
    test, below, least, most, points = (np.array(column) for column in zip(*terms, strict=True))
    short = graph.op("Sub", below.astype(float), graph.op("Gather", rows, _FIRST_TEST + test, axis=2))
    kept = graph.op("Min", graph.op("Max", short, least.astype(float)), most.astype(float))
    by_year = np.outer(model.ratios.weights / points, np.exp(-model.ratios.fade * MID_YEARS))
    return graph.op("Unsqueeze", graph.op("Exp", graph.op("MatMul", kept, by_year)), [2])


def _shapley_values(graph: GraphBuilder, scores: str, coalitions: np.ndarray) -> str:
    """Each input's weighted mean gain on joining a coalition. `coalitions` has a row for each score."""
    count = coalitions.shape[1]
    position = {tuple(members): at for at, members in enumerate(coalitions)}
    after, joiner = np.nonzero(coalitions)
    others = coalitions[after] - np.eye(count, dtype=int)[joiner]
    before = [position[tuple(members)] for members in others]
    weights = np.zeros((len(after), count))
    weights[np.arange(len(after)), joiner] = [1 / (count * math.comb(count - 1, n)) for n in others.sum(1)]
    # Taking differences first gives exactly 0 to an input that changes nothing, such as an unknown sex.
    gains = graph.op(
        "Sub", graph.op("Gather", scores, after, axis=1), graph.op("Gather", scores, before, axis=1)
    )
    return graph.op("MatMul", gains, weights)
