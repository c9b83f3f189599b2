"""Shapley values of a sum of Gaussian kernels, in closed form.

A Gaussian kernel is a product of one factor per input. With the population's inputs taken as independent,
leaving an input out replaces its factor by the factor's mean. Input j's Shapley value in such a product is
(factor_j - mean_j) times the integral, over t from 0 to 1, of the product over the other inputs of
mean + t (factor - mean) (Owen, Multilinear Extensions of Games, 1972). That is a polynomial in t, which
Gauss-Legendre quadrature integrates exactly.
"""

import math

import numpy as np
from scipy import special
from scipy.spatial import distance

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Explanation
from dementia_training.export.background import standardised_population
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

# Exact up to 64 inputs. Beyond, the integrand is so smooth that more nodes change nothing in float64.
MOST_NODES = 32
NUMBERS_PER_RUN = 500_000


def explain_radial(
    graph: GraphBuilder,
    values: str,
    features: Features,
    background: Sample,
    *,
    centres: Floats,
    heights: Floats,
    gamma: float,
    intercept: float,
) -> Explained:
    """Export `intercept` + sum of height * exp(-gamma * squared distance to the centre)."""
    inputs = len(background.inputs)
    owns = features.owner == np.arange(inputs)[:, None]
    columns = standardised_population(features, background)
    mean = np.array(
        [_mean_factor(columns[:, own], background.weight, centres[:, own], gamma) for own in owns]
    )
    baseline = intercept + float(mean.prod(axis=0) @ heights)

    offset = graph.op("Sub", graph.op("Unsqueeze", features.build(graph, values), [2]), centres.T)
    factor = graph.op("Exp", graph.op("MatMul", -gamma * owns, graph.op("Mul", offset, offset)))
    gain = graph.op("Sub", factor, mean)  # [rows, inputs, centres]
    nodes, node_weights = special.roots_sh_legendre(min(math.ceil(inputs / 2), MOST_NODES))
    parts = []
    for node, node_weight in zip(nodes, node_weights, strict=True):
        blend = graph.op("Add", graph.op("Mul", gain, node), mean)
        product = graph.op("Mul", graph.op("ReduceProd", blend, [1]), node_weight * heights)
        parts.append(
            graph.op("ReduceSum", graph.op("Mul", graph.op("Div", gain, blend), product), [2], keepdims=0)
        )
    contributions = graph.op("Sum", *parts)
    score = graph.op("Add", graph.op("ReduceSum", contributions, [1], keepdims=0), baseline)
    graph.rows_per_run = min(graph.rows_per_run, max(1, NUMBERS_PER_RUN // centres.size))
    explanation = Explanation(
        "exact Shapley values, with the training population's inputs taken as independent"
    )
    return Explained(score, contributions, baseline, explanation, embeds_training_rows=True)


def _mean_factor(columns: Floats, weight: Floats, centres: Floats, gamma: float) -> Floats:
    distinct, group = np.unique(columns, axis=0, return_inverse=True)
    factors = np.exp(-gamma * distance.cdist(centres, distinct, "sqeuclidean"))
    # Kept above 0, because the graph divides by it.
    return (factors @ np.bincount(group, weight) / weight.sum()).clip(1e-100)
