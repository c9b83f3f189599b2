"""What `train` does for a recipe with `composed`: population rates, moved by any test scores."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.inputs import Input, Range
from dementia_risk.model.graph import Floats, Graph
from dementia_risk.model.manifest import Manifest, Validation
from dementia_training.cohort import Cohort, Rows, read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.composition.fitting import Followed, fit_composition
from dementia_training.composition.graph import HEAD, build_composition
from dementia_training.composition.model import TESTS, Composition
from dementia_training.composition.rates import YEARS, Rates, read_rates
from dementia_training.composition.tables import AGES, FIRST_AGE, LAST_AGE, SEXES, read_entry_ages
from dementia_training.composition.unknown_ages import ScoresByAge, fit_scores_by_age
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.export.assembly import assemble, baseline_of
from dementia_training.export.evidence import evidence, thresholds_of, with_bands
from dementia_training.export.folder import describe, seal
from dementia_training.export.parity import check_parity
from dementia_training.fitting.splits import design_for
from dementia_training.graph_builder import GraphBuilder
from dementia_training.recipe import Recipe
from dementia_training.recipe.composed import ComposedSpec
from dementia_training.recipe.input_rules import declared_rule, distribution
from dementia_training.report import Development, Run
from dementia_training.report.composed import by_age_table, fitting_steps, risk_table
from dementia_training.report.verdict import failed_checks
from dementia_training.runs.gates import failed_gates
from dementia_training.runs.steps import check_size, conclude

REFERENCE_AGE = 75
HIGHEST_SCORES = {"mmse": 30, "dsst_90s": 150}
AVERAGED = "averaged over ages"
# A recipe with `composed` has no use for these, and must not seem to.
UNUSED_KEYS = ("published", "omop", "learners", "select", "resample", "weight", "prevalence", "modalities")


def run_composed(recipe: Recipe, spec: ComposedSpec, data: Path | Charts | None) -> tuple[Run, bytes | None]:
    """The run for the report, and the graph unless its export was refused.

    Test scores are fitted to `data`. A model of age and sex alone is only tested on it, and may have none.
    """
    rules = _checked_inputs(recipe)
    rates = read_rates(spec)
    if len(rules) == 2:
        return _run_average(recipe, spec, rules, Composition(rates), data)
    if data is None or spec.entry_ages is None:
        raise RecipeError(
            f"{recipe.id} has test scores, which are fitted to a cohort. Give its path with --data, "
            "and name the count of its ages as `entry_ages` under `composed`."
        )
    return _run_with_tests(with_bands(recipe), spec, rules, rates, read_entry_ages(spec.entry_ages), data)


def _checked_inputs(recipe: Recipe) -> list[Input]:
    """The predictors, in the order of the graph's columns."""
    if unused := [key for key in UNUSED_KEYS if getattr(recipe, key)]:
        raise RecipeError(f"`{unused[0]}` does not go with `composed`. Remove it.")
    if recipe.outcome.horizon_years not in range(1, YEARS + 1) or not recipe.outcome.records_deaths:
        raise RecipeError(
            f"With `composed`, the outcome needs a whole `horizon_years` from 1 to {YEARS}, "
            "and the code for death as `competing`."
        )
    names = ("age", "sex", *TESTS)[: max(2, len(recipe.inputs))]
    rules = [declared_rule(name, recipe.spec_of(name)) for name in names]
    if set(recipe.inputs) != set(names) or any(rule.role != "predictor" for rule in rules):
        raise RecipeError("With `composed`, the inputs are age and sex, and may add mmse, and then dsst_90s.")
    age, sex, *tests = rules
    if not age.supported or age.supported[0] < FIRST_AGE:
        raise RecipeError(
            f"inputs: the rates start at {FIRST_AGE}. Give age `supported: [{FIRST_AGE}, 120]`."
        )
    if sex.values != SEXES or any(rule.optional for rule in (age, *tests)):
        raise RecipeError("inputs: with `composed`, only sex may be `optional`, and it keeps its `values`.")
    for rule in tests:
        highest = HIGHEST_SCORES[rule.name]
        if rule.type != "integer" or not all(end in range(highest + 1) for end in rule.supported or [None]):
            raise RecipeError(
                f"inputs: {rule.name} is a whole number, and needs `supported` within [0, {highest}]."
            )
    return [replace(age, trained=(FIRST_AGE, LAST_AGE)), sex, *tests]


