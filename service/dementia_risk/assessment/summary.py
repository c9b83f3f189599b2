"""One answer for each patient: the state, the risk that leads, the findings behind it and what to do next."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypedDict

from dementia_risk.assessment.options import options_for
from dementia_risk.assessment.results import figure_of
from dementia_risk.assessment.verdict import Verdict, having
from dementia_risk.clinical.bands import BAND_RANK, Band
from dementia_risk.clinical.findings import (
    ADVICE,
    DOUBTS,
    DURING_ILLNESS,
    RULES_OUT,
    SIGNS,
    Effect,
    Finding,
    ShownFinding,
    finding,
)
from dementia_risk.clinical.next_steps import NextStep
from dementia_risk.model.model import Model

LEADING_HORIZON_YEARS = 5

State = Literal["known_dementia", "needs_assessment", "risk", "not_assessed"]
# Why a patient was not assessed, and the headline that says so.
Reason = Literal["deceased", "figures_mislead", "chart_incomplete", "invalid", "inputs_missing", "no_model"]
_REASONS: dict[Reason, str] = {
    "deceased": "the patient has died",
    "figures_mislead": "general figures would mislead",
    "chart_incomplete": "the chart is incomplete",
    "invalid": "the record has an error",
    "inputs_missing": "more is needed for an estimate",
    "no_model": "no model covers this patient",
}
# These matter beside a risk or the lack of one, and would only distract from graver news.
_OPEN_QUESTIONS = ("dementia_unanswered", "memory_unanswered", "cognition_untested")


class Summary(TypedDict):
    """`lead` and `band` are null unless the state is `risk`, and `reason` unless it is `not_assessed`."""

    state: State
    reason: Reason | None
    lead: str | None
    band: Band | None
    headline: str
    findings: list[ShownFinding]
    next_steps: list[NextStep]


class Answer(NamedTuple):
    """What one model said of one patient. `risk` is None where it gave none."""

    model: Model
    verdict: Verdict
    risk: float | None = None
    band: Band | None = None
    risk_warnings: Sequence[Finding] = ()

    @property
    def figure(self) -> str:
        assert self.risk is not None
        return figure_of(self.model, self.risk)


class _Outcome(NamedTuple):
    state: State
    headline: str
    findings: list[Finding]
    reason: Reason | None = None
    lead: Answer | None = None
    # The inputs that would give the patient a risk of their own, where only the average leads.
    would_sharpen: Sequence[Finding] = ()


def summarise(findings: Sequence[Finding], answers: Sequence[Answer]) -> Summary:
    """The summary of one patient, from the standing findings about them and each model's answer."""
    outcome = _graver_than_a_risk(findings) or _risk_or_why_not(findings, answers)
    lead = outcome.lead
    band = lead.band if lead else None
    shown = list({(found.code, found.text): found for found in outcome.findings}.values())
    labels = _labels_of(tuple(answer.model for answer in answers))
    return {
        "state": outcome.state,
        "reason": outcome.reason,
        "lead": lead.model.manifest.id if lead else None,
        "band": band,
        "headline": outcome.headline,
        "findings": [found.shown() for found in shown],
        "next_steps": options_for(
            band, [*shown, *outcome.would_sharpen, *having(findings, Effect.TREATABLE)], labels
        ),
    }


@lru_cache(maxsize=8)
def _labels_of(models: tuple[Model, ...]) -> dict[str, str]:
    return {rule.name: rule.label for model in models for rule in model.predictors}


def may_lead(model: Model) -> bool:
    """Screens, continuous outcomes and scores that are not meant for clinical use never lead."""
    return model.is_risk and model.looks_ahead and model.manifest.clinical_use


def _graver_than_a_risk(findings: Sequence[Finding]) -> _Outcome | None:
    """The states in which no risk leads, whatever the models said, in order of precedence."""
    repeats = [found for found in findings if found.code == "repeated_id"]
    if deaths := having(findings, Effect.DECEASED):
        return _not_assessed("deceased", deaths + repeats)
    if diagnoses := having(findings, Effect.DEMENTIA):
        return _Outcome("known_dementia", "Known dementia", diagnoses + repeats)
    circumstances = having(findings, Effect.MISLEADS)
    notes = having(findings, Effect.INCOMPLETE, Effect.INVALID, Effect.WARNING, Effect.NOTE)
    context = circumstances + _to_check(findings)
    context += [found for found in notes if found.code not in _OPEN_QUESTIONS]
    if advice := having(findings, *ADVICE):
        if any(found.code not in DOUBTS | DURING_ILLNESS for found in having(advice, *SIGNS)):
            headline = "Signs of cognitive impairment: consider diagnostic assessment"
        elif having(advice, Effect.DEMENTIA_MEDICINE):
            headline = "A dementia medicine with no diagnosis: check its indication"
        elif any(found.code in DURING_ILLNESS for found in advice):
            headline = "Cognition was impaired during an illness: retest once recovered"
        else:
            headline = "A record on cognition needs checking before any risk is given"
        return _Outcome("needs_assessment", headline, advice + context)
    if circumstances:
        return _not_assessed("figures_mislead", context)
    return None


