"""The composed model as an ONNX graph, with exact Shapley values against one reference person.

The score is the log-odds of dementia by the horizon. Age, sex and the tests do not add up on that scale, so
every coalition is scored: each mixture of the patient's values with those of the reference person. The graph
works out the patient's own curves, and looks the other coalitions up, which is several times as fast.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
from onnx import TensorProto
from scipy import special

from dementia_risk.clinical.inputs import Range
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
# Stands for an unknown sex, after female and male.
_UNKNOWN = 2.0


def build_composition(
    graph: GraphBuilder,
    model: Composition,
    reference: Floats,
    test_ranges: Sequence[Range],
    horizon_years: int,
) -> Explained:
    """Add the score, `curve`, `death` and `average`.

    `reference` is one row of inputs, with sex unknown. Test scores are whole numbers within `test_ranges`.
    """
    lowest, highest = np.array([(FIRST_AGE, LAST_AGE), (0, _UNKNOWN), *test_ranges], float).T
    given = graph.op("Floor", graph.op("Where", graph.op("IsNaN", INPUT), _UNKNOWN, INPUT))
    # Each value's place among those that its input can take.
    places = graph.op("Sub", graph.op("Min", graph.op("Max", given, lowest), highest), lowest)
    age, sex = (_whole(graph, graph.op("Gather", places, at, axis=1)) for at in (_AGE, _SEX))

    # Hazards and curves are [patients, sex, year], and shares are [patients, 1, sex].
    hazard = graph.op("Gather", model.base_hazard, age)
    if test_ranges:
        hazard = graph.op("Mul", hazard, _ratios(graph, model))
    dementia, death = build_cumulative_incidence(graph, hazard, graph.op("Gather", model.rates.death, age))
    by_age_and_sex = np.array([[[1, 0], [0, 1], alive] for alive in model.rates.sex_shares])
    cell = graph.op("Add", graph.op("Mul", age, 3), sex)
    own_shares = graph.op("Gather", by_age_and_sex.reshape(-1, 1, 2), cell)
    population_shares = graph.op("Gather", model.rates.sex_shares[:, None], age)

    def over_sexes(curves: str, shares: str) -> str:
        return graph.op("Squeeze", graph.op("MatMul", shares, curves), [1])

    curve = over_sexes(dementia, own_shares)
    graph.name_as("curve", curve)
    graph.name_as("death", over_sexes(death, own_shares))
    averages = (by_age_and_sex * model.average(horizon_years)[:, None]).sum(axis=2)
    graph.name_as("average", graph.op("Gather", averages.ravel(), cell))

    # The patient with sex unknown, and the patient, come last.
    everything = np.ones((2, len(reference)), int)
    everything[0, _SEX] = 0
    curves = (over_sexes(dementia, population_shares), curve)
    risks = graph.op(
        "Concat", *(graph.op("Gather", each, [horizon_years - 1], axis=1) for each in curves), axis=1
    )
    own_scores = graph.op("Log", graph.op("Div", risks, graph.op("Sub", 1.0, risks)))

    def score_of(rows: Floats) -> Floats:
        return special.logit(model.answer(rows, horizon_years).value)

    values = [np.arange(low, high + 1) for low, high in zip(lowest, highest, strict=True)]
    values[_SEX] = np.array([0, 1, np.nan])
    smaller = np.array(
        [each for each in itertools.product([0, 1], repeat=len(reference)) if not np.delete(each, _SEX).all()]
    )
    scores = graph.op(
        "Concat", _look_up(graph, places, smaller, values, reference, score_of), own_scores, axis=1
    )
    return Explained(
        score=graph.op("Gather", own_scores, 1, axis=1),
        contributions=_shapley_values(graph, scores, np.vstack([smaller, everything])),
        baseline_score=score_of(reference[None]).item(),
    )


def _whole(graph: GraphBuilder, tensor: str) -> str:
    return graph.op("Cast", tensor, to=TensorProto.INT64)


def _ratios(graph: GraphBuilder, model: Composition) -> str:
    """Hazard ratios as [patients, 1, year]."""
    terms = SHORTFALLS[: len(model.ratios.weights)]
    test, below, least, most, points = (np.array(column) for column in zip(*terms, strict=True))
    short = graph.op("Sub", below.astype(float), graph.op("Gather", INPUT, _FIRST_TEST + test, axis=1))
    kept = graph.op("Min", graph.op("Max", short, least.astype(float)), most.astype(float))
    by_year = np.outer(model.ratios.weights / points, np.exp(-model.ratios.fade * MID_YEARS))
    return graph.op("Unsqueeze", graph.op("Exp", graph.op("MatMul", kept, by_year)), [1])


def _look_up(
    graph: GraphBuilder,
    places: str,
    coalitions: np.ndarray,
    values: list[Floats],
    reference: Floats,
    score_of: Callable[[Floats], Floats],
) -> str:
    """Scores as [patients, coalitions]. Each coalition has a table over all the `values` of its members."""
    tables, strides = [], []
    for members in coalitions:
        axes = [values[at] if is_member else reference[[at]] for at, is_member in enumerate(members)]
        tables.append(score_of(np.array(list(itertools.product(*axes)))))
        strides.append(members * [math.prod(map(len, axes[at + 1 :])) for at in range(len(axes))])
    starts = np.cumsum([0.0, *map(len, tables[:-1])])
    entries = graph.op("Add", graph.op("MatMul", places, np.array(strides, float).T), starts)
    return graph.op("Gather", np.concatenate(tables), _whole(graph, entries))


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
