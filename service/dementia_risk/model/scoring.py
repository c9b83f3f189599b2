"""A loaded model: checks records, runs the graph and words the results."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dementia_risk.model.eligibility import advice_findings, ineligibility_findings
from dementia_risk.model.graph import Floats, Graph, Outputs
from dementia_risk.model.inputs import Value
from dementia_risk.model.interpretation import BANDS, Interpreter, Reading
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.record_schema import RecordSchema
from dementia_risk.model.result import InputError, RefusalStatus, Result, Status
from dementia_risk.model.site import Site

# From this relative error, sampled contributions may put the inputs in the wrong order.
ROUGH_EXPLANATION = 0.2
SIMULATED_CAUTION = "Trained on simulated data: not for the care of patients."
OTHER_MODALITY = "other"


class Accepted(NamedTuple):
    result: Result
    values: list[Value | None]
    encoded: list[float]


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
        self._predictors = [(self.positions[rule.name], rule.name) for rule in manifest.predictors]
        self._predictor_columns = np.array([position for position, _ in self._predictors])
        self._required = [(self.positions[rule.name], rule) for rule in manifest.inputs if not rule.optional]
        self.default_warnings = {
            rule.name: f"{rule.name} was not given and was taken as {rule.default}."
            for rule in manifest.predictors
            if rule.default is not None
        }
        modalities = [rule.modality or OTHER_MODALITY for rule in manifest.predictors]
        # By modality, its columns of the contributions. Empty unless some predictor names one.
        self.modalities = {
            modality: np.flatnonzero(np.array(modalities) == modality)
            for modality in dict.fromkeys(modalities)
            if set(modalities) != {OTHER_MODALITY}
        }
        self.most_missing = len(self._predictors) if manifest.most_missing is None else manifest.most_missing
        self.too_sparse = (
            f"Too many inputs are missing: this model scores with at most {self.most_missing} of its "
            f"{len(self._predictors)} absent. Give more of them."
        )
        self._categories = [(self.positions[rule.name], rule) for rule in manifest.inputs if rule.values]
        self._advice_at = [(self.positions[sign.input], sign) for sign in self.advice]
        self._ineligibility_at = [(self.positions[f.input], f.low, f.high, f) for f in self.ineligibility]
        self._schema = RecordSchema(manifest.inputs)
        self._interpreter = Interpreter(manifest)

    def score(self, inputs: Mapping[str, Any]) -> Result:
        """One patient's result. A record that cannot be scored gets a status and `errors`, and no number."""
        return self.score_many([inputs])[0]

    def score_many(self, records: Iterable[Mapping[str, Any]]) -> list[Result]:
        """One result per record, in order, from one run of the graph."""
        accepted: list[Accepted] = []
        results = [self._check(inputs, accepted) for inputs in records]
        if accepted:
            outputs, reading = self.evaluate(np.array([record.encoded for record in accepted], float))
            if reading is None:
                self._add_estimates(accepted, outputs)
            else:
                self._add_risks(accepted, outputs, reading)
            self._add_contributions(accepted, outputs)
            if self.modalities:
                self._add_modalities(accepted, outputs)
        return results

    def score_table(self, frame: Any) -> Any:
        """Score a polars or pandas frame; the answer is of the same kind, with one row per row."""
        # polars costs start-up time and memory that a server of single records never needs.
        from dementia_risk.model.table_scoring import score_frame

        return score_frame(self, frame)

    def evaluate(self, encoded: Floats) -> tuple[Outputs, Reading | None]:
        """Run rows that passed every check, with one column per input of the manifest."""
        outputs = self.graph.run(encoded.take(self._predictor_columns, axis=1))
        if not self.is_risk:
            return outputs, None
        age = encoded[:, self.positions["age"]] if "age" in self.positions else None
        return outputs, self._interpreter.read(outputs.value, age)

    def refuse(self, status: RefusalStatus, errors: list[InputError], advice: list[str]) -> Result:
        result = self._begin(status, advice)
        result["errors"] = errors
        if self.manifest.data.simulated:
            result["warnings"] = [SIMULATED_CAUTION]
        return result

    def _begin(self, status: Status, advice: list[str]) -> Result:
        manifest = self.manifest
        return {
            "status": status,
            "model": {"id": manifest.id, "version": manifest.version},
            "question": manifest.question,
            "outcome": manifest.outcome.description,
            "horizon_years": manifest.outcome.horizon_years,
            "validation": manifest.validation.summary,
            "advice": advice,
        }

    def _check(self, inputs: Mapping[str, Any], accepted: list[Accepted]) -> Result:
        """The refusal, or a result still to be filled in, which joins `accepted`."""
        values, errors = self._schema.load(inputs)
        # Numbers and yes/no answers are their own encoding.
        encoded: list[Any] = [math.nan if value is None else value for value in values]
        for position, rule in self._categories:
            if (value := values[position]) is not None:
                encoded[position] = rule.encode(value)
        advice = [sign.message for at, sign in self._advice_at if sign.applies(encoded[at])]
        if errors:
            return self.refuse("invalid", errors, advice)
        if errors := [
            InputError(input=finding.input, message=finding.message)
            for at, low, high, finding in self._ineligibility_at
            # Most values are in range, and are spared the call.
            if (finding.inside or not low <= encoded[at] <= high) and finding.applies(encoded[at])
        ]:
            return self.refuse("ineligible", errors, advice)
        missing = [name for position, name in self._predictors if values[position] is None]
        if errors := [
            InputError(input=rule.name, message=rule.missing_message)
            for position, rule in self._required
            if values[position] is None
        ]:
            return self.refuse("insufficient_data", errors, advice)
        if len(missing) > self.most_missing:
            return self.refuse("insufficient_data", [{"input": "inputs", "message": self.too_sparse}], advice)
        result = self._begin("scored", advice)
        result["missing"] = missing
        result["warnings"] = warnings = self.cautions.copy()
        if missing:
            warnings += [self.default_warnings[name] for name in missing if name in self.default_warnings]
        accepted.append(Accepted(result, values, encoded))
        return result

    def _add_risks(self, accepted: list[Accepted], outputs: Outputs, reading: Reading) -> None:
        manifest = self.manifest
        observed, low, high, age_group = (
            _as_list(column, len(accepted))
            for column in (reading.observed, reading.observed_low, reading.observed_high, reading.age_group)
        )
        warnings = [(text, rows.tolist()) for text, rows in reading.warnings]
        for row, (probability, band) in enumerate(
            zip(outputs.value.tolist(), reading.band.tolist(), strict=True)
        ):
            result = accepted[row].result
            result["probability"] = probability
            result["band"] = BANDS[band]
            result["population_risk"] = manifest.population_risk
            result["calibration"] = (
                None
                if observed[row] is None
                else {"observed": observed[row], "low": low[row], "high": high[row]}
            )
            if age_group[row] is not None:
                rate = manifest.age_rates[age_group[row]]
                result["age_group"] = {
                    "ages": rate.ages,
                    "observed": rate.observed,
                    "low": rate.low,
                    "high": rate.high,
                }
            result["warnings"][:0] = [text for text, rows in warnings if rows[row]]

    def _add_estimates(self, accepted: list[Accepted], outputs: Outputs) -> None:
        assert outputs.interval is not None
        for record, estimate, (low, high) in zip(
            accepted, outputs.value.tolist(), outputs.interval.tolist(), strict=True
        ):
            record.result["estimate"] = estimate
            record.result["interval"] = {"low": low, "high": high}

    def _add_contributions(self, accepted: list[Accepted], outputs: Outputs) -> None:
        baseline = self.manifest.baseline
        scale: Any = "probability" if self.is_risk else "estimate"
        predictors = self._predictors
        for (result, values, _), score, on_score, on_scale, largest_first in zip(
            accepted,
            outputs.score.tolist(),
            outputs.score_contributions.tolist(),
            outputs.contributions.tolist(),
            (-abs(outputs.score_contributions)).argsort(kind="stable").tolist(),
            strict=True,
        ):
            contributions: list[Any] = [
                {"input": name, "value": values[position], "score": on_score[at], scale: on_scale[at]}
                for at in largest_first
                for position, name in (predictors[at],)
            ]
            start: Any = {scale: baseline.value, "score": baseline.score}
            result["score"] = score
            result["baseline"] = start
            result["contributions"] = contributions

    def _add_modalities(self, accepted: list[Accepted], outputs: Outputs) -> None:
        scale = "probability" if self.is_risk else "estimate"
        for modality, columns in self.modalities.items():
            scores, parts = (
                each[:, columns].sum(1).tolist()
                for each in (outputs.score_contributions, outputs.contributions)
            )
            for record, score, part in zip(accepted, scores, parts, strict=True):
                total: Any = {"modality": modality, "score": score, scale: part}
                record.result.setdefault("modalities", []).append(total)


def _as_list(column: Any, length: int) -> list[Any]:
    return [None] * length if column is None else column.tolist()
