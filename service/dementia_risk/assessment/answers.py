"""Each model's answers for some patients: the verdicts, and the numbers of those who may have one."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import compress

import numpy as np

from dementia_risk.assessment.interpretation import Interpretation, interpret
from dementia_risk.assessment.verdict import Verdict, verdict_of
from dementia_risk.clinical.findings import ABOUT_THE_PATIENT
from dementia_risk.model.input_checks import Checked
from dementia_risk.model.model import Model, Predictions
from dementia_risk.model.row_findings import RowFindings


class Answers:
    """One model's answers, as columns. `predictions` and `interpretation` hold the scored rows only."""

    def __init__(self, model: Model, checked: Checked) -> None:
        self.model = model
        self.checked = checked
        # One verdict for each distinct combination of findings; `by_patient` gives each patient's.
        self.verdicts = [verdict_of(model, findings) for findings in checked.findings.distinct]
        self.by_patient = checked.findings.by_patient
        scores = [verdict.status == "scored" for verdict in self.verdicts]
        self.is_scored = np.array(scores, bool)[self.by_patient]
        # The rows of the patients who are scored. A slice of all of them copies nothing.
        rows = slice(None) if all(scores) else self.is_scored
        self.scored_inputs = checked.encoded[rows]
        self.predictions: Predictions | None = None
        self.interpretation: Interpretation | None = None
        if len(self.scored_inputs) == 0:
            return
        self.predictions = model.predict(self.scored_inputs, compress(checked.histories, self.is_scored))
        if model.is_risk:
            manifest = model.manifest
            ages = self.scored_inputs[:, model.positions["age"]] if manifest.goes_by_age else None
            reassures = [verdict.may_reassure for verdict in self.verdicts]
            no_comfort = None if all(reassures) else ~np.array(reassures)[self.by_patient[rows]]
            self.interpretation = interpret(manifest, self.predictions.outputs.value, ages, no_comfort)

    def patients_by_verdict(self) -> Iterable[tuple[Verdict, int]]:
        """Each verdict, with the number of patients who got it."""
        return zip(self.verdicts, np.bincount(self.by_patient).tolist(), strict=False)

    def verdict_by_row(self) -> list[Verdict]:
        """Each patient's verdict, in order."""
        return [self.verdicts[position] for position in self.by_patient.tolist()]


def answer_together(models: Sequence[Model], checked: Sequence[Checked]) -> list[Answers]:
    """Each model's answers. `checked` holds each model's inputs in order, and may hold further readings.

    What any of them found about a patient bears on every model.
    """
    if len(checked) == 1:
        return [Answers(models[0], checked[0])]
    shared = about_the_patients(checked)
    return [
        Answers(model, own._replace(findings=own.findings.joined(shared)))
        for model, own in zip(models, checked, strict=False)
    ]


def about_the_patients(checked: Sequence[Checked]) -> RowFindings:
    """The findings that are facts about each patient, from several readings of the same patients."""
    return reduce(RowFindings.joined, (each.findings.only(ABOUT_THE_PATIENT) for each in checked))
