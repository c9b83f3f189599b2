"""Finds model folders and opens them, refusing any that is damaged."""

import hashlib
import os
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from dementia_risk.clinical.site import Site
from dementia_risk.errors import ModelError
from dementia_risk.model.graph import Graph
from dementia_risk.model.manifest import GRAPH_FILE, MANIFEST_FILE, Manifest, read_manifest
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.graph import SequenceGraph
from dementia_risk.model.sequence.model import SequenceModel

ModelName = str | os.PathLike[str]

_RESTORE = "Restore the folder from its source, or train the model again."


def bundled_dir() -> Path:
    """The folder of the model folders that come with the package."""
    return Path(str(resources.files("dementia_models")))


def open_model(model: ModelName) -> Model:
    """Opens a bundled model by its id, or a folder. The id wins; write `./name` for a folder of its name."""
    return open_named([model])[0]


def open_named(names: Iterable[ModelName]) -> list[Model]:
    """Opens models as `open_model` does, and refuses two with one id."""
    site = Site.from_environment()
    bundled = {folder.name: folder for folder in _model_folders(bundled_dir())}
    models = []
    for name in names:
        folder = bundled.get(name, Path(name)) if isinstance(name, str) else Path(name)
        if not folder.is_dir():
            raise ModelError(f"{name} is neither a model folder nor a bundled model ({', '.join(bundled)}).")
        models.append(_open_folder(folder, site))
    ids = [model.manifest.id for model in models]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise ModelError(f"Two of the models have the id {repeated[0]}. Score with each in a run of its own.")
    if site.bands or site.card_models:
        # One setting serves all of a site's models, and not only those of this run.
        site.check_model_ids(dict.fromkeys([*ids, *bundled, *_ids_of_site_models()]))
    return models


def open_models(models_dir: Path | None = None) -> dict[str, Model]:
    """Every model in a folder of model folders (by default the bundled set), by id."""
    models_dir = models_dir or bundled_dir()
    site = Site.from_environment()
    models: dict[str, Model] = {}
    for folder in _model_folders(models_dir):
        model = _open_folder(folder, site)
        if twin := models.get(model.manifest.id):
            raise ModelError(f"{twin.folder} and {folder} both hold {model.manifest.id}. Remove one of them.")
        models[model.manifest.id] = model
    if not models:
        raise ModelError(f"{models_dir} holds no model folder (one with {MANIFEST_FILE} and {GRAPH_FILE}).")
    site.check_model_ids(models)
    return models


def suited_to_tables(models: list[Model]) -> list[Model]:
    """Leaves out the models that read coded events, which a table lacks, unless there are no others."""
    return [model for model in models if not model.checks.coded_domains] or models


def _ids_of_site_models() -> list[str]:
    models_dir = os.environ.get("DEMENTIA_RISK_MODELS")
    return [read_manifest(folder).id for folder in _model_folders(Path(models_dir))] if models_dir else []


def _is_model_folder(folder: Path) -> bool:
    # Either file is enough, so that a half-copied model is refused and not passed over.
    return (folder / MANIFEST_FILE).exists() or (folder / GRAPH_FILE).exists()


def _model_folders(parent: Path) -> list[Path]:
    if _is_model_folder(parent):
        return [parent]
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
        tried = graph.try_once()
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(f"{named}: {GRAPH_FILE} does not run ({error}). {_RESTORE}") from error
    if graph.input_names != [rule.name for rule in manifest.predictors]:
        raise ModelError(f"{named}: the manifest lists other inputs than the graph takes. {_RESTORE}")
    if {0 if each is None else each.shape[1] for each in (tried.curve, tried.death)} != {
        len(manifest.curve_years)
    }:
        raise ModelError(f"{named}: the manifest lists other `curve_years` than the graph gives. {_RESTORE}")
    if isinstance(graph, SequenceGraph):
        return SequenceModel(folder, manifest, graph, site)
    return Model(folder, manifest, graph, site)
