"""`averaged-bayes`, `tree-bayes` and `bayes-network`: Bayesian classifiers of genotypes."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
import numpy as np
from scipy import special
from scipy.sparse import csgraph

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.errors import RecipeError
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.levels import Counter, Factor, OnLevels, TableClassifier
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.sample import Sample

# Learners that weigh every two inputs take time and memory by the square of their number.
MOST_PAIRED_INPUTS = 1000
# A child's table leans on its table given the outcome alone, by this many rows (Friedman et al. use 5).
PRIOR_ROWS = 5.0


class AveragedNaiveBayes(TableClassifier):
    """The average over all naive Bayes models that use some of the inputs (Wei et al., JAMIA 2011;18:370).

    `expected_inputs` sets the prior chance that an input depends on the outcome.
    """

    def __init__(self, expected_inputs: float = 20.0) -> None:
        self.expected_inputs = expected_inputs

    def _factors(self, count: Counter) -> list[Factor]:
        prior = special.logit(min(0.5, self.expected_inputs / count.outcome))
        factors = [_outcome_factor(count)]
        for column in range(count.outcome):
            counts = count(count.outcome, column)
            pooled = counts.sum(axis=0)
            depends = special.expit(prior + k2_score(counts) - k2_score(pooled))
            without, with_event = np.log(depends * _laplace(counts) + (1 - depends) * _laplace(pooled))
            factors.append(Factor((column,), with_event - without))
        return factors


class TreeAugmentedNaiveBayes(TableClassifier):
    """Each input also depends on one other (Friedman et al., Mach Learn 1997;29:131)."""

    def _factors(self, count: Counter) -> list[Factor]:
        joint = count.pairs()
        by_outcome = joint.sum(axis=(3, 4), keepdims=True).clip(1e-300)
        independent = joint.sum(axis=3, keepdims=True) * joint.sum(axis=4, keepdims=True) / by_outcome
        information = special.rel_entr(joint, np.where(joint > 0, independent, 1)).sum(axis=(0, 3, 4))
        # The shift keeps every length positive: a length of 0 would mean no link.
        tree = csgraph.minimum_spanning_tree(1 + information.max() - information)
        _, parent = csgraph.breadth_first_order(tree, 0, directed=False)
        self.parents_ = {0: [count.outcome]}  # the root of the tree depends on the outcome alone
        self.parents_ |= {column: [count.outcome, int(parent[column])] for column in range(1, count.outcome)}
        return _blanket_factors(count, self.parents_)


class K2Network(TableClassifier):
    """A network found by Cooper and Herskovits's K2 (Mach Learn 1992;9:309), cut to the Markov blanket.

    The outcome comes first in K2's order, then the inputs from the most telling. The blanket is then the
    outcome's children and their other parents.
    """

    def __init__(self, parents: int = 2) -> None:
        self.parents = parents

    def _factors(self, count: Counter) -> list[Factor]:
        inputs = range(count.outcome)
        gain = [k2_score(count(count.outcome, column)) - k2_score(count(column)) for column in inputs]
        order = [count.outcome, *np.argsort(np.negative(gain), kind="stable").tolist()]
        network = {order[at]: self._parents_of(count, order[at], order[:at]) for at in range(1, len(order))}
        self.parents_ = {child: parents for child, parents in network.items() if count.outcome in parents}
        return _blanket_factors(count, self.parents_)

    def _parents_of(self, count: Counter, child: int, earlier: list[int]) -> list[int]:
        parents: list[int] = []
        best = k2_score(count(child))
        while earlier and len(parents) < self.parents:
            scores = [k2_score(count(*parents, other, child)) for other in earlier]
            if max(scores) <= best:
                break
            best = max(scores)
            parents.append(earlier.pop(scores.index(best)))
        return parents


def k2_score(counts: Floats) -> float:
    """The log marginal likelihood of the last axis given the others, under uniform priors."""
    levels = counts.shape[-1]
    by_parents = special.gammaln(levels) - special.gammaln(counts.sum(axis=-1) + levels)
    return float(by_parents.sum() + special.gammaln(counts + 1).sum())


def _laplace(counts: Floats) -> Floats:
    return (counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)


def _outcome_factor(count: Counter) -> Factor:
    return Factor((), np.diff(np.log(_laplace(count(count.outcome)))).reshape(()))


def _blanket_factors(count: Counter, children: Mapping[int, list[int]]) -> list[Factor]:
    factors = [_outcome_factor(count)]
    for child, parents in children.items():
        others = [parent for parent in parents if parent != count.outcome]
        alone = _laplace(count(count.outcome, child)).reshape(2, *[1] * len(others), -1)
        counts = count(count.outcome, *others, child) + PRIOR_ROWS * alone
        without, with_event = np.log(counts / counts.sum(axis=-1, keepdims=True))
        factors.append(Factor((*others, child), with_event - without))
    return factors


def check_paired(name: str, sample: Sample) -> None:
    """Raise `RecipeError` where the inputs are too many to weigh in pairs."""
    if len(sample.inputs) > MOST_PAIRED_INPUTS:
        raise RecipeError(
            f"learners: {name} takes up to {MOST_PAIRED_INPUTS:,} inputs. Keep fewer with `select`."
        )


class AveragedSettings(StrictStruct, frozen=True):
    expected_inputs: Annotated[float, msgspec.Meta(gt=0)] = 20.0


class NetworkSettings(StrictStruct, frozen=True):
    parents: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2


def _fit_averaged(sample: Sample, settings: Settings) -> Scorer:
    return OnLevels.fit(AveragedNaiveBayes(read_settings(settings, AveragedSettings).expected_inputs), sample)


def _fit_tree(sample: Sample, settings: Settings) -> Scorer:
    read_settings(settings, StrictStruct)
    check_paired("tree-bayes", sample)
    return OnLevels.fit(TreeAugmentedNaiveBayes(), sample)


def _fit_network(sample: Sample, settings: Settings) -> Scorer:
    check_paired("bayes-network", sample)
    return OnLevels.fit(K2Network(read_settings(settings, NetworkSettings).parents), sample)


LEARNERS = [
    Learner(name="averaged-bayes", kind="risk", fit=_fit_averaged, complexity=22),
    Learner(name="bayes-network", kind="risk", fit=_fit_network, complexity=42),
    Learner(name="tree-bayes", kind="risk", fit=_fit_tree, complexity=44),
]
