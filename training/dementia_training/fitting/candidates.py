"""The learners and settings that a recipe puts forward, and the choice among them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Rows
from dementia_training.errors import RecipeError
from dementia_training.learners import find_learner
from dementia_training.learners.ensemble import combine
from dementia_training.learners.hazards import HAZARDS
from dementia_training.learners.interface import Learner, Settings
from dementia_training.recipe import Recipe

DEFAULT_LEARNERS = {"risk": ("logistic", "spline"), "continuous": ("linear",)}
DEFAULT_MEMBERS = {"risk": ("logistic", "forest", "boosting"), "continuous": ("linear", "forest", "boosting")}


class Candidate(NamedTuple):
    learner: Learner
    settings: Settings

    @property
    def description(self) -> str:
        settings = ", ".join(_in_words(key, value) for key, value in self.settings.items())
        return f"{self.learner.name} ({settings})" if settings else self.learner.name


def _in_words(setting: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"with {setting}" if value else f"no {setting}"
    return f"{setting} {value}"


def default_learners(recipe: Recipe) -> tuple[str, ...]:
    """`hazards` for an outcome with follow-up, unless the recipe asks for what only classifiers do."""
    if _needs_a_classifier(recipe):
        return DEFAULT_LEARNERS[recipe.outcome.kind]
    return (HAZARDS.name,)


def fits_hazards(recipe: Recipe) -> bool:
    """Whether the recipe's model is one of hazards, by name or by default."""
    return any(_resolve(entry, recipe)[0] is HAZARDS for entry in recipe.learners or default_learners(recipe))


def _needs_a_classifier(recipe: Recipe) -> str | None:
    """What in the recipe rules out `hazards`, if anything does."""
    asked = {
        "an outcome that has no `time` and `status`": not recipe.outcome.moments,
        "`sampling: case-control`": recipe.sampling == "case-control",
        "`resample`": recipe.resample,
        f"`calibration: {recipe.calibration}`": recipe.calibration != "auto",
        "`genotypes`": any(modality.genotypes for modality in recipe.modalities.values()),
    }
    return next((what for what, is_asked in asked.items() if is_asked), None)


def candidates_for(recipe: Recipe, rows: int) -> list[Candidate]:
    """Simplest first."""
    candidates: list[Candidate] = []
    for entry in recipe.learners or default_learners(recipe):
        learner, fixed = _resolve(entry, recipe)
        if learner is HAZARDS and (obstacle := _needs_a_classifier(recipe)):
            raise RecipeError(
                f"learners: hazards does not go with {obstacle}. "
                "Change that, or name a classifier such as spline."
            )
        if learner.most_rows and rows > learner.most_rows:
            raise RecipeError(
                f"learners: {learner.name} takes up to {learner.most_rows:,} rows, and the cohort has "
                f"{rows:,}. Choose another learner."
            )
        if recipe.monotone_inputs and not learner.keeps_monotone:
            raise RecipeError(
                f"learners: {learner.name} cannot keep an input `monotone`. Remove one of the two."
            )
        for settings in learner.search_space:
            if (candidate := Candidate(learner, {**settings, **fixed})) not in candidates:
                candidates.append(candidate)
    if fits_hazards(recipe) and any(candidate.learner is not HAZARDS for candidate in candidates):
        raise RecipeError(
            "learners: hazards cannot be listed beside a classifier, as only it gives a curve. "
            "List one kind, or set them side by side with `compare --each-learner`."
        )
    return sorted(candidates, key=lambda candidate: candidate.learner.complexity)


def _resolve(entry: Any, recipe: Recipe) -> tuple[Learner, Settings]:
    if isinstance(entry, dict) and len(entry) == 1:
        ((name, detail),) = entry.items()
    else:
        name, detail = entry, None
    if not isinstance(name, str) or not isinstance(detail, (list if name == "ensemble" else dict) | None):
        raise RecipeError(
            f"learners: cannot read {entry}. "
            "Write `forest`, `forest: {depth: 4}` or `ensemble: [lasso, forest]`."
        )
    if name != "ensemble":
        return find_learner(name, recipe.outcome.kind), dict(detail or {})
    members = [_resolve(member, recipe) for member in detail or DEFAULT_MEMBERS[recipe.outcome.kind]]
    if any(member is HAZARDS for member, _ in members):
        raise RecipeError(
            "learners: hazards cannot be in an ensemble, which averages one score. List it alone."
        )
    learner = combine([member for member, _ in members])
    first = learner.search_space[0]
    return learner, {
        member.name: {**first.get(member.name, {}), **fixed} for member, fixed in members if fixed
    }


def simplest_as_good(losses: Sequence[Floats], weight: Floats, person: Rows) -> int:
    """The first candidate within one standard error of the best, from each row's out-of-fold loss.

    The error is that of the paired difference: the loss's own error is mostly shared by all candidates, and
    would hide real gains.
    """
    best = losses[int(np.argmin([weight @ loss for loss in losses]))]
    for position, loss in enumerate(losses):
        excess = np.average(loss - best, weights=weight)
        by_person = np.bincount(person, weight * (loss - best - excess)) / weight.sum()
        if excess <= np.sqrt(by_person @ by_person):
            return position
    raise AssertionError("the best candidate is always as good as itself")
