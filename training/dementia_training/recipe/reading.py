"""Reads a recipe from its YAML file."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from ruamel.yaml import YAML, YAMLError

from dementia_training.errors import RecipeError
from dementia_training.recipe.inputs import InputSpec, Modality
from dementia_training.recipe.spec import Recipe


def read_yaml(path: Path) -> Any:
    """The file's content as plain dictionaries and lists."""
    # YAML 1.2, in which `No` is text and a repeated key is an error.
    return YAML(typ="safe", pure=True).load(path)


def read_recipe(path: Path) -> Recipe:
    """The checked recipe in a YAML file. Raises `RecipeError`, naming the key at fault."""
    try:
        content = read_yaml(path)
        # Checked one by one because msgspec's error would not say which input is at fault.
        modalities = _entries(content, "modalities")
        for holder in (content, *modalities.values()):
            for name, spec in _entries(holder, "inputs").items():
                _convert(spec, InputSpec | None, f"{path}, input {name}")
        for name, modality in modalities.items():
            _convert(modality, Modality, f"{path}, modality {name}")
    # The YAML reader lets Python's own errors through, as for the date 2021-02-30.
    except (OSError, YAMLError, ValueError, TypeError, RecursionError) as error:
        raise RecipeError(f"Cannot read the recipe {path}: {error}") from error
    recipe = _convert(content, Recipe, str(path))
    return replace(recipe, composed=recipe.composed.beside(Path(path))) if recipe.composed else recipe


def _entries(content: Any, key: str) -> dict[str, Any]:
    return content[key] if isinstance(content, dict) and isinstance(content.get(key), dict) else {}


def _convert(content: Any, kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(content, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecipeError(f"Recipe {where}: {error}. docs/recipes.md lists every key.") from error
