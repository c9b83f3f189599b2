"""One model's result as a form: what is the same for every patient is filled in once."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from dementia_risk.model.graph import Row
from dementia_risk.model.interpretation import EvidenceCurve, Meanings
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.record_schema import Values
from dementia_risk.model.result import InputError, RefusalStatus, Result

SIMULATED_CAUTION = "Trained on simulated data: not for the care of patients."


class ResultForm:
    """Every result gets copies of its own, since a caller may change them."""

    def __init__(self, manifest: Manifest, modalities: Mapping[str, list[int]]) -> None:
        self.meanings = Meanings(manifest)
        self.evidence = EvidenceCurve(manifest.calibration) if manifest.calibration else None
        self._is_simulated = manifest.data.simulated
        self._modalities = modalities
        self._names = [rule.name for rule in manifest.predictors]
        is_risk = manifest.outcome.kind == "risk"
        self._scale = scale = "probability" if is_risk else "estimate"
        self._contribution: Any = msgspec.defstruct("Part", ["input", "value", "score", scale], gc=False)
        self._model = {"id": manifest.id, "version": manifest.version}
        self._baseline = {scale: manifest.baseline.value, "score": manifest.baseline.score}
        self._heading: dict[str, Any] = {
            "status": "scored",
            "model": None,
            "question": manifest.question,
            "outcome": manifest.outcome.description,
            "horizon_years": manifest.outcome.horizon_years,
            "validation": manifest.validation.summary,
            "advice": None,
        }
        self._scored = self._heading | dict.fromkeys(["missing", "warnings", scale])
        if is_risk:
            self._scored |= {"band": None, "population_risk": manifest.population_risk, "calibration": None}
            self._scored |= dict.fromkeys(["age_group"] if manifest.age_rates else [])
        else:
            self._scored["interval"] = None
        self._scored |= dict.fromkeys(["score", "baseline", "contributions"])

    def refusal(self, status: RefusalStatus, errors: list[InputError], advice: list[str]) -> Result:
        result: Any = self._heading.copy()
        result.update(status=status, model=self._model.copy(), advice=advice, errors=errors)
        if self._is_simulated:
            result["warnings"] = [SIMULATED_CAUTION]
        return result

    def begin(self, advice: list[str], missing: list[str], warnings: list[str]) -> Result:
        """For a record that will be scored. Its numbers are null until they are filled in."""
        result: Any = self._scored.copy()
        result["model"] = self._model.copy()
        result["advice"] = advice
        result["missing"] = missing
        result["warnings"] = warnings
        return result

    def fill(self, result: Any, predictors: Values, age: float, row: Row) -> None:
        """Contributions are left as structs, which are quicker than dicts to make and to encode."""
        largest_first, score, on_score, value, on_scale, interval = row
        self.fill_figures(result, age, score, value, interval)
        parts = [*map(self._contribution, self._names, predictors, on_score, on_scale)]
        result["contributions"] = [*map(parts.__getitem__, largest_first)]
        if self._modalities:
            result["modalities"] = [
                {
                    "modality": modality,
                    "score": sum(map(on_score.__getitem__, columns)),
                    self._scale: sum(map(on_scale.__getitem__, columns)),
                }
                for modality, columns in self._modalities.items()
            ]

    def fill_figures(
        self, result: Any, age: float, score: float, value: float, interval: Sequence[float]
    ) -> None:
        result[self._scale] = value
        result["score"] = score
        result["baseline"] = self._baseline.copy()
        if interval:
            result["interval"] = {"low": interval[0], "high": interval[1]}
            return
        result["band"], age_group, warnings = self.meanings.of(value, age)
        if self.evidence:
            result["calibration"] = self.evidence.at(value)
        if age_group:
            result["age_group"] = age_group.copy()
        if warnings:
            result["warnings"][:0] = warnings
