"""Assesses patients with several models. Every interface comes here, whatever its source."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dementia_risk.assessment.answers import Answers, about_the_patients, answer_together
from dementia_risk.assessment.interpretation import LEVELS
from dementia_risk.assessment.patient_checks import checks_on_the_patient
from dementia_risk.assessment.results import results_of
from dementia_risk.assessment.slips import with_slips
from dementia_risk.assessment.summary import Answer, Summary, summarise
from dementia_risk.assessment.verdict import advice_from, having, standing
from dementia_risk.clinical.findings import Effect, Finding
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.result import Citation, Result
from dementia_risk.model.row_findings import RowFindings

# A source of patients: it reads them for the given checks, and adds what it doubts.
Source = Callable[[InputChecks], Checked]


class Assessment(NamedTuple):
    """One patient's assessment."""

    summary: Summary
    advice: list[str]
    # One for each model, in order.
    results: list[Result]
    # All that was found about the patient, with each finding's effect.
    findings: list[Finding]
    # The patient's FHIR reference or id, where the source has one.
    patient: str | None = None
    # The result that would have led but for a borderline test score.
    lead_set_aside: Result | None = None

    @property
    def lead(self) -> Result | None:
        """The result that the summary leads with."""
        return next((each for each in self.results if each["model"]["id"] == self.summary["lead"]), None)


class Assessments:
    """The assessments of some patients, worked out together."""

    def __init__(self, models: Sequence[Model], source: Source) -> None:
        self._models = models
        self._checks = every_check(models)
        self._checked = list(map(source, self._checks))
        checked = with_slips(models, self._checked)
        self.answers = answer_together(models, checked)
        findings = checked[-1].findings.joined(about_the_patients(checked))
        distinct = list(map(standing, findings.distinct))
        self._findings = [distinct[position] for position in findings.by_patient.tolist()]

    def summaries(self) -> Iterator[tuple[Summary, float | None]]:
        """Each patient's summary, and the risk that leads it."""
        by_model = map(_in_brief, self.answers)
        for findings, *answers in zip(self._findings, *by_model, strict=True):
            summary = summarise(findings, answers)
            risks = (answer.risk for answer in answers if answer.model.manifest.id == summary["lead"])
            yield summary, next(risks, None)

    def in_full(self, patients: Sequence[str | None]) -> list[Assessment]:
        """Each patient's whole assessment. `patients` holds their references."""
        by_model = [results_of(answers, for_display=True) for answers in self.answers]
        set_aside: list[Result | None] = [None] * len(patients)
        if borderline := [
            row for row, own in enumerate(self._findings) if having(own, Effect.BORDERLINE_SIGN)
        ]:
            again = self._without(Effect.BORDERLINE_SIGN, borderline).in_full([None] * len(borderline))
            for row, assessment in zip(borderline, again, strict=True):
                set_aside[row] = assessment.lead
        rows = zip(self.summaries(), self._findings, patients, set_aside, *by_model, strict=True)
        return [
            Assessment(summary, advice_from(findings), results, findings, patient, lead)
            for (summary, _), findings, patient, lead, *results in rows
        ]

    @property
    def citations(self) -> Sequence[Citation]:
        """What each patient's chart gave for the inputs that the summary reads. Empty without charts."""
        return self._checked[-1].citations

    def refused_everywhere(self, given: Iterable[str]) -> list[Finding]:
        """For a batch of one, the error for each given input whose value nothing that reads it could use."""
        invalid = [
            {found.input: found for found in having(checked.findings.by_row()[0], Effect.INVALID)}
            for checked in self._checked
        ]
        refused = []
        for name in given:
            errors = [
                own.get(name)
                for checks, own in zip(self._checks, invalid, strict=True)
                if name in checks.names
            ]
            if all(errors) and errors[0]:
                refused.append(errors[0])
        return refused

    def _without(self, effect: Effect, rows: list[int]) -> "Assessments":
        """The assessments of the patients in these rows, were it not for their findings of one effect."""
        kept = set(Effect) - {effect}
        by_checks = {
            checks: _rows_of(checked._replace(findings=checked.findings.only(kept)), rows)
            for checks, checked in zip(self._checks, self._checked, strict=True)
        }
        return Assessments(self._models, by_checks.__getitem__)


def every_check(models: Sequence[Model]) -> list[InputChecks]:
    """What an assessment reads a patient for: each model's checks, and last those of the summary."""
    return [*(model.checks for model in models), checks_on_the_patient(tuple(models))]


def known_names(models: Sequence[Model]) -> dict[str, object]:
    """Every input that a caller may give for an assessment by these models."""
    return {name: rule for checks in every_check(models) for name, rule in checks.names.items()}


def inputs_for(checks: InputChecks, inputs: Mapping[str, Any], known: Mapping[str, object]) -> dict[str, Any]:
    """The inputs that these checks know. A name that nothing knows stays, so that it is refused."""
    return {name: value for name, value in inputs.items() if name in checks.names or name not in known}


def _rows_of(checked: Checked, rows: list[int]) -> Checked:
    findings = checked.findings.by_row()
    return Checked(
        checked.encoded[rows],
        RowFindings.from_lists(findings[row] for row in rows),
        [checked.citations[row] for row in rows] if checked.citations else (),
        [checked.histories[row] for row in rows] if checked.histories else (),
    )


def _in_brief(answers: Answers) -> Iterator[Answer]:
    risks: Iterator[Any] = iter(())
    if answers.predictions and answers.interpretation:
        bands = [LEVELS[level] for level in answers.interpretation.levels.tolist()]
        warnings = answers.interpretation.warnings.by_row()
        risks = zip(answers.predictions.outputs.value.tolist(), bands, warnings, strict=True)
    for verdict in answers.verdict_by_row():
        if verdict.status == "scored" and answers.model.is_risk:
            yield Answer(answers.model, verdict, *next(risks))
        else:
            yield Answer(answers.model, verdict)
