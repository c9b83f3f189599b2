"""An open model folder: its manifest, the checks on its inputs, and its graph."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.checks import Check
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.site import Site
from dementia_risk.model.graph import Floats, Graph, Outputs
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.model_checks import rules_and_checks
from dementia_risk.model.result import Contribution

# From this relative error, sampled contributions may put the inputs in the wrong order.
ROUGH_EXPLANATION = 0.2
OTHER_MODALITY = "other"


class Predictions(NamedTuple):
    """What a model gives for the patients that it scores."""

    # Contributions have a column for each of the model's `contribution_names`.
    outputs: Outputs
    # By patient, the contributions that have no column of their own, such as each code's.
    other_contributions: Sequence[list[Contribution]] = ()


class Model:
    """It checks and predicts. What comes of that is decided in `dementia_risk.assessment`."""

    def __init__(self, folder: Path, manifest: Manifest, graph: Graph, site: Site) -> None:
        self.folder = folder
        self.manifest = replace(manifest, bands=site.bands_of(manifest.id, manifest.bands))
        self.graph = graph
        self.site = site
        self.is_risk = manifest.outcome.kind == "risk"
        self.predictors = manifest.predictors
        self.contribution_names = [rule.name for rule in self.predictors]
        # The method to name in results, where contributions are not Shapley values.
        self.explanation: str | None = None
        self.modalities = _modalities(self.predictors)
        self.cautions = _cautions(self.manifest, site)
        self.checks = self._input_checks(*rules_and_checks(manifest, site))
        # The manifest's own inputs come first in a checked row, in its order.
        self.positions = {rule.name: position for position, rule in enumerate(manifest.inputs)}
        self.predictor_columns = np.array([self.positions[rule.name] for rule in self.predictors])

    @property
    def looks_ahead(self) -> bool:
        """Whether its outcome lies in the future, as a screen's does not."""
        return self.manifest.outcome.horizon_years is not None

    def predict(self, encoded: Floats, histories: Iterable[Any]) -> Predictions:
        """Runs the graph on one or more checked rows. `histories` is theirs from `Checked`, if it has any."""
        return Predictions(self.graph.run(encoded.take(self.predictor_columns, axis=1)))

    def _input_checks(self, rules: list[Input], checks: list[Check]) -> InputChecks:
        return InputChecks(self.manifest.id, rules, checks)


def _modalities(predictors: Sequence[Input]) -> dict[str, list[int]]:
    """By modality, its columns of the contributions. Empty unless some predictor names one."""
    columns: dict[str, list[int]] = {}
    for column, rule in enumerate(predictors):
        columns.setdefault(rule.modality or OTHER_MODALITY, []).append(column)
    return {} if columns.keys() == {OTHER_MODALITY} else columns


def _cautions(manifest: Manifest, site: Site) -> tuple[Finding, ...]:
    """What every scored result of the model says."""
    cautions = [finding("caution", caution=text) for text in manifest.cautions]
    if manifest.data.simulated:
        cautions.append(finding("simulated_data"))
    error = manifest.explanation.relative_error or 0
    if error > ROUGH_EXPLANATION:
        cautions.append(finding("rough_contributions", error=error))
    if manifest.bands and manifest.id in site.bands:
        raised, high = (100 * risk for risk in manifest.bands.starts)
        cautions.append(
            finding("site_bands", raised=raised, high=high, reason=site.bands[manifest.id].reason)
        )
    return tuple(cautions)
