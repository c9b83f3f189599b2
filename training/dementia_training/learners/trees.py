"""`tree`, `forest` and `boosting`. Each scores by adding up leaves, which makes its explanation exact."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.tree_blocks import MOST_DEPTH, Condition, Leaf
from dementia_training.export.tree_tables import explain_leaves
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.bins import Bins
from dementia_training.preprocessing.features import Features, monotone_signs
from dementia_training.preprocessing.sample import Sample, event_rate, group_log_odds
from dementia_training.recipe.spec import OutcomeKind

# A forest's trees are shallow, so more rows than this for each one cost time and add nothing.
MOST_ROWS_PER_TREE = 10_000
# Bounds the explanation tables before any time is spent on fitting.
MOST_LEAVES = 32_768

Depth = Annotated[int, msgspec.Meta(ge=1, le=MOST_DEPTH)]
Trees = Annotated[int, msgspec.Meta(ge=1, le=1000)]


class TreeSettings(StrictStruct, frozen=True):
    depth: Depth = 3


class ForestSettings(StrictStruct, frozen=True):
    trees: Trees = 100
    depth: Depth = 6

    def __post_init__(self) -> None:
        if self.trees * 2**self.depth > MOST_LEAVES:
            raise ValueError(f"at depth {self.depth}, `trees` may be at most {MOST_LEAVES // 2**self.depth}")


class BoostingSettings(ForestSettings, frozen=True):
    depth: Depth = 3
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.05


class Nodes(NamedTuple):
    """One tree, as an array entry per node. Rows at or below the threshold go left."""

    is_leaf: NDArray[np.bool_]
    column: NDArray[np.intp]
    threshold: Floats
    left: NDArray[np.intp]
    right: NDArray[np.intp]
    value: Floats


@dataclass(frozen=True)
class TreeColumns:
    """The columns that the trees split on."""

    bins: Bins
    features: Features

    def transform(self, values: Floats) -> Floats:
        return self.of_bins(self.bins.transform(values))

    def of_bins(self, bins: Floats) -> Floats:
        # Rounded as forests round them, so that one rule finds the leaves of every kind of tree.
        return self.features.transform(bins).astype(np.float32).astype(float)


@dataclass(frozen=True)
class TreeModel:
    columns: TreeColumns
    estimator: Any
    trees: list[Nodes]
    intercept: float = 0.0

    def score(self, values: Floats) -> Floats:
        predict = getattr(self.estimator, "decision_function", self.estimator.predict)
        return predict(self.columns.transform(values))

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        return explain_leaves(graph, values, self.columns.bins, self._leaves(), self.intercept, background)

    def _leaves(self) -> list[list[Leaf]]:
        bins, owner = self.columns.bins, self.columns.features.owner
        every_bin = np.r_[np.arange(bins.missing), np.nan][:, None]
        by_bin = self.columns.of_bins(np.minimum(every_bin, [len(edges) for edges in bins.edges]))

        def below(tree: Nodes, node: int, path: tuple[tuple[Condition, bool], ...]) -> Iterator[Leaf]:
            if tree.is_leaf[node]:
                yield Leaf(float(tree.value[node]), path)
                return
            column = tree.column[node]
            goes_left = Condition(int(owner[column]), (by_bin[:, column] <= tree.threshold[node]).tobytes())
            yield from below(tree, tree.left[node], (*path, (goes_left, True)))
            yield from below(tree, tree.right[node], (*path, (goes_left, False)))

        return [list(below(tree, 0, ())) for tree in self.trees]


def _fit(estimator: Any, sample: Sample) -> TreeColumns:
    bins = Bins.fit(sample)
    binned = replace(sample, values=bins.transform(sample.values))
    columns = TreeColumns(bins, Features.fit(binned))
    signs = monotone_signs(sample, columns.features)
    estimator.set_params(monotonic_cst=signs if signs.any() else None, random_state=sample.seed)
    estimator.fit(columns.of_bins(binned.values), sample.outcome, sample_weight=sample.weight)
    return columns


def _fit_averaged_trees(sample: Sample, **parameters: Any) -> Scorer:
    # On an outcome of 0 or 1, the least squared error is the least Gini impurity.
    forest = RandomForestRegressor(min_samples_leaf=SMALLEST_GROUP, **parameters)
    columns = _fit(forest, sample)
    rate, trees = event_rate(sample), []
    for tree in (member.tree_ for member in forest.estimators_):
        value = tree.value[:, 0, 0]
        if sample.kind == "risk":  # in place, so that the forest itself averages log-odds
            value[:] = group_log_odds(value, rate)
        left, right = tree.children_left, tree.children_right
        trees.append(Nodes(left < 0, tree.feature, tree.threshold, left, right, value / len(forest)))
    return TreeModel(columns, forest, trees)


def _fit_tree(sample: Sample, settings: Settings) -> Scorer:
    depth = read_settings(settings, TreeSettings).depth
    return _fit_averaged_trees(sample, n_estimators=1, max_depth=depth, bootstrap=False)


def _fit_forest(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, ForestSettings)
    return _fit_averaged_trees(
        sample,
        n_estimators=chosen.trees,
        max_depth=chosen.depth,
        max_features="sqrt" if sample.kind == "risk" else 0.5,
        max_samples=min(len(sample.outcome), MOST_ROWS_PER_TREE),
    )


def _fit_boosting(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, BoostingSettings)
    boosting = (HistGradientBoostingClassifier if sample.kind == "risk" else HistGradientBoostingRegressor)(
        max_iter=chosen.trees,
        max_depth=chosen.depth,
        learning_rate=chosen.learning_rate,
        min_samples_leaf=SMALLEST_GROUP,
        l2_regularization=5.0,
        early_stopping=False,  # its own hold-out would put one person's rows on both sides
    )
    columns = _fit(boosting, sample)
    # scikit-learn has no public view of these trees; the parity gate guards against a change in them.
    fields = ("is_leaf", "feature_idx", "num_threshold", "left", "right", "value")
    trees = [Nodes(*(tree.nodes[field] for field in fields)) for (tree,) in boosting._predictors]
    return TreeModel(columns, boosting, trees, boosting._baseline_prediction.item())


def _learners(kind: OutcomeKind) -> list[Learner]:
    learner = functools.partial(Learner, kind=kind, keeps_monotone=True)
    return [
        learner(name="tree", fit=_fit_tree, complexity=40, search_space=({"depth": 2}, {"depth": 4})),
        learner(name="boosting", fit=_fit_boosting, complexity=50, search_space=({"depth": 1}, {"depth": 3})),
        learner(name="forest", fit=_fit_forest, complexity=60, search_space=({"depth": 3}, {"depth": 6})),
    ]


LEARNERS = [*_learners("risk"), *_learners("continuous")]
