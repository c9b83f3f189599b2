"""docs/recipes.md lists every key, as the error for an unknown key promises."""

import re
from pathlib import Path

import msgspec.inspect

from dementia_training.recipe import Recipe

PAGE = Path(__file__).parents[2] / "docs" / "recipes.md"


def keys_of(kind, path=""):
    """The path of each key that a value of this type can hold."""
    for field in getattr(kind, "fields", ()):
        # Charts documents the rules by which an input derives from a chart, which the vocabulary shares.
        yield f"{path}{field.encode_name}"
        if field.name != "chart":
            yield from keys_of(field.type, f"{path}{field.encode_name}.")
    inner = [getattr(kind, name, None) for name in ("item_type", "value_type", "type")]
    for each in filter(None, [*getattr(kind, "types", ()), *inner]):
        yield from keys_of(each, path)


def test_every_key_is_on_the_page():
    keys = set(keys_of(msgspec.inspect.type_info(Recipe)))
    assert {"omop.variants.selection", "modalities.genotypes.keep", "where.at_most"} <= keys
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGE.read_text()))))
    assert sorted(key for key in keys if key.rpartition(".")[2] not in shown) == []
