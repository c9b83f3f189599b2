"""Decides whether an assessment is worth interrupting a clinician who has only opened a chart."""

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.assessment.summary import LEADING_HORIZON_YEARS
from dementia_risk.assessment.verdict import having
from dementia_risk.clinical.bands import BAND_RANK, Band
from dementia_risk.clinical.findings import Effect


def calls_for_card(assessment: Assessment, lowest_band: Band, *, any_horizon: bool = False) -> bool:
    """Advice does, unless it is borderline, and so does a five-year risk from `lowest_band` up.

    The risk must also be above the model's average for the patient's age and sex, where it has one.
    `any_horizon` is for a site that has chosen the models itself.
    """
    if _is_referred(assessment):
        return False
    is_advised = assessment.summary["state"] == "needs_assessment"
    if is_advised and having(assessment.findings, Effect.SIGN, Effect.DEMENTIA_MEDICINE):
        return True
    # A borderline score must not silence a card that the risk alone would have called for.
    lead = assessment.lead or assessment.lead_set_aside
    if lead is None or not (any_horizon or lead["horizon_years"] == LEADING_HORIZON_YEARS):
        return False
    # Most people over 80 pass 5% by age alone, which is no news to their clinician.
    is_above_average = lead["probability"] > lead.get("average", 0)
    return is_above_average and BAND_RANK[lead["band"]] >= BAND_RANK[lowest_band]


def silence_would_mislead(assessment: Assessment) -> bool:
    """Whether the missing part of the chart might have called for a card, where none is due on the rest."""
    summary = assessment.summary
    is_settled = summary["state"] == "known_dementia" or summary["reason"] == "deceased"
    return bool(having(assessment.findings, Effect.INCOMPLETE)) and not (
        is_settled or _is_referred(assessment)
    )


def _is_referred(assessment: Assessment) -> bool:
    """Cards stop for a year after a referral, unless there is a newer sign."""
    codes = {found.code for found in assessment.findings}
    return "memory_referral" in codes and "sign_since_referral" not in codes
