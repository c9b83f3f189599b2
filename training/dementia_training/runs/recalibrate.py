"""One run of `recalibrate`: the same scores, with probabilities fitted to this site's outcomes."""

import dataclasses
import functools
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.site import Site
from dementia_risk.errors import SettingsError
from dementia_risk.model.graph import Graph
from dementia_risk.model.manifest import GRAPH_FILE, Baseline, Credit, Manifest
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.graph import SequenceGraph
from dementia_risk.model.sequence.model import SequenceModel
from dementia_training.cohort import Cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import RecipeError
from dementia_training.evaluation.horizons import gives_horizon, in_years
from dementia_training.export.evidence import default_bands, evidence
from dementia_training.export.folder import seal
from dementia_training.export.parity import check_answers, check_parity
from dementia_training.export.provenance import earlier_steps, step_of
from dementia_training.export.published import LARGEST_DEFAULT_RATIO
from dementia_training.fitting.cross_validation import Fitter, cross_validate
from dementia_training.fitting.recalibration import Recalibrated, fit_recalibration
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import FEWEST_LACKING, distribution
from dementia_training.report import Run
from dementia_training.report.run import BEFORE_RECALIBRATION
from dementia_training.report.verdict import failed_checks
from dementia_training.runs.gates import failed_gates
from dementia_training.runs.steps import Trained, check_size, conclude, sampling_cautions, write_run
from dementia_training.runs.validate import (
    apply_model,
    baseline_if_possible,
    behaviour_of,
    check_same_outcome,
    predictions_from,
    run_of,
)

INHERITED = "Before recalibration: "
CURVE_LIMIT = (
    "Only the risk at the horizon was refitted and tested. Other years follow it in proportion, and the "
    "rate of death among those without dementia is the original's."
)


def recalibrate(
    model: Model, recipe: Recipe, data: str | Path | Charts, output: Path, *, level_only: bool = False
) -> Trained:
    """Refit the model's probabilities to `data`, and write the new version and its report to `output`.

    With `level_only`, every risk is shifted by one amount on the log-odds, which needs fewer events.
    """
    _check_request(model, recipe, output)
    model, reworded = _for_recipes_outcome(model, recipe)
    cohort, outputs, recipe = apply_model(model, recipe, data)
    check_size(cohort)
    design = design_for(cohort, recipe.validation)
    fit = functools.partial(fit_recalibration, cohort, recipe, outputs, level_only=level_only)
    baselines, notes = baseline_if_possible(cohort, recipe, design)
    before = predictions_from(model.manifest, outputs, recipe, cohort, design.tested)
    refitted = "the level of risk" if level_only else "the step from score to probability"
    run = run_of(
        model,
        cohort,
        recipe,
        cross_validate(cohort, recipe, design, Fitter(fit, in_process=True)).predictions,
        design=f"Only {refitted} was refitted, and tested by {design.description}.",
        baselines={BEFORE_RECALIBRATION: before, **baselines},
        notes=[*reworded, *notes],
    )
    run = dataclasses.replace(run, recalibrated=True, manifest=None, behaviour=None, tested=design.tested)
    assert run.evaluation

    def export(allowed: list[str]) -> tuple[Run, bytes]:
        fitted = fit(rows=cohort.rows, seed=recipe.validation.seed)
        serialized, baseline = _checked_graph(model, fitted, cohort, recipe, data)
        return _described(run, model, cohort, recipe, design, serialized, baseline, allowed), serialized

    run, graph = conclude(run, recipe, failed_gates(cohort, run.evaluation), export)
    steps = [*earlier_steps(model.folder), step_of("recalibrate", recipe, cohort, data)]
    steps[-1] |= {"from_version": model.manifest.version, "level_only": level_only}
    return write_run(run, graph, output, steps)


