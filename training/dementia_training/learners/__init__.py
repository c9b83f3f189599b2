"""The learners that a recipe can name. To add one, list it in `LEARNERS` in any module of this package."""

import functools
import importlib
import pkgutil
from collections.abc import Iterator

from dementia_training.errors import RecipeError
from dementia_training.learners.interface import Learner
from dementia_training.recipe.spec import OutcomeKind


@functools.cache
def learners_for(kind: OutcomeKind) -> dict[str, Learner]:
    listed = sorted(_listed(kind), key=lambda learner: learner.complexity)
    return {learner.name: learner for learner in listed}


def find_learner(name: str, kind: OutcomeKind) -> Learner:
    for learner in _listed(kind):
        if learner.name == name:
            return learner
    known = ", ".join(learners_for(kind))
    raise RecipeError(f"learners: {name} is no learner for a {kind} outcome. Use {known}.")


def _listed(kind: OutcomeKind) -> Iterator[Learner]:
    """The default learners come first, so that finding them never waits for scikit-learn to be imported."""
    modules = [found.name for found in pkgutil.iter_modules(__path__)]
    for module in sorted(modules, key=lambda name: name != "regression"):
        learners = getattr(importlib.import_module(f"{__name__}.{module}"), "LEARNERS", ())
        yield from (learner for learner in learners if learner.kind == kind)
