"""`naive-bayes`: each input's own likelihood ratio, added up as if the inputs were independent."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.additive import Term, explain_additive
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.sample import Sample, event_rate

# Each class's figures start from this many average rows, so that a few events cannot make them extreme.
PRIOR_ROWS = 2.0


@dataclass(frozen=True)
class NaiveBayes:
    terms: list[Term]
    prior_log_odds: float

    def score(self, values: Floats) -> Floats:
        ratios = [term(column) for term, column in zip(self.terms, values.T, strict=True)]
        return np.sum(ratios, axis=0) + self.prior_log_odds

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        return explain_additive(graph, values, self.score, background, degree=2)


def _fit(sample: Sample, settings: Settings) -> Scorer:
    read_settings(settings, StrictStruct)
    by_class = sample.weight * np.array([1 - sample.outcome, sample.outcome])
    terms = []
    for rule, column in zip(sample.inputs, sample.values.T, strict=True):
        given = ~np.isnan(column)
        if rule.is_numeric:
            term = _normal_term(column[given], by_class[:, given])
        else:
            term = _category_term(column[given], by_class[:, given], len(rule.values) or 2)
        terms.append(term.missing_as(0))  # a gap is no evidence either way
    return NaiveBayes(terms, float(special.logit(event_rate(sample))))


def _category_term(column: Floats, by_class: Floats, categories: int) -> Term:
    counts = by_class @ (column[:, None] == np.arange(categories))
    seen = counts.any(axis=0)
    counts = counts[:, seen] + PRIOR_ROWS * counts[:, seen].sum(axis=0) / counts.sum()
    without, with_event = np.log(counts / counts.sum(axis=1, keepdims=True))
    ratios = np.zeros(categories)
    ratios[seen] = with_event - without
    return Term.categories(ratios)


def _normal_term(column: Floats, by_class: Floats) -> Term:
    if not len(column) or np.ptp(column) == 0:
        return Term.polynomial([0])
    weight = by_class.sum(axis=0)
    centre = np.average(column, weights=weight)
    offset = column - centre
    rows = by_class.sum(axis=1) + PRIOR_ROWS
    mean = by_class @ offset / rows
    variance = (by_class @ offset**2 + PRIOR_ROWS * np.average(offset**2, weights=weight)) / rows - mean**2
    without, with_event = (
        -np.array([mean**2 + variance * np.log(variance), -2 * mean, [1, 1]]) / (2 * variance)
    ).T
    return Term.polynomial(with_event - without, origin=centre)


LEARNERS = [Learner(name="naive-bayes", kind="risk", fit=_fit, complexity=20)]