def _check_request(model: Model, recipe: Recipe, output: Path) -> None:
    if not model.is_risk:
        raise RecipeError(
            f"{model.manifest.id} estimates a continuous value, and only probabilities can be recalibrated. "
            "Test it with `validate`, or train a model on this cohort."
        )
    _check_horizon(model.manifest, recipe)
    check_same_outcome(model.manifest, recipe)
    if output.resolve() == model.folder.resolve():
        raise SettingsError(f"{output} holds the original model, which would be lost. Choose another folder.")


def _check_horizon(manifest: Manifest, recipe: Recipe) -> None:
    """A risk fitted to one year's outcomes must never be served as a risk within five."""
    own, stated = manifest.outcome.horizon_years, recipe.outcome.horizon_years
    if own is None or stated == own or recipe.outcome.kind != "risk":
        return
    if stated:
        command = (
            "`validate` checks the model"
            if gives_horizon(manifest, stated)
            else "`compare` tests its ranking"
        )
        raise RecipeError(
            f"{manifest.id} gives a risk within {in_years(own)}, and can be recalibrated only to outcomes at "
            f"that horizon. Set `horizon_years` under `outcome` to {own:g}, once people have been followed "
            f"that long. Meanwhile, {command} at {in_years(stated)}."
        )
    wordings = {_plain(text) for text in (manifest.outcome.description, manifest.question)}
    if manifest.curve_years or _plain(recipe.outcome.description) in wordings:
        otherwise = (
            "" if manifest.curve_years else " If it is another outcome, give it another `description`."
        )
        raise RecipeError(
            f"{manifest.id} gives a risk within {in_years(own)}, but the recipe's outcome has no "
            f"`horizon_years`, so it may cover another period. If everyone's outcome is known at "
            f"{in_years(own)}, add `horizon_years: {own:g}`; or else give `time` and `status`.{otherwise}"
        )


def _for_recipes_outcome(model: Model, recipe: Recipe) -> tuple[Model, list[str]]:
    """The new probabilities are of the recipe's outcome, so the new version describes that one."""
    manifest, outcome = model.manifest, recipe.outcome.for_manifest()
    if outcome.horizon_years != manifest.outcome.horizon_years:
        # The old title and bands may speak of the old horizon.
        manifest = replace(manifest, title=outcome.description, bands=default_bands(outcome))
        note = "The recipe's outcome has no `horizon_years`, so the new version states no horizon."
    elif _plain(outcome.description) in map(_plain, (manifest.outcome.description, manifest.question)):
        return model, []
    else:
        note = f"The outcome was: {manifest.outcome.description}. It is now: {outcome.description}."
    manifest = replace(manifest, outcome=outcome, question=recipe.question or outcome.description)
    return type(model)(model.folder, manifest, model.graph, Site()), [note]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _checked_graph(
    model: Model, fitted: Recalibrated, cohort: Cohort, recipe: Recipe, data: str | Path | Charts
) -> tuple[bytes, Baseline]:
    """The new graph and its baseline, once it has passed the parity gate."""
    original = model.manifest
    serialized, baseline = fitted.applied_to((model.folder / GRAPH_FILE).read_bytes(), original.baseline)
    if isinstance(model, SequenceModel):
        # Its graph runs only on records, as the service reads them.
        served = SequenceModel(model.folder, original, SequenceGraph(serialized, "risk"), Site())
        outputs = apply_model(served, recipe, data)[1]
        answer = (outputs.value, outputs.contributions.sum(axis=1))
        check_answers(
            lambda _: answer, lambda _: fitted.answer(cohort, cohort.rows), [], cohort.values, baseline
        )
    else:
        check_parity(
            Graph(serialized, "risk"),
            lambda values: fitted.from_outputs(model.graph.run(values)),
            original.predictors,
            cohort.values,
            baseline,
        )
    return serialized, baseline


