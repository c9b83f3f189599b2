"""The learners and settings that a recipe puts forward, and the choice among them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Rows
from dementia_training.errors import RecipeError
from dementia_training.learners import find_learner
from dementia_training.learners.ensemble import combine
from dementia_training.learners.interface import Learner, Settings
from dementia_training.recipe import Recipe

DEFAULT_LEARNERS = {"risk": ("logistic", "spline"), "continuous": ("linear",)}
DEFAULT_MEMBERS = {"risk": ("logistic", "forest", "boosting"), "continuous": ("linear", "forest", "boosting")}


class Candidate(NamedTuple):
    learner: Learner
    settings: Settings

    @property
    def description(self) -> str:
        settings = ", ".join(f"{key} {value}" for key, value in self.settings.items())
        return f"{self.learner.name} ({settings})" if settings else self.learner.name


def candidates_for(recipe: Recipe, rows: int) -> list[Candidate]:
    """Simplest first."""
    candidates: list[Candidate] = []
    for entry in recipe.learners or DEFAULT_LEARNERS[recipe.outcome.kind]:
        learner, fixed = _resolve(entry, recipe)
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
