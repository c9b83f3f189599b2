"""A loaded model: checks records, and runs the graph on those that pass."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np

from dementia_risk.model.eligibility import advice_findings, ineligibility_findings
from dementia_risk.model.graph import Floats, Graph, Outputs
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.record_schema import RecordSchema, Values
from dementia_risk.model.result import InputError, RefusalStatus, Result
from dementia_risk.model.result_form import SIMULATED_CAUTION, ResultForm
from dementia_risk.model.site import Site

# From this relative error, sampled contributions may put the inputs in the wrong order.
ROUGH_EXPLANATION = 0.2
OTHER_MODALITY = "other"


class Witness(Protocol):
    """Is shown the records that were scored: all their inputs, encoded, and their risks or estimates."""

    def see(self, encoded: Floats, values: Floats) -> None: ...

    def see_one(self, encoded: Sequence[float], value: float) -> None: ...


class Accepted(msgspec.Struct, gc=False):
    result: Result
    predictors: Values
    age: float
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
        columns = [self.positions[rule.name] for rule in manifest.predictors]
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
        self._age_at = self.positions["age"] if manifest.goes_by_age else None
        self.form = ResultForm(manifest, self.modalities)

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
        """The same, for a caller that will only encode them: contributions are structs, not dicts."""
        accepted: list[Accepted] = []
        results = [self._check(inputs, accepted) for inputs in records]
        if len(accepted) == 1:
            (record,) = accepted
            row = self.graph.run_one(self._predictors_of(record.encoded))
            self.form.fill(record.result, record.predictors, record.age, row)
            if witness:
                witness.see_one(record.encoded, row[3])
        elif accepted:
            cells = chain.from_iterable([record.encoded for record in accepted])
            encoded = np.fromiter(cells, float).reshape(len(accepted), -1)
            outputs = self.evaluate(encoded)
            for record, row in zip(accepted, outputs.rows(), strict=True):
                self.form.fill(record.result, record.predictors, record.age, row)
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
        return self.form.refusal(status, errors, advice)

    def age_in(self, encoded: Any) -> Any:
        """Of one record, or of a table given by columns. It is 0 where nothing that is said depends on it."""
        return 0 if self._age_at is None else encoded[self._age_at]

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
        result = self.form.begin(advice, missing, warnings)
        accepted.append(Accepted(result, self._predictors_of(values), self.age_in(encoded), encoded))
        return result
