"""The learners that a recipe can name. To add one, list it in `LEARNERS` in any module of this package."""

import functools
import importlib
import pkgutil

from dementia_training.errors import RecipeError
from dementia_training.learners.base import Learner, OutcomeKind


@functools.cache
def learners_for(kind: OutcomeKind) -> dict[str, Learner]:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    listed = [learner for module in modules for learner in getattr(module, "LEARNERS", ())]
    return {
        learner.name: learner
        for learner in sorted(listed, key=lambda learner: learner.complexity)
        if learner.kind == kind
    }


def find_learner(name: str, kind: OutcomeKind) -> Learner:
    known = learners_for(kind)
    if name not in known:
        raise RecipeError(f"learners: {name} is no learner for a {kind} outcome. Use {', '.join(known)}.")
    return known[name]