def _risk_or_why_not(findings: Sequence[Finding], answers: Sequence[Answer]) -> _Outcome:
    candidates = [answer for answer in answers if may_lead(answer.model)]
    errors = having(findings, Effect.INVALID)
    errors += [found for answer in answers for found in having(answer.verdict.errors, Effect.INVALID)]
    notes = having(findings, Effect.NOTE, Effect.WARNING)
    lead = max((answer for answer in candidates if answer.risk is not None), key=_precedence, default=None)
    notes = _to_check(findings) + _higher_bands(lead, answers) + notes
    if lead:
        found = errors + _ruled_out(candidates) + _disagreement(lead, candidates) + notes
        found += [*lead.risk_warnings, *lead.verdict.warnings]
        if not lead.model.manifest.population_average:
            return _Outcome("risk", _headline(lead), found, lead=lead)
        found.insert(0, finding("population_average"))
        return _Outcome(
            "risk", _headline(lead), found, lead=lead, would_sharpen=_nearest_to_scoring(candidates)
        )
    if gaps := having(findings, Effect.INCOMPLETE):
        return _not_assessed("chart_incomplete", gaps + errors + notes)
    if errors:
        return _not_assessed("invalid", errors + notes)
    if needed := _nearest_to_scoring(candidates):
        return _not_assessed("inputs_missing", needed + _ruled_out(candidates) + notes)
    refusals = [_naming(answer, found) for answer in candidates for found in answer.verdict.errors]
    return _not_assessed("no_model", (refusals or [finding("no_model_may_lead")]) + notes)


def _not_assessed(reason: Reason, findings: list[Finding]) -> _Outcome:
    return _Outcome("not_assessed", f"Not assessed: {_REASONS[reason]}", findings, reason)


def _is_five_year(answer: Answer) -> bool:
    return answer.model.manifest.outcome.horizon_years == LEADING_HORIZON_YEARS


def _precedence(answer: Answer) -> tuple:
    """Five-year risk leads, the patient's own before the population's; then the highest band, then risk."""
    is_personal = not answer.model.manifest.population_average
    return _is_five_year(answer), is_personal, BAND_RANK[answer.band], answer.risk


def _nearest_to_scoring(candidates: Sequence[Answer]) -> list[Finding]:
    """What the model that lacks least still needs. A five-year one is preferred, since it would lead."""
    lacking = [answer for answer in candidates if answer.verdict.status == "insufficient_data"]
    nearest = max(lacking, key=lambda each: (_is_five_year(each), -len(each.verdict.errors)), default=None)
    return nearest.verdict.errors if nearest else []


def _headline(lead: Answer) -> str:
    outcome = lead.model.manifest.outcome
    if outcome.horizon_years is None:
        return f"{outcome.description}: {lead.figure}"
    return f"{lead.figure} within {outcome.horizon_years:g} year{'' if outcome.horizon_years == 1 else 's'}"


def _ruled_out(candidates: Sequence[Answer]) -> list[Finding]:
    """Values that cost the patient a model for their age, as a weight typed for the BMI would."""
    return [
        _naming(answer, found)
        for answer in candidates
        if all(found.input != "age" for found in answer.verdict.errors)
        for found in having(answer.verdict.errors, Effect.UNSUPPORTED)
    ]


def _to_check(findings: Sequence[Finding]) -> list[Finding]:
    """The values that may be slips. One that ruled a model out is told with that model's name instead."""
    return [found for found in having(findings, Effect.SUSPECT) if found.code not in RULES_OUT]


def _naming(answer: Answer, found: Finding) -> Finding:
    return found._replace(text=f"{answer.model.manifest.title}: {found.text}")


def _disagreement(lead: Answer, candidates: Sequence[Answer]) -> list[Finding]:
    """The other answers to the lead's question that fall in another band. They are never averaged."""
    return [
        finding("models_disagree", model=other.model.manifest.title, figure=other.figure, band=other.band)
        for other in candidates
        if other.model.manifest.question == lead.model.manifest.question
        and other.band not in (None, lead.band)
    ]


def _higher_bands(lead: Answer | None, answers: Sequence[Answer]) -> list[Finding]:
    """For each question, its highest answer, where that is raised or high and above the lead's band."""
    floor = max(BAND_RANK[None], BAND_RANK[lead.band] if lead else 0)
    higher = [answer for answer in answers if BAND_RANK[answer.band] > floor]
    higher.sort(key=lambda answer: (BAND_RANK[answer.band], answer.risk))
    found = []
    for answer in {answer.model.manifest.question: answer for answer in higher}.values():
        manifest = answer.model.manifest
        title = manifest.title if manifest.clinical_use else f"{manifest.title}, not meant for clinical use"
        figure, outcome = answer.figure, manifest.outcome.description
        found.append(finding("higher_band", outcome=outcome, band=answer.band, figure=figure, model=title))
    return found
