"""The learners that a recipe can name. To add one, list it in `LEARNERS` in any module of this package."""

import functools
import importlib
import pkgutil

from dementia_training.errors import RecipeError
from dementia_training.learners.hazards import HAZARDS
from dementia_training.learners.interface import Learner
from dementia_training.recipe.spec import OutcomeKind


@functools.cache
def learners_for(kind: OutcomeKind) -> dict[str, Learner]:
    """Every learner for this kind of outcome, by name, simplest first."""
    listed: list[Learner] = []
    for module in pkgutil.iter_modules(__path__):
        listed += getattr(importlib.import_module(f"{__name__}.{module.name}"), "LEARNERS", [])
    listed.sort(key=lambda learner: learner.complexity)
    return {learner.name: learner for learner in listed if learner.kind == kind}


def find_learner(name: str, kind: OutcomeKind) -> Learner:
    """The learner that a recipe names. Raises `RecipeError`, listing the others, if there is none."""
    known = learners_for(kind)
    if kind == "risk":
        known = {HAZARDS.name: HAZARDS, **known}
    if name not in known:
        raise RecipeError(f"learners: {name} is no learner for a {kind} outcome. Use {', '.join(known)}.")
    return known[name]
