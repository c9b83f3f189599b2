"""Checks the settings that a recipe gives a learner."""

from typing import Annotated, TypeVar

import msgspec

from dementia_risk.strict_struct import StrictStruct
from dementia_training.errors import RecipeError
from dementia_training.learners.interface import Settings

Positive = Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]
Known = TypeVar("Known", bound=StrictStruct)


def read_settings(settings: Settings, known: type[Known]) -> Known:
    """The settings as a `known` struct. Raises `RecipeError`, listing those allowed."""
    try:
        return msgspec.convert(dict(settings), known)
    except msgspec.ValidationError as error:
        names = ", ".join(known.__struct_fields__) or "no settings"
        raise RecipeError(f"learners: {error}. This learner takes {names}.") from error
