"""Support vector machines with linear, polynomial, Gaussian and Pearson VII kernels.

Both classes get the same total weight, since with a rare outcome the cheapest margin calls everyone well.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from scipy import special
from scipy.spatial import distance
from sklearn.svm import SVC, LinearSVC

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.background import rare_columns
from dementia_training.export.radial import explain_radial
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.column_scorer import (
    MOST_ROWS_COMPARED,
    OnColumns,
    build_squared_distances,
    in_parts,
    squared_distances,
)
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.penalised import Linear
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample, balanced_weight, event_rate

# Near the boundary, a margin is about half the log-odds.
LOG_ODDS_PER_MARGIN = 2.0
# A polynomial with up to this many coefficients is written out, and then needs no support vectors.
MOST_COEFFICIENTS = 100_000


class MarginSettings(StrictStruct, frozen=True):
    cost: Positive = 1.0


class PolynomialSettings(MarginSettings, frozen=True):
    degree: Annotated[int, msgspec.Meta(ge=2, le=3)] = 2


class DistanceSettings(MarginSettings, frozen=True):
    # The kernel's reach, in standard deviations of a typical column.
    width: Annotated[float, msgspec.Meta(ge=0.1, le=100)] = 1.5


@dataclass(frozen=True)
class Support:
    """The score is `intercept` plus each vector's height times its kernel with the patient."""

    vectors: Floats
    heights: Floats
    intercept: float

    @property
    def numbers_per_row(self) -> int:
        return 2 * len(self.vectors)  # a product, and then the kernel of it


@dataclass(frozen=True)
class Pearson(Support):
    """Üstün, Melssen and Buydens's kernel with its tailing factor at 1: 1 / (1 + distance² / reach²)."""

    squared_reach: float

    def score(self, columns: Floats) -> Floats:
        inverse = squared_distances(columns, self.vectors, plus=self.squared_reach)
        return 1 / inverse @ (self.squared_reach * self.heights) + self.intercept

    def build(self, graph: GraphBuilder, columns: str) -> str:
        inverse = build_squared_distances(graph, columns, self.vectors, plus=self.squared_reach)
        heights = self.squared_reach * self.heights[:, None]
        return graph.op("Gemm", graph.op("Reciprocal", inverse), heights, [self.intercept])


@dataclass(frozen=True)
class Polynomial(Support):
    """The kernel is (vector · columns + 1) ** degree."""

    degree: int

    def score(self, columns: Floats) -> Floats:
        base = columns @ self.vectors.T + 1
        return (base * base if self.degree == 2 else base * base * base) @ self.heights + self.intercept

    def build(self, graph: GraphBuilder, columns: str) -> str:
        power = base = graph.op("Gemm", columns, self.vectors.T, [1.0])
        for _ in range(self.degree - 1):
            power = graph.op("Mul", power, base)
        return graph.op("Gemm", power, self.heights[:, None], [self.intercept])

    def written_out(self) -> "Coefficients":
        vectors = _with_one(self.vectors)
        products = (vectors * self.heights[:, None]).T
        if self.degree == 2:
            table = products @ vectors
        else:
            table = np.array([vectors.T * own @ vectors for own in products])
        table[(-1,) * self.degree] += self.intercept
        return Coefficients(table)


@dataclass(frozen=True)
class Coefficients:
    """A polynomial with one axis per degree, each running over the columns and then a constant 1."""

    table: Floats

    @property
    def numbers_per_row(self) -> int:
        return self.table[0].size

    def score(self, columns: Floats) -> Floats:
        rows, side = _with_one(columns), len(self.table)
        left = rows @ self.table.reshape(side, -1)
        for remaining in reversed(range(self.table.ndim - 1)):
            left = rows[:, None] @ left.reshape(-1, side, side**remaining)
        return left.ravel()

    def build(self, graph: GraphBuilder, columns: str) -> str:
        rows, side = graph.op("Pad", columns, [0, 0, 0, 1], 1.0), len(self.table)
        left = graph.op("MatMul", rows, self.table.reshape(side, -1))
        for _ in range(self.table.ndim - 1):
            terms = graph.op(
                "Mul", graph.op("Reshape", left, [0, -1, side]), graph.op("Unsqueeze", rows, [1])
            )
            left = graph.op("ReduceSum", terms, [2], keepdims=0)
        return left


