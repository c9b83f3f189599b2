"""A slip that rules one model out must not leave another to call the patient's risk low."""

from collections.abc import Sequence

from dementia_risk.assessment.summary import may_lead
from dementia_risk.clinical.findings import RULES_OUT, Effect, Finding
from dementia_risk.model.input_checks import Checked
from dementia_risk.model.model import Model
from dementia_risk.model.row_findings import RowFindings


def with_slips(models: Sequence[Model], checked: Sequence[Checked]) -> list[Checked]:
    """The readings. The last, the summary's, gains each value that ruled out a model that may lead."""
    findings = checked[-1].findings
    for model, own in zip(models, checked, strict=False):
        slips = [_slips(each) for each in own.findings.distinct]
        if may_lead(model) and any(slips):
            findings = findings.joined(RowFindings(slips, own.findings.by_patient))
    return [*checked[:-1], checked[-1]._replace(findings=findings)]


def _slips(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """A model for other ages was never this patient's to lose."""
    reasons = [found for found in findings if found.code in RULES_OUT]
    if any(found.input == "age" for found in reasons):
        return ()
    return tuple(found._replace(effect=Effect.SUSPECT) for found in reasons)