def _run_average(
    recipe: Recipe, spec: ComposedSpec, rules: list[Input], model: Composition, data: Path | Charts | None
) -> tuple[Run, bytes]:
    if recipe.bands:
        raise RecipeError("A model of age and sex alone is the population's average. Remove its `bands`.")
    untested = Validation(level="published", summary="Composed from population rates, and tested on nobody.")
    reference = np.array([REFERENCE_AGE, np.nan])
    manifest, graph = _export(recipe, spec, rules, model, reference, {"validation": untested})
    if data is None:
        return dataclasses.replace(Run.of_published(manifest), tables=[risk_table(model)]), graph

    def tested_at(years: int) -> tuple[Cohort, Predictions]:
        cohort = read_cohort(_at_horizon(recipe, years), data, manifest)
        return cohort, cohort.predictions(cohort.rows, model.answer(cohort.values, years).value[None])

    tested = {_horizon(recipe): tested_at(_horizon(recipe))}
    # The end of the curve is tested too, where people were followed for so long.
    if YEARS not in tested:
        with suppress(CohortError):
            tested[YEARS] = tested_at(YEARS)
    cohort, predictions = tested[_horizon(recipe)]
    design = "Nothing was fitted: the population rates were applied unchanged to everyone who is eligible."
    run = _evaluated(recipe, cohort, predictions, design)
    found = _evidence(run, recipe, f"Tested on {len(cohort.rows):,} people, to whom nothing was fitted.")
    found["validation"] = replace(found["validation"], level="external")
    rules = [_with_distribution(rule, values) for rule, values in zip(rules, cohort.values.T, strict=True)]
    manifest, graph = _export(recipe, spec, rules, model, reference, found)
    by_horizon = {years: each for years, (_, each) in tested.items()}
    tables = [by_age_table(by_horizon, cohort.values[:, 0], recipe.subgroups, run.seed), risk_table(model)]
    return dataclasses.replace(run, manifest=manifest, tables=tables), graph


def _run_with_tests(
    recipe: Recipe, spec: ComposedSpec, rules: list[Input], rates: Rates, counts: Floats, data: Path | Charts
) -> tuple[Run, bytes | None]:
    tests_only = replace(recipe, inputs={rule.name: recipe.inputs[rule.name] for rule in rules[2:]})
    cohort = read_cohort(tests_only, data)
    check_size(cohort)
    # The fit is the same at every horizon, so that models which differ only in that share their curves.
    people = _followed(read_cohort(_at_horizon(tests_only, YEARS), data))

    def fit(rows: Rows) -> tuple[Composition, ScoresByAge]:
        fitted = people.subset(rows)
        by_age = fit_scores_by_age(fitted.scores, counts, spec)
        return fit_composition(rates, fitted, by_age.chances(fitted.scores)), by_age

    design = design_for(cohort, recipe.validation)
    predicted = np.full((len(design.repeats), len(cohort.rows)), np.nan)
    for repeat, splits in enumerate(design.repeats):
        for train, test in splits:
            (model, by_age), scores = fit(train), people.scores[test]
            predicted[repeat, test] = model.averaged_over_ages(
                scores, by_age.chances(scores), _horizon(recipe)
            )
    held_out = cohort.predictions(design.tested, predicted[:, design.tested])
    method = f"{design.description}, with each risk {AVERAGED}, since the cohort has none"
    model, _ = fit(cohort.rows)
    run = dataclasses.replace(
        _evaluated(recipe, cohort, held_out, f"Tested by {method}."),
        tested=design.tested,
        development=Development(parameters=len(model.ratios.weights) + 1, steps=fitting_steps(model, spec)),
        tables=[risk_table(model)],
    )
    assert run.evaluation
    summary = f"Internal validation only, on {run.evaluation.people:,} people: {method}."

    def export(allowed: list[str]) -> tuple[Run, bytes]:
        found = _evidence(run, recipe, summary)
        found["cautions"] += tuple(allowed)
        if curve := found["calibration"]:
            found["calibration"] = replace(curve, method=f"{curve.method}, {AVERAGED}")
        age, sex = (
            np.repeat(index.ravel(), counts.ravel().astype(int)) for index in np.indices(counts.shape)
        )
        inputs = [_with_distribution(rules[0], AGES[age]), _with_distribution(rules[1], sex), *cohort.inputs]
        reference = np.array([REFERENCE_AGE, np.nan, *np.median(people.scores, axis=0).round()])
        manifest, graph = _export(recipe, spec, inputs, model, reference, found)
        return dataclasses.replace(run, manifest=manifest), graph

    return conclude(run, recipe, failed_gates(cohort, run.evaluation), export)