def _described(
    run: Run,
    model: Model,
    cohort: Cohort,
    recipe: Recipe,
    design: Design,
    serialized: bytes,
    baseline: Baseline,
    allowed: list[str],
) -> Run:
    """The run with the new version's sealed manifest."""
    assert run.predictions and run.evaluation
    original, graph = model.manifest, Graph(serialized, "risk")
    inputs, notes = _site_inputs(original, cohort, recipe, graph)
    bands = None if original.population_average else recipe.bands or _kept(original.bands)
    label = original.version.partition("+")[0].removesuffix("-validated").removesuffix("-recalibrated")
    summary = f"Recalibrated at this site: {design.description}, on {run.evaluation.people:,} people."
    unnamed = Recipe(outcome=recipe.outcome, omop=recipe.omop)
    manifest = replace(
        original,
        id=original.id if recipe.id == unnamed.id else recipe.id,
        version=f"{label}-recalibrated" if recipe.version == unnamed.version else str(recipe.version),
        title=recipe.title or f"{original.title.removesuffix(', recalibrated')}, recalibrated",
        method=f"{original.method.removesuffix(', recalibrated')}, recalibrated",
        inputs=inputs,
        baseline=baseline,
        # Its curve no longer agrees with those of the same fit's other horizons.
        family=None,
        clinical_use=original.clinical_use and recipe.clinical_use,
        # The original's rates by age describe another population.
        age_rates=recipe.age_rates,
        cautions=(
            *recipe.cautions,
            *allowed,
            *sampling_cautions(recipe),
            *failed_checks(run),
            *map(_inherited, original.cautions),
        ),
        limits=(
            f"Recalibrated from {original.id} {original.version}, whose ranking of patients it keeps.",
            *([CURVE_LIMIT] if original.curve_years else []),
            *recipe.limits,
            *run.cautions,
            *notes,
            *map(_inherited, original.limits),
        ),
        data=Credit(
            source=f"{original.data.source} Recalibrated on: {recipe.data.source}",
            terms=" ".join(filter(None, (original.data.terms, recipe.data.terms))) or None,
            simulated=run.data.simulated,
        ),
        **evidence(run.predictions, run.evaluation, bands, summary),
    )
    manifest = seal(manifest, serialized)
    return dataclasses.replace(
        run,
        id=manifest.id,
        title=manifest.title,
        data=manifest.data,
        manifest=manifest,
        cautions=[*run.cautions, *allowed, *notes],
        behaviour=behaviour_of(Model(model.folder, manifest, graph, Site()), cohort),
    )


def _site_inputs(
    original: Manifest, cohort: Cohort, recipe: Recipe, graph: Graph
) -> tuple[tuple[Input, ...], list[str]]:
    """The original's inputs, with this site's column names and, for drift monitoring, its distributions."""
    weight = cohort.weights(cohort.rows).population
    rules, notes = {rule.name: rule for rule in original.inputs}, []
    for at, (rule, values) in enumerate(zip(cohort.inputs, cohort.values.T, strict=True)):
        lacking = np.isnan(values)
        rule = replace(
            rule,
            coding=rule.coding if recipe.keep_coding else None,
            distribution=None if lacking.all() else distribution(rule, values, weight),
        )
        untested = rule.default is not None and cohort.count_people(lacking) < FEWEST_LACKING
        if untested and _default_ratio(graph, cohort, at) >= LARGEST_DEFAULT_RATIO:
            rule = replace(rule, optional=False, default=None)
            notes.append(f"{rule.name} is now required: its default could move the risk by a third or more.")
        rules[rule.name] = rule
    return tuple(rules.values()), notes


def _default_ratio(graph: Graph, cohort: Cohort, at: int) -> float:
    """The most that taking an input's default changes a risk, which a steeper head magnifies."""
    rows = cohort.values.copy()
    given = graph.run(rows).value
    rows[:, at] = np.nan
    return float(np.exp(np.abs(np.log(graph.run(rows).value / given)).max()))


def _kept(bands: Bands | None) -> Bands | None:
    """The original's reasons may speak of points or rates that no longer go with these risks."""
    reason = "The risk from which the original model gave this band."
    return bands and replace(
        bands, raised=replace(bands.raised, reason=reason), high=replace(bands.high, reason=reason)
    )


def _inherited(text: str) -> str:
    return INHERITED + text.removeprefix(INHERITED)
