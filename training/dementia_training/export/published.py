"""Builds a model from the published weights in a recipe."""

import math

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import INPUT, Floats, Graph
from dementia_risk.model.manifest import Baseline, CalibrationCurve, Manifest
from dementia_risk.model.record_schema import RecordSchema
from dementia_training.errors import RecipeError
from dementia_training.export.additive import Term, explain_terms
from dementia_training.export.assembly import assemble
from dementia_training.export.folder import describe, seal
from dementia_training.export.heads import RiskHead
from dementia_training.export.parity import check_parity
from dementia_training.graph_builder import GraphBuilder
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import declared_rule
from dementia_training.recipe.inputs import InputSpec
from dementia_training.recipe.spec import PublishedScore, PublishedTerm

# A default may stand in for a missing input only if no true value would move the risk by a third.
LARGEST_DEFAULT_RATIO = 4 / 3


def build_published(recipe: Recipe, published: PublishedScore) -> tuple[Manifest, bytes]:
    """The sealed manifest and the graph of a published score, which has passed parity."""
    inputs = [declared_rule(name, spec or InputSpec()) for name, spec in recipe.inputs.items()]
    predictors = [rule for rule in inputs if rule.role == "predictor"]
    names = [rule.name for rule in predictors]
    if not set(names) == published.terms.keys() == published.reference.keys():
        raise RecipeError(f"published: `terms` and `reference` must each list exactly {', '.join(names)}.")
    head = _head(published)
    terms = [_term(rule, published.terms[rule.name]) for rule in predictors]
    reference = _encode(predictors, published.reference, "published.reference")

    def heights(rows: Floats) -> Floats:
        return np.column_stack([term(column) for term, column in zip(terms, rows.T, strict=True)])

    def predict(rows: Floats) -> Floats:
        return head(heights(rows).sum(axis=1) + published.constant)

    for position, rule in enumerate(predictors):
        if rule.optional:
            terms[position] = _with_default(rule, terms[position], head)

    builder = GraphBuilder()
    means = heights(reference)[0]
    explained = explain_terms(builder, INPUT, terms, means, float(means.sum()) + published.constant)
    graph = assemble(builder, explained, head, names)
    baseline = Baseline(
        description=published.reference_description,
        score=explained.baseline_score,
        value=float(predict(reference)[0]),
    )
    check_parity(Graph(graph, "risk"), predict, predictors, reference, baseline)
    manifest = describe(
        recipe,
        inputs,
        method="published weights",
        baseline=baseline,
        population_risk=published.population_risk,
        calibration=_evidence(published, head),
        validation=published.validation,
    )
    return seal(manifest, graph), graph


def _head(published: PublishedScore) -> RiskHead:
    if published.baseline_survival is not None:
        return RiskHead(Term.polynomial([math.log(-math.log(published.baseline_survival)), 1]), "cloglog")
    return RiskHead(Term.polynomial(published.log_odds or ()))


def _term(rule: Input, stated: PublishedTerm) -> Term:
    if not stated.points and not rule.values:
        return Term.polynomial(
            [0, stated.weight, stated.squared][: 3 if stated.squared else 2], stated.centre
        )
    breaks = sorted([*stated.at_least, *np.nextafter(stated.over, np.inf)])
    needed = len(breaks) + 1 if rule.is_numeric else len(rule.values) or 2
    if len(stated.points) != needed or stated.weight or stated.squared:
        raise RecipeError(f"published.terms: {rule.name} needs {needed} `points`, and no weight beside them.")
    return Term.steps(breaks, stated.points) if rule.is_numeric else Term.categories(stated.points)


def _encode(rules: list[Input], record: dict, where: str) -> Floats:
    values, errors = RecordSchema(rules).load(record)
    if errors:
        raise RecipeError(f"{where}: {errors[0]['message']}")
    return np.array(
        [[rule.encode(value) for rule, value in zip(rules, values, strict=True) if value is not None]]
    )


def _with_default(rule: Input, term: Term, head: RiskHead) -> Term:
    bounds = rule.supported or rule.valid
    if rule.default is None or (rule.is_numeric and not bounds):
        raise RecipeError(
            f"inputs: {rule.name} is optional, so it needs a `default` (and a range if a number)."
        )
    height = term(_encode([rule], {rule.name: rule.default}, "default")[0])[0]
    possible = np.linspace(*bounds, 1001) if bounds else np.arange(len(rule.values) or 2, dtype=float)
    # Odds and hazard ratios bound the ratio of risks.
    ratio = math.exp(np.abs(head.curve(term(possible)) - head.curve(np.array([height]))).max())
    if ratio >= LARGEST_DEFAULT_RATIO:
        raise RecipeError(
            f"inputs: the default for {rule.name} could be out by a factor of {ratio:.2f} in risk, which is "
            "a third or more. Make the input required."
        )
    return term.missing_as(height)


def _evidence(published: PublishedScore, head: RiskHead) -> CalibrationCurve | None:
    if not published.observed:
        return None
    # A hair below each band's first score, so that rounding cannot drop a patient into the band beneath.
    starts = head(np.array([band.from_score for band in published.observed]) - 1e-6)
    return CalibrationCurve(
        method="Rates that the authors observed in each band of the score; no intervals are available.",
        predicted=tuple(starts.tolist()),
        observed=tuple(band.observed for band in published.observed),
        stepped=True,
    )