def _horizon(recipe: Recipe) -> int:
    assert recipe.outcome.horizon_years
    return int(recipe.outcome.horizon_years)


def _at_horizon(recipe: Recipe, years: int) -> Recipe:
    return replace(recipe, outcome=replace(recipe.outcome, horizon_years=years))


def _followed(cohort: Cohort) -> Followed:
    """From a cohort that was read with a horizon of `YEARS`."""
    assert cohort.follow_up
    years, had_dementia = cohort.follow_up.years, cohort.outcome == 1
    return Followed(
        cohort.values, years, had_dementia, ~cohort.follow_up.censored & ~had_dementia & (years <= YEARS)
    )


def _with_distribution(rule: Input, values: np.ndarray) -> Input:
    return replace(rule, distribution=distribution(rule, values.astype(float), np.ones(len(values))))


def _evaluated(recipe: Recipe, cohort: Cohort, predictions: Predictions, design: str) -> Run:
    seed = recipe.validation.seed
    return Run(
        id=recipe.id,
        title=recipe.title or recipe.outcome.description,
        outcome=recipe.outcome.for_manifest(),
        population=recipe.population.description,
        data=recipe.data,
        design=design,
        seed=seed,
        cautions=cohort.notes,
        predictions=predictions,
        evaluation=evaluate(predictions, thresholds=thresholds_of(recipe.bands), seed=seed),
        flow=cohort.flow,
        cohort=cohort,
    )


def _evidence(run: Run, recipe: Recipe, summary: str) -> dict[str, Any]:
    assert run.predictions and run.evaluation
    found = evidence(run.predictions, run.evaluation, recipe.bands, summary)
    return found | {"cautions": tuple(failed_checks(run))}


def _export(
    recipe: Recipe,
    spec: ComposedSpec,
    rules: list[Input],
    model: Composition,
    reference: Floats,
    found: dict[str, Any],
) -> tuple[Manifest, bytes]:
    """The sealed manifest with the fields in `found`, and a graph that has passed parity."""
    horizon, tests = _horizon(recipe), rules[2:]
    ranges = [rule.supported for rule in tests if rule.supported]
    builder = GraphBuilder()
    explained = build_composition(builder, model, reference, ranges, horizon)
    graph = assemble(builder, explained, HEAD, [rule.name for rule in rules])
    person = f"A person of {REFERENCE_AGE}, of either sex"
    if tests:
        scores = (f"{rule.label} {score:g}" for rule, score in zip(tests, reference[2:], strict=True))
        person += f", with the cohort's middle scores: {', '.join(scores)}"
    baseline = baseline_of(explained, HEAD, f"{person}.")
    check_parity(
        Graph(graph, "risk"), lambda rows: model.answer(rows, horizon), rules, _probe_rows(ranges), baseline
    )
    composed = f"This is not a published score. It is built on population figures ({spec.rates_from})."
    stated = {
        "method": "population rates" + (", with hazard ratios for test scores" if tests else ""),
        "curve_years": tuple(range(1, YEARS + 1)),
        "family": spec.family,
        "population_average": not tests,
        "baseline": baseline,
        "cautions": (composed, *recipe.cautions, *found.get("cautions", ())),
    }
    inputs = rules if recipe.keep_coding else [replace(rule, coding=None) for rule in rules]
    return seal(describe(recipe, inputs, **found | stated), graph), graph


def _probe_rows(test_ranges: list[Range]) -> Floats:
    """Every age and sex, with test scores from all over their ranges."""
    ages, sexes = np.meshgrid(np.arange(FIRST_AGE, LAST_AGE + 3, 0.5), [0, 1, np.nan])
    random = np.random.default_rng(0)
    scores = [random.uniform(low, high, ages.size).round() for low, high in test_ranges]
    return np.column_stack([ages.ravel(), sexes.ravel(), *scores])
