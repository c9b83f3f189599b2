"""Finds model folders and opens them, refusing any that is damaged."""

import hashlib
import os
from importlib import resources
from pathlib import Path

from dementia_risk.errors import ModelError, SettingsError
from dementia_risk.model.graph import Graph
from dementia_risk.model.manifest import GRAPH_FILE, MANIFEST_FILE, Manifest, read_manifest
from dementia_risk.model.scoring import Model
from dementia_risk.model.sequence.graph import SequenceGraph
from dementia_risk.model.sequence.scoring import SequenceModel
from dementia_risk.model.site import Site

_RESTORE = "Restore the folder from its source, or train the model again."


def bundled_dir() -> Path:
    return Path(str(resources.files("dementia_models")))


def open_model(model: str | os.PathLike[str]) -> Model:
    """A bundled id wins over a folder of the same name; write `./name` for the folder."""
    bundled = {folder.name: folder for folder in _model_folders(bundled_dir())}
    folder = bundled.get(model, Path(model)) if isinstance(model, str) else Path(model)
    if not folder.is_dir():
        raise ModelError(f"{model} is neither a model folder nor a bundled model ({', '.join(bundled)}).")
    return _open_folder(folder, Site.from_environment())


def open_models(models_dir: Path | None = None) -> dict[str, Model]:
    """Every model in a folder of model folders (by default the bundled set), by id."""
    models_dir = models_dir or bundled_dir()
    site = Site.from_environment()
    models: dict[str, Model] = {}
    for folder in [models_dir] if _is_model_folder(models_dir) else _model_folders(models_dir):
        model = _open_folder(folder, site)
        if twin := models.get(model.manifest.id):
            raise ModelError(f"{twin.folder} and {folder} both hold {model.manifest.id}. Remove one of them.")
        models[model.manifest.id] = model
    if not models:
        raise ModelError(f"{models_dir} holds no model folder (one with {MANIFEST_FILE} and {GRAPH_FILE}).")
    if unknown := site.bands.keys() - models.keys():
        raise SettingsError(
            f"DEMENTIA_RISK_BANDS names {', '.join(sorted(unknown))}, but the models are {', '.join(models)}."
        )
    return models


def _is_model_folder(folder: Path) -> bool:
    # Either file is enough, so that a half-copied model is refused and not passed over.
    return (folder / MANIFEST_FILE).exists() or (folder / GRAPH_FILE).exists()


def _model_folders(parent: Path) -> list[Path]:
    # Hidden folders are a model being written, or a Kubernetes volume's own copies.
    return sorted(folder for folder in parent.glob("[!.]*") if folder.is_dir() and _is_model_folder(folder))


def _open_folder(folder: Path, site: Site) -> Model:
    manifest = read_manifest(folder)
    named = f"Model {manifest.id} in {folder}"
    try:
        serialized = (folder / GRAPH_FILE).read_bytes()
    except OSError as error:
        raise ModelError(f"{named}: cannot read {GRAPH_FILE} ({error.strerror}). {_RESTORE}") from error
    if hashlib.sha256(serialized).hexdigest() != manifest.graph_sha256:
        raise ModelError(f"{named}: {GRAPH_FILE} does not match the checksum in its manifest. {_RESTORE}")
    return load_model(folder, manifest, serialized, site)


def load_model(folder: Path, manifest: Manifest, serialized: bytes, site: Site) -> Model:
    """From a graph that is already in memory."""
    named = f"Model {manifest.id} in {folder}"
    try:
        graph = (SequenceGraph if manifest.sequence else Graph)(serialized, manifest.outcome.kind)
        graph.try_once()
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(f"{named}: {GRAPH_FILE} does not run ({error}). {_RESTORE}") from error
    if graph.input_names != [rule.name for rule in manifest.predictors]:
        raise ModelError(f"{named}: the manifest lists other inputs than the graph takes. {_RESTORE}")
    if isinstance(graph, SequenceGraph):
        return SequenceModel(folder, manifest, graph, site)
    return Model(folder, manifest, graph, site)
