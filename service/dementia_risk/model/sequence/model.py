"""A sequence model scores age, sex and a timeline of coded events, and explains each code."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dementia_risk.clinical.checks import Check
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.site import Site
from dementia_risk.model.graph import Floats, Outputs
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.model import Model, Predictions
from dementia_risk.model.result import Contribution
from dementia_risk.model.sequence.checks import Read, SequenceChecks
from dementia_risk.model.sequence.graph import SequenceGraph

INTERACTION = "interaction"


class SequenceModel(Model):
    graph: SequenceGraph
    checks: SequenceChecks

    def __init__(self, folder: Path, manifest: Manifest, graph: SequenceGraph, site: Site) -> None:
        super().__init__(folder, manifest, graph, site)
        # The codes are too many for a column each, so their sum has one.
        self.contribution_names += ["codes", INTERACTION]
        self.explanation = manifest.explanation.method

    @property
    def looks_ahead(self) -> bool:
        """The next visit has no horizon, but lies in the future all the same."""
        return True

    def predict(self, encoded: Floats, histories: Iterable[Read]) -> Predictions:
        """Runs the graph for one patient at a time, since each has visits of their own."""
        predictors = encoded.take(self.predictor_columns, axis=1)
        runs = [self._predict_one(row[None], read) for row, read in zip(predictors, histories, strict=True)]
        columns = zip(*(outputs[:4] for outputs, _ in runs), strict=True)
        return Predictions(Outputs(*map(np.concatenate, columns)), [parts for _, parts in runs])

    def _input_checks(self, rules: list[Input], checks: list[Check]) -> SequenceChecks:
        assert self.manifest.sequence
        return SequenceChecks(self.manifest.id, rules, checks, self.manifest.sequence, self.graph.codebook)

    def _predict_one(self, predictors: Floats, read: Read) -> tuple[Outputs, list[Contribution]]:
        codes, visits = np.unique(read.history.codes, return_counts=True)
        outputs = self.graph.run_history(predictors, read.history, codes)
        first_code = len(self.predictors)
        on_score = outputs.score_contributions[0, first_code:].tolist()
        on_probability = outputs.contributions[0, first_code:].tolist()
        parts: list[Contribution] = []
        for position, (code, count) in enumerate(zip(codes.tolist(), visits.tolist(), strict=True)):
            # A lasso has no use for most codes.
            if on_score[position]:
                known = self.graph.codebook.codes[code]
                days = np.unique(read.days[read.codes == code])
                parts.append(
                    {
                        "input": f"{known.domain}/{known.concept_id}",
                        "value": count,
                        "label": known.name or f"OMOP concept {known.concept_id}",
                        "dates": days.astype("M8[D]").astype(str).tolist(),
                        "score": on_score[position],
                        "probability": on_probability[position],
                    }
                )
        parts.append(
            {
                "input": INTERACTION,
                "value": None,
                "label": "Interaction of codes and visits",
                "score": on_score[-1],
                "probability": on_probability[-1],
            }
        )

        def with_codes_summed(each: Floats) -> Floats:
            return np.c_[each[:, :first_code], each[:, first_code:-1].sum(), each[:, -1]]

        summed = outputs._replace(
            score_contributions=with_codes_summed(outputs.score_contributions),
            contributions=with_codes_summed(outputs.contributions),
        )
        return summed, parts
