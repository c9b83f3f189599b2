"""Calibrated, explained dementia risk: `load("paquid-5y").score({...})`."""

import os
from typing import TYPE_CHECKING

# onnxruntime reports usage to its maker unless told not to before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from dementia_risk.api import LoadedModel


def load(model: str | os.PathLike[str]) -> "LoadedModel":
    """Open a bundled model by its id, or a model folder by its path."""
    # Imported late so that `dementia-risk --help` does not wait for onnxruntime.
    from dementia_risk.api import LoadedModel
    from dementia_risk.model.catalog import open_model

    return LoadedModel(open_model(model))
