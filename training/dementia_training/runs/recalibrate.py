"""One run of `recalibrate`: the same scorer under a new head, fitted to this site's outcomes."""

import dataclasses
import functools
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.site import Site
from dementia_risk.errors import SettingsError
from dementia_risk.model.graph import Floats, Graph
from dementia_risk.model.manifest import GRAPH_FILE, Credit, Manifest
from dementia_risk.model.model import Model
from dementia_training.cohort import Cohort, Rows
from dementia_training.errors import RecipeError
from dementia_training.export.assembly import swap_head
from dementia_training.export.evidence import evidence
from dementia_training.export.folder import seal
from dementia_training.export.heads import Head, Predicted
from dementia_training.export.published import LARGEST_DEFAULT_RATIO
from dementia_training.fitting.cross_validation import Fitter, cross_validate
from dementia_training.fitting.pipeline import fit_head
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import FEWEST_LACKING, distribution
from dementia_training.report import Run
from dementia_training.report.run import BEFORE_RECALIBRATION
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


def recalibrate(model: Model, recipe: Recipe, data: str | Path, output: Path) -> Trained:
    """Refit the model's probabilities to `data`, and write the new version and its report to `output`."""
    _check_request(model, recipe, output)
    model, reworded = _for_recipes_outcome(model, recipe)
    cohort, outputs, recipe = apply_model(model, recipe, data)
    check_size(cohort)
    design = design_for(cohort, recipe.validation)
    score = outputs.score
    fitter = Fitter(functools.partial(_fit_new_head, cohort, recipe, score), in_process=True)
    baselines, notes = baseline_if_possible(cohort, recipe, design)
    run = run_of(
        model,
        cohort,
        recipe,
        cross_validate(cohort, recipe, design, fitter).predictions,
        design=f"Only the step from score to probability was refitted, and tested by {design.description}.",
        baselines={BEFORE_RECALIBRATION: predictions_from(outputs, cohort, design.tested), **baselines},
        notes=[*reworded, *notes],
    )
    run = dataclasses.replace(run, recalibrated=True, manifest=None, behaviour=None)
    assert run.evaluation
    export = functools.partial(_export, run, model, cohort, recipe, design, score)
    run, graph = conclude(run, recipe, failed_gates(cohort, run.evaluation), export)
    return write_run(run, graph, output)


def _check_request(model: Model, recipe: Recipe, output: Path) -> None:
    if not model.is_risk:
        raise RecipeError(
            f"{model.manifest.id} estimates a continuous value, and only probabilities can be recalibrated. "
            "Test it with `validate`, or train a model on this cohort."
        )
    check_same_outcome(model.manifest, recipe)
    if output.resolve() == model.folder.resolve():
        raise SettingsError(f"{output} holds the original model, which would be lost. Choose another folder.")


def _for_recipes_outcome(model: Model, recipe: Recipe) -> tuple[Model, list[str]]:
    """The new probabilities are of the recipe's outcome, so they claim no horizon that it does not state."""
    outcome = recipe.outcome.for_manifest()
    if outcome.horizon_years == model.manifest.outcome.horizon_years:
        return model, []
    manifest = replace(model.manifest, outcome=outcome, question=recipe.question or outcome.description)
    note = "The recipe's outcome has no `horizon_years`, so the new version states no horizon."
    return Model(model.folder, manifest, model.graph, Site()), [note]


@dataclasses.dataclass(frozen=True)
class _Recalibrated:
    """The original model's score for every row of the cohort, under a new head."""

    score: Floats
    head: Head
    method: str = "recalibrated"
    contenders: dict = dataclasses.field(default_factory=dict)

    def answer(self, cohort: Cohort, rows: Rows) -> Predicted:
        return self.head.answer(self.score[rows])


def _fit_new_head(cohort: Cohort, recipe: Recipe, score: Floats, rows: Rows, seed: int) -> _Recalibrated:
    return _Recalibrated(score, fit_head(cohort, rows, score[rows], recipe))


def _export(
    run: Run, model: Model, cohort: Cohort, recipe: Recipe, design: Design, score: Floats, allowed: list[str]
) -> tuple[Run, bytes]:
    assert run.predictions and run.evaluation
    original = model.manifest
    head = fit_head(cohort, cohort.rows, score, recipe)
    serialized = swap_head((model.folder / GRAPH_FILE).read_bytes(), head, original.baseline.score)
    graph = Graph(serialized, "risk")

    inputs, notes = _site_inputs(original, cohort, recipe, graph)
    label = original.version.partition("+")[0].removesuffix("-recalibrated")
    summary = f"Recalibrated at this site: {design.description}, on {run.evaluation.people:,} people."
    unnamed = Recipe(outcome=recipe.outcome, omop=recipe.omop)
    manifest = replace(
        original,
        id=original.id if recipe.id == unnamed.id else recipe.id,
        version=f"{label}-recalibrated" if recipe.version == unnamed.version else str(recipe.version),
        title=recipe.title or f"{original.title.removesuffix(', recalibrated')}, recalibrated",
        method=f"{original.method.removesuffix(', recalibrated')}, recalibrated",
        inputs=inputs,
        baseline=replace(original.baseline, value=float(head(np.array([original.baseline.score]))[0])),
        clinical_use=original.clinical_use and recipe.clinical_use,
        # The original's rates by age describe another population.
        age_rates=recipe.age_rates,
        cautions=(
            *recipe.cautions,
            *allowed,
            *sampling_cautions(recipe),
            *map(_inherited, original.cautions),
        ),
        limits=(
            f"Recalibrated from {original.id} {original.version}, whose ranking of patients it keeps.",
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
        **evidence(run.predictions, run.evaluation, recipe.bands or _kept(original.bands), summary),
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
    ), serialized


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
