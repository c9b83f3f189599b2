"""Attaches a validation to a model: a new version with the same graph, which cites the new evidence."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from dementia_risk.errors import SettingsError
from dementia_risk.model.manifest import GRAPH_FILE
from dementia_risk.model.model import Model
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation.horizons import in_years
from dementia_training.export.evidence import evidence
from dementia_training.export.folder import seal
from dementia_training.export.provenance import Step, earlier_steps
from dementia_training.recipe import Recipe
from dementia_training.report import Run
from dementia_training.report.verdict import FAILED_CHECK, failed_checks
from dementia_training.report.wording import with_interval
from dementia_training.runs.steps import check_size

FAILED_EARLIER = "It failed a check in an earlier validation: "


def check_attachable(model: Model, recipe: Recipe, folder: Path) -> None:
    """Raise unless a validation under this recipe can stand as the model's own, in `folder`."""
    manifest = model.manifest
    own, stated = manifest.outcome.horizon_years, recipe.outcome.horizon_years
    if own and stated != own:
        checked = f"is at {in_years(stated)}" if stated else "states no horizon"
        raise RecipeError(
            f"--attach: {manifest.id} predicts at {in_years(own)}, but this check {checked}, so its "
            f"calibration cannot be served as the model's own. Leave out --attach for an interim check, or "
            f"use `horizon_years: {own:g}` once people have been followed that long."
        )
    if folder.resolve() == model.folder.resolve():
        raise SettingsError(
            f"--attach: {folder} holds the original model, which would be lost. Choose another folder."
        )


def attached(model: Model, run: Run, recipe: Recipe, step: Step) -> tuple[Run, bytes]:
    """The run with the new version's manifest, and the unchanged graph. `step` records this validation."""
    assert run.manifest and run.cohort and run.predictions and run.evaluation
    check_size(run.cohort, "--attach")
    _check_new_people(model, step)
    original = run.manifest
    found = evidence(
        run.predictions,
        run.evaluation,
        None if original.population_average else original.bands,
        _summary(run, recipe),
    )
    found["validation"] = replace(found["validation"], level="external")
    label = original.version.partition("+")[0].removesuffix("-validated")
    manifest = replace(
        original,
        **{"bands": None} | found,
        version=f"{label}-validated",
        cautions=(
            *failed_checks(run, with_discrimination=True),
            *(text.replace(FAILED_CHECK, FAILED_EARLIER) for text in original.cautions),
        ),
        limits=(
            f"Its predictions are those of {original.id} {original.version}, whose evidence was: "
            f"{original.validation.summary}",
            *(f"In validation: {caution}" for caution in run.cautions),
            *original.limits,
        ),
        data=replace(original.data, simulated=run.data.simulated),
    )
    graph = (model.folder / GRAPH_FILE).read_bytes()
    return dataclasses.replace(run, manifest=seal(manifest, graph)), graph


def _check_new_people(model: Model, step: Step) -> None:
    for earlier in earlier_steps(model.folder):
        digest = (earlier.get("data") or {}).get("cohort_sha256")
        if earlier.get("command") != "validate" and digest == step["data"]["cohort_sha256"]:
            raise CohortError(
                f"--attach: {model.manifest.id} was fitted to this very cohort, so the check is not an "
                "external validation. Use other people, or leave out --attach."
            )


def _summary(run: Run, recipe: Recipe) -> str:
    """The sentence that every result cites."""
    assert run.evaluation
    people = "simulated people" if recipe.data.simulated else "people"
    events = f", {run.evaluation.events:,} with the outcome" if run.evaluation.events else ""
    names = {"auc": "AUC", "observed_expected": "observed/expected", "pearson": "correlation"}
    figures = [
        f"{words} {with_interval(name, run.evaluation.metrics[name])}"
        for name, words in names.items()
        if name in run.evaluation.metrics
    ]
    return (
        f"Validated at this site on {run.evaluation.people:,} {people}{events} "
        f"({recipe.outcome.description.rstrip('.')}): {', '.join(figures)}. Data: {recipe.data.source}"
    )
