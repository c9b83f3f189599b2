"""Describes a model in its manifest, and writes the model folder."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.manifest import (
    GRAPH_FILE,
    MANIFEST_FILE,
    Manifest,
    Population,
    version_of,
    warns_against_clinical_use,
)
from dementia_training.errors import RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import signs_to_add


def describe(recipe: Recipe, inputs: Sequence[Input], **found: Any) -> Manifest:
    """The manifest, before `seal`: what the recipe states, and what the run `found`."""
    stated: dict[str, Any] = {
        "id": recipe.id,
        "version": str(recipe.version),
        "title": recipe.title or recipe.outcome.description,
        "question": recipe.question or recipe.outcome.description,
        "graph_sha256": "",
        "outcome": recipe.outcome.for_manifest(),
        "population": Population(recipe.population.description, recipe.excludes),
        "inputs": (*inputs, *signs_to_add(inputs, recipe)),
        "bands": recipe.bands,
        "age_rates": recipe.age_rates,
        "clinical_use": recipe.clinical_use and not warns_against_clinical_use(recipe.cautions),
        "cautions": recipe.cautions,
        "limits": recipe.limits,
        "data": recipe.data,
    }
    try:
        return Manifest(**stated | found)
    except ValueError as error:
        raise RecipeError(f"Recipe {recipe.id}: {error}.") from error


def seal(manifest: Manifest, graph: bytes) -> Manifest:
    """Ties the manifest to its graph. The version ends in a digest of both, so two models never share one."""
    manifest = replace(manifest, graph_sha256=hashlib.sha256(graph).hexdigest())
    return replace(manifest, version=version_of(msgspec.json.encode(manifest)))


def write_model(folder: Path, manifest: Manifest, graph: bytes) -> None:
    """Write the graph and its sealed manifest into `folder`."""
    (folder / GRAPH_FILE).write_bytes(graph)
    (folder / MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def report_folder(output: Path) -> Path:
    """Where a run that gives no model reports. An earlier model keeps the report that describes it."""
    holds_model = (output / MANIFEST_FILE).exists()
    return output.resolve().with_name(f"{output.resolve().name}-report") if holds_model else output


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `output` only once all are written. Other files there stay."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output, prefix=".") as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == MANIFEST_FILE):
                file.replace(output / file.name)
    except OSError as error:
        raise DataError(f"Cannot write to {output}: {error.strerror}. Choose another folder.") from error
