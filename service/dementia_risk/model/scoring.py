"""A loaded model: checks records, runs the graph and words the results."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np

from dementia_risk.model.eligibility import advice_findings, ineligibility_findings
from dementia_risk.model.graph import Floats, Graph, Outputs, Row
from dementia_risk.model.interpretation import EvidenceCurve, Meanings
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.record_schema import RecordSchema, Values
from dementia_risk.model.result import InputError, RefusalStatus, Result
from dementia_risk.model.site import Site

# From this relative error, sampled contributions may put the inputs in the wrong order.
ROUGH_EXPLANATION = 0.2
SIMULATED_CAUTION = "Trained on simulated data: not for the care of patients."
OTHER_MODALITY = "other"


class Witness(Protocol):
    """Is shown the records that were scored: all their inputs, encoded, and their risks or estimates."""

    def see(self, encoded: Floats, values: Floats) -> None: ...

    def see_one(self, encoded: Sequence[float], value: float) -> None: ...


class Accepted(msgspec.Struct, gc=False):
    result: Any
    values: Values
    encoded: Sequence[float]


class Model:
    def __init__(self, folder: Path, manifest: Manifest, graph: Graph, site: Site) -> None:
        self.folder = folder
        self.manifest = manifest = site.with_own_bands(manifest)
        self.graph = graph
        self.positions = {rule.name: position for position, rule in enumerate(manifest.inputs)}
        # Every name that a record may hold.
        self.names: Mapping[str, object] = self.positions
        self.advice = advice_findings(manifest.inputs, site.moca_cutoff)
        self.ineligibility = ineligibility_findings(
            manifest.inputs, manifest.population.excludes, site.moca_cutoff
        )
        self.cautions = [*manifest.cautions, *[SIMULATED_CAUTION] * manifest.data.simulated]
        if (error := manifest.explanation.relative_error or 0) > ROUGH_EXPLANATION:
            self.cautions.append(f"The contributions are rough: in a test they were out by {error:.0%}.")
        self.is_risk = manifest.outcome.kind == "risk"
        self._scale = scale = "probability" if self.is_risk else "estimate"
        self._predictor_names = [rule.name for rule in manifest.predictors]
        columns = [self.positions[name] for name in self._predictor_names]
        self._predictor_columns = np.array(columns)
        # Given one position, itemgetter would return the value alone.
        self._predictors_of = itemgetter(
            *columns if len(columns) > 1 else [slice(columns[0], columns[0] + 1)]
        )
        self._blanks = [
            (position, rule, rule.role == "predictor" or not rule.optional)
            for position, rule in enumerate(manifest.inputs)
        ]
        self.default_warnings = {
            rule.name: f"{rule.name} was not given and was taken as {rule.default}."
            for rule in manifest.predictors
            if rule.default is not None
        }
        modalities = [rule.modality or OTHER_MODALITY for rule in manifest.predictors]
        # By modality, its columns of the contributions. Empty unless some predictor names one.
        self.modalities = {
            modality: np.flatnonzero(np.array(modalities) == modality).tolist()
            for modality in dict.fromkeys(modalities)
            if set(modalities) != {OTHER_MODALITY}
        }
        self.most_missing = len(columns) if manifest.most_missing is None else manifest.most_missing
        self.too_sparse = (
            f"Too many inputs are missing: this model scores with at most {self.most_missing} of its "
            f"{len(columns)} absent. Give more of them."
        )
        self._categories = [
            (self.positions[rule.name], {value: rule.encode(value) for value in rule.values})
            for rule in manifest.inputs
            if rule.values
        ]
        self._advice_at = [(self.positions[sign.input], sign) for sign in self.advice]
        self._ineligibility_at = [(self.positions[f.input], *f.spared, f) for f in self.ineligibility]
        self._schema = RecordSchema(manifest.inputs)
        self.age_at = self.positions.get("age") if manifest.goes_by_age else None
        self.meanings = Meanings(manifest)
        self.evidence = manifest.calibration and EvidenceCurve(manifest.calibration)
        # Results are copies of these, which is quicker than building them key by key.
        self._reference = {"id": manifest.id, "version": manifest.version}
        self._baseline = {scale: manifest.baseline.value, "score": manifest.baseline.score}
        self._contribution: Any = msgspec.defstruct(
            "Contribution", ["input", "value", "score", scale], gc=False
        )
        self._heading: Any = {
            "status": "scored",
            "model": None,
            "question": manifest.question,
            "outcome": manifest.outcome.description,
            "horizon_years": manifest.outcome.horizon_years,
            "validation": manifest.validation.summary,
            "advice": None,
        }
        figures: dict[str, Any] = {"interval": None}
        if self.is_risk:
            figures = {"band": None, "population_risk": manifest.population_risk, "calibration": None}
            figures |= {"age_group": None} if manifest.age_rates else {}
        self._scored = (
            self._heading
            | dict.fromkeys(["missing", "warnings", scale])
            | figures
            | dict.fromkeys(["score", "baseline", "contributions"])
        )

    def score(self, inputs: Mapping[str, Any]) -> Result:
        """One patient's result. A record that cannot be scored gets a status and `errors`, and no number."""
        return self.score_many([inputs])[0]

    def score_many(
        self, records: Iterable[Mapping[str, Any]], witness: Witness | None = None
    ) -> list[Result]:
        """One result per record, in order, from one run of the graph."""
        results = self.score_for_json(records, witness)
        for result in results:
            if "contributions" in result:
                result["contributions"] = msgspec.to_builtins(result["contributions"])
        return results

    def score_for_json(self, records: Iterable[Mapping[str, Any]], witness: Witness | None) -> list[Result]:
        """The same, but contributions are left as structs, which are quicker to make and to encode."""
        accepted: list[Accepted] = []
        results = [self._check(inputs, accepted) for inputs in records]
        if len(accepted) == 1:
            (record,) = accepted
            row = self.graph.run_one(self._predictors_of(record.encoded))
            self._fill(record, row)
            if witness:
                witness.see_one(record.encoded, row[3])
        elif accepted:
            cells = chain.from_iterable([record.encoded for record in accepted])
            encoded = np.fromiter(cells, float).reshape(len(accepted), -1)
            outputs = self.evaluate(encoded)
            for record, row in zip(accepted, outputs.rows(), strict=True):
                self._fill(record, row)
            if witness:
                witness.see(encoded, outputs.value)
        return results

    def score_table(self, frame: Any) -> Any:
        """Score a polars or pandas frame; the answer is of the same kind, with one row per row."""
        # polars costs start-up time and memory that a server of single records never needs.
        from dementia_risk.model.table_scoring import score_frame

        return score_frame(self, frame)

    def evaluate(self, encoded: Floats) -> Outputs:
        """Run rows that passed every check, with one column per input of the manifest."""
        return self.graph.run(encoded.take(self._predictor_columns, 1))

    def refuse(self, status: RefusalStatus, errors: list[InputError], advice: list[str]) -> Result:
        result = self._heading | {
            "status": status,
            "model": self._reference.copy(),
            "advice": advice,
            "errors": errors,
        }
        if self.manifest.data.simulated:
            result["warnings"] = [SIMULATED_CAUTION]
        return result

    def _check(self, inputs: Mapping[str, Any], accepted: list[Accepted]) -> Result:
        """The refusal, or a result still to be filled in, which joins `accepted`."""
        values, errors = self._schema.load(inputs)
        # Numbers and yes/no answers are their own encoding.
        encoded: list[Any] = [*values]
        absent = []
        for at, rule, is_expected in self._blanks:
            if encoded[at] is None:
                encoded[at] = math.nan
                if is_expected:
                    absent.append(rule)
        for at, codes in self._categories:
            encoded[at] = codes.get(encoded[at], math.nan)
        advice = []
        for at, sign in self._advice_at:
            if values[at] is not None and sign.applies(encoded[at]):
                advice.append(sign.message)
        if errors:
            return self.refuse("invalid", errors, advice)
        for at, low, high, finding in self._ineligibility_at:
            if not low <= encoded[at] <= high and finding.applies(encoded[at]):
                errors.append({"input": finding.input, "message": finding.message})
        if errors:
            return self.refuse("ineligible", errors, advice)
        missing, warnings = [], self.cautions.copy()
        for rule in absent:
            missing.append(rule.name)
            if not rule.optional:
                errors.append({"input": rule.name, "message": rule.missing_message})
            elif rule.default is not None:
                warnings.append(self.default_warnings[rule.name])
        if errors or len(missing) > self.most_missing:
            return self.refuse(
                "insufficient_data", errors or [{"input": "inputs", "message": self.too_sparse}], advice
            )
        result: Any = self._scored.copy()
        result["model"] = self._reference.copy()
        result["advice"] = advice
        result["missing"] = missing
        result["warnings"] = warnings
        accepted.append(Accepted(result, values, encoded))
        return result

    def _fill(self, record: Accepted, row: Row) -> None:
        largest_first, score, on_score, value, on_scale, interval = row
        result = record.result
        self._add_figures(record, score, value, interval)
        values = self._predictors_of(record.values)
        parts = [*map(self._contribution, self._predictor_names, values, on_score, on_scale)]
        result["contributions"] = [*map(parts.__getitem__, largest_first)]
        if self.modalities:
            result["modalities"] = [
                {
                    "modality": modality,
                    "score": sum(map(on_score.__getitem__, columns)),
                    self._scale: sum(map(on_scale.__getitem__, columns)),
                }
                for modality, columns in self.modalities.items()
            ]

    def _add_figures(
        self, record: Accepted, score: float, value: float, interval: Sequence[float] = ()
    ) -> None:
        result = record.result
        result[self._scale] = value
        result["score"] = score
        result["baseline"] = self._baseline.copy()
        if interval:
            result["interval"] = {"low": interval[0], "high": interval[1]}
            return
        age = 0 if self.age_at is None else record.encoded[self.age_at]
        result["band"], age_group, warnings = self.meanings.of(value, age)
        if self.evidence:
            result["calibration"] = self.evidence.at(value)
        if age_group:
            result["age_group"] = age_group.copy()
        if warnings:
            result["warnings"][:0] = warnings
