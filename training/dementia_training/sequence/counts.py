"""Models that ignore the order of visits: age and sex, and lasso and boosting on windowed code counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.graph import LEFT_OUT
from dementia_risk.model.sequence.visits import Ints
from dementia_training.export.conversion import embed_boosting
from dementia_training.graph_builder import GraphBuilder
from dementia_training.sequence.histories import Histories, HistoryScorer, Labelled

# Each code is counted over a quarter, a year and the whole look-back.
WINDOWS_DAYS = (91.0, 365.0, np.inf)
# Times the square root of the rows, which is how fast the chance association of a useless code grows.
LASSO_PENALTIES = (0.8, 0.4, 0.2, 0.1, 0.05, 0.025, 0.0125)
# Boosting needs a dense table, so it is offered the counts that differ most between cases and controls.
MOST_BOOSTED_COUNTS = 300
# In the graph, what the first three scores leave out; codes count from 0.
_NOTHING, _AGE, _SEX = -1, -2, -3


def _all_counts(histories: Histories) -> sparse.csr_array:
    return sparse.hstack([histories.counts(days) for days in WINDOWS_DAYS], "csr", float)


class Counts(NamedTuple):
    """Some columns of `_all_counts`."""

    columns: Ints
    codes: int

    def of(self, histories: Histories) -> sparse.csr_array:
        return _all_counts(histories)[:, self.columns]

    def build(self, graph: GraphBuilder) -> str:
        days = graph.to_float64(graph.op("Gather", "days_before", "visits"))
        is_within = graph.to_float64(graph.op("Less", graph.op("Unsqueeze", days, [1]), WINDOWS_DAYS))
        none = np.zeros((self.codes, len(WINDOWS_DAYS)))
        counts = graph.op("ScatterND", none, graph.op("Unsqueeze", "codes", [1]), is_within, reduction="add")
        return graph.op("Gather", graph.op("Reshape", graph.op("Transpose", counts), [-1]), self.columns)

    def table(self, graph: GraphBuilder, age_and_sex: str, counts: str) -> str:
        """A row for each score. Whatever is left out is 0, as it is for the reference person."""
        left_out = graph.op("Concat", [_NOTHING, _AGE, _SEX], LEFT_OUT, axis=0)
        owners = np.r_[_AGE, _SEX, self.columns % self.codes]
        is_left_out = graph.op("Equal", graph.op("Unsqueeze", left_out, [1]), owners)
        return graph.op("Where", is_left_out, 0.0, graph.op("Concat", age_and_sex, counts, axis=0))


@dataclass(frozen=True)
class Linear(HistoryScorer):
    """In age, sex and the logarithm of one more than each count."""

    counts: Counts
    slopes: Floats
    intercept: float

    def score(self, histories: Histories) -> Floats:
        score = histories.age_and_sex @ self.slopes[:2] + self.intercept
        if self.counts.columns.size:
            score += self.counts.of(histories).log1p() @ self.slopes[2:]
        return score

    def build_scores(self, graph: GraphBuilder, age_and_sex: str) -> str:
        logged = graph.op("Log", graph.op("Add", self.counts.build(graph), 1.0))
        terms = graph.op("Mul", self.counts.table(graph, age_and_sex, logged), self.slopes)
        return graph.op("Add", graph.op("ReduceSum", terms, [1], keepdims=0), self.intercept)


@dataclass(frozen=True)
class Boosted(HistoryScorer):
    counts: Counts
    estimator: HistGradientBoostingClassifier

    def table(self, histories: Histories) -> Floats:
        return np.hstack([histories.age_and_sex, self.counts.of(histories).toarray()])

    def score(self, histories: Histories) -> Floats:
        return self.estimator.decision_function(self.table(histories))

    def build_scores(self, graph: GraphBuilder, age_and_sex: str) -> str:
        table = self.counts.table(graph, age_and_sex, self.counts.build(graph))
        return embed_boosting(graph, self.estimator, table)


def fit_age_and_sex(train: Labelled) -> Linear:
    """A logistic regression on age and sex alone."""
    line = LogisticRegression().fit(train.histories.age_and_sex, train.outcome, train.weight)
    no_counts = Counts(np.zeros(0, np.int64), train.histories.bags.shape[1])
    return Linear(no_counts, line.coef_[0], line.intercept_.item())


def fit_lasso(train: Labelled, tuning: Labelled, seed: int) -> Linear:
    """The lasso on counts whose penalty does best on the tuning rows."""
    histories = train.histories
    table = sparse.hstack([histories.age_and_sex, _all_counts(histories).log1p()], "csr")
    table = sparse.csr_array(
        (table.data, table.indices.astype(np.int32), table.indptr.astype(np.int32)), table.shape
    )
    fits, losses = [], []
    for penalty in LASSO_PENALTIES:
        line = LogisticRegression(
            C=1 / (penalty * np.sqrt(len(histories))),
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=10,  # liblinear penalises the intercept too
            tol=1e-3,
            random_state=seed,
        ).fit(table, train.outcome, train.weight)
        slopes = line.coef_[0]
        used = np.flatnonzero(slopes[2:])
        counts = Counts(used, histories.bags.shape[1])
        fits.append(Linear(counts, np.r_[slopes[:2], slopes[2:][used]], line.intercept_.item()))
        losses.append(tuning.loss(fits[-1].score(tuning.histories)))
        if len(losses) - np.argmin(losses) > 3:
            break
    return fits[np.argmin(losses)]


def fit_boosting(train: Labelled, tuning: Labelled, seed: int) -> Boosted:
    """Boosted trees on the most telling counts, stopped by the tuning rows."""
    logged = _all_counts(train.histories).log1p()
    residual = train.weight * (train.outcome - np.average(train.outcome, weights=train.weight))
    spread = train.weight @ logged.power(2) - np.square(train.weight @ logged) / train.weight.sum()
    strength = np.abs(residual @ logged) / np.sqrt(spread.clip(1e-9))
    columns = np.sort(np.argsort(-strength, kind="stable")[:MOST_BOOSTED_COUNTS])
    estimator = HistGradientBoostingClassifier(
        max_iter=300,
        max_depth=3,
        min_samples_leaf=SMALLEST_GROUP,
        l2_regularization=5.0,
        early_stopping=True,
        random_state=seed,
    )
    boosted = Boosted(Counts(columns, train.histories.bags.shape[1]), estimator)
    estimator.fit(
        boosted.table(train.histories),
        train.outcome,
        train.weight,
        X_val=boosted.table(tuning.histories),
        y_val=tuning.outcome,
        sample_weight_val=tuning.weight,
    )
    return boosted
