"""A recipe: declarative YAML that says what to predict, from what, and how to test it."""

from dementia_training.recipe.reading import read_recipe
from dementia_training.recipe.spec import Recipe

__all__ = ["Recipe", "read_recipe"]