@dataclass(frozen=True)
class Radial:
    features: Features
    support: Support
    gamma: float

    def score(self, values: Floats) -> Floats:
        return in_parts(self._score, self.features.transform(values), self.support.numbers_per_row)

    def _score(self, columns: Floats) -> Floats:
        distances = distance.cdist(columns, self.support.vectors, "sqeuclidean")
        return np.exp(-self.gamma * distances) @ self.support.heights + self.support.intercept

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        return explain_radial(
            graph,
            values,
            self.features,
            background,
            centres=self.support.vectors,
            heights=self.support.heights,
            gamma=self.gamma,
            intercept=self.support.intercept,
        )


def _with_one(columns: Floats) -> Floats:
    return np.column_stack([columns, np.ones(len(columns))])


def _fit_margin(machine: Any, columns: Floats, sample: Sample) -> float:
    """Returns the intercept, as log-odds."""
    machine.fit(columns, sample.outcome, balanced_weight(sample.outcome, sample.weight))
    return float(LOG_ODDS_PER_MARGIN * machine.intercept_[0] + special.logit(event_rate(sample)))


def _fit_kernel(
    sample: Sample, columns: Floats, gram: Floats | None = None, **parameters: Any
) -> tuple[Floats, Floats, float]:
    machine = SVC(**parameters)
    intercept = _fit_margin(machine, columns if gram is None else gram, sample)
    return columns[machine.support_], LOG_ODDS_PER_MARGIN * machine.dual_coef_[0], intercept


def _fit_linear(sample: Sample, settings: Settings) -> Scorer:
    cost = read_settings(settings, MarginSettings).cost
    features = Features.fit(sample)
    # The cost is divided among the columns, as the kernels' distances are. The intercept is barely penalised.
    machine = LinearSVC(C=cost / len(features.owner), dual=False, intercept_scaling=10)
    intercept = _fit_margin(machine, features.transform(sample.values), sample)
    return Linear(features, LOG_ODDS_PER_MARGIN * machine.coef_[0], intercept)


def _fit_polynomial(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, PolynomialSettings)
    features = Features.fit(sample)
    columns, count = features.transform(sample.values), len(features.owner)
    vectors, heights, intercept = _fit_kernel(
        sample, columns, C=chosen.cost, kernel="poly", degree=chosen.degree, gamma=1 / count, coef0=1
    )
    polynomial = Polynomial(vectors / count, heights, intercept, chosen.degree)
    # The coefficients are sums over the support vectors, which too few vectors could be worked back out of.
    hides_rows = len(vectors) >= 2 * (count + 1) ** (chosen.degree - 1) and not rare_columns(vectors).any()
    if hides_rows and (count + 1) ** chosen.degree <= MOST_COEFFICIENTS:
        return OnColumns(features, polynomial.written_out())
    return OnColumns(features, polynomial, embeds_training_rows=True)


def _fit_radial(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, DistanceSettings)
    features = Features.fit(sample)
    gamma = 1 / (chosen.width**2 * len(features.owner))
    support = Support(*_fit_kernel(sample, features.transform(sample.values), C=chosen.cost, gamma=gamma))
    return Radial(features, support, gamma)


def _fit_pearson(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, DistanceSettings)
    features = Features.fit(sample)
    columns = features.transform(sample.values)
    squared_reach = chosen.width**2 * len(features.owner)
    gram = squared_distances(columns, columns, plus=squared_reach)
    np.divide(squared_reach, gram, out=gram)
    support = _fit_kernel(sample, columns, gram, C=chosen.cost, kernel="precomputed")
    return OnColumns(features, Pearson(*support, squared_reach), embeds_training_rows=True)


_COSTS = ({"cost": 0.3}, {"cost": 3.0})
_DEGREES = ({"degree": 2, "cost": 0.1}, {"degree": 2, "cost": 1.0}, {"degree": 3, "cost": 0.1})

LEARNERS = [
    Learner(name=name, kind="risk", fit=fit, complexity=complexity, search_space=space, most_rows=most_rows)
    for name, fit, complexity, space, most_rows in (
        ("svm-linear", _fit_linear, 25, ({"cost": 0.1}, {"cost": 1.0}), None),
        ("svm-poly", _fit_polynomial, 70, _DEGREES, MOST_ROWS_COMPARED),
        ("svm-rbf", _fit_radial, 75, _COSTS, MOST_ROWS_COMPARED),
        ("svm-pearson", _fit_pearson, 80, _COSTS, MOST_ROWS_COMPARED),
    )
]
