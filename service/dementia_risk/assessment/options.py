"""Chooses the next steps that a summary offers."""

from collections.abc import Mapping, Sequence

from dementia_risk.assessment.verdict import having
from dementia_risk.clinical.bands import Band
from dementia_risk.clinical.findings import (
    ADVICE,
    DOUBTS,
    DURING_ILLNESS,
    SIGNS,
    Effect,
    Finding,
    in_a_sentence,
)
from dementia_risk.clinical.next_steps import NextStep, next_step
from dementia_risk.clinical.vocabulary import vocabulary


def options_for(band: Band | None, findings: Sequence[Finding], labels: Mapping[str, str]) -> list[NextStep]:
    """The steps that follow from a summary's band and findings. `labels` names the models' own inputs."""
    codes = {found.code for found in findings}
    if having(findings, Effect.DECEASED):
        return [next_step("check_death_record")]
    if having(findings, Effect.DEMENTIA):
        return [next_step("review_care_plan")]
    if "palliative_care" in codes:
        steps = [next_step("follow_goals_of_care")]
        return steps + _after_advice(findings, codes) if having(findings, *ADVICE) else steps
    if having(findings, *ADVICE):
        return _after_advice(findings, codes)
    if having(findings, Effect.MISLEADS):
        return [next_step("compare_with_baseline"), *_treatable(findings)]

    steps = _to_complete_the_record(findings, labels)
    is_worrying = band in ("raised", "high") or "higher_band" in codes
    if is_worrying or "memory_unanswered" in codes:
        steps.append(next_step("ask_about_memory"))
    if is_worrying:
        steps.append(next_step("test_cognition" if "cognition_untested" in codes else "repeat_test"))
    else:
        steps.append(next_step("test_if_concerned"))
    steps += _treatable(findings)
    if band == "low" and not is_worrying:
        steps.append(next_step("review_later"))
    return steps


def _after_advice(findings: Sequence[Finding], codes: set[str]) -> list[NextStep]:
    steps = []
    if having(findings, Effect.DEMENTIA_MEDICINE):
        steps.append("check_indication")
    if codes & DOUBTS:
        steps.append("check_record")
    if codes & DURING_ILLNESS:
        steps.append("retest_once_recovered")
    steps.append("take_history")
    if having(findings, *SIGNS):
        steps += ["look_for_causes", "review_urgently_if_sudden"]
    if "memory_referral" in codes:
        steps.append("follow_up_referral")
    elif any(found.code not in DURING_ILLNESS for found in having(findings, *ADVICE)):
        steps.append("consider_referral")
    return list(map(next_step, steps))


def _to_complete_the_record(findings: Sequence[Finding], labels: Mapping[str, str]) -> list[NextStep]:
    def listed(about: Sequence[Finding]) -> str:
        names = dict.fromkeys(str(found.input) for found in about)
        shared = {name: vocabulary()[name].label for name in names if name in vocabulary()}
        return ", ".join(in_a_sentence(labels.get(name) or shared.get(name, name)) for name in names)

    steps = []
    if having(findings, Effect.INCOMPLETE):
        steps.append(next_step("complete_chart"))
    suspect = [
        found
        for found in having(findings, Effect.INVALID, Effect.UNSUPPORTED)
        if found.code in ("invalid_value", "unseen_value")
        or (found.code == "out_of_range" and found.input != "age")
    ]
    suspect += having(findings, Effect.SUSPECT)
    if suspect:
        steps.append(next_step("correct_value", inputs=listed(suspect)))
    if any(found.code == "invalid_record" for found in findings):
        steps.append(next_step("correct_record"))
    if lacking := having(findings, Effect.REQUIRED):
        steps.append(next_step("supply_missing", inputs=listed(lacking)))
    return steps


def _treatable(findings: Sequence[Finding]) -> list[NextStep]:
    """A value that may be a slip is checked before it is acted on."""
    in_doubt = {found.input for found in having(findings, Effect.SUSPECT)}
    treatable = [found for found in having(findings, Effect.TREATABLE) if found.input not in in_doubt]
    options = {found.code: found.text for found in treatable}
    return [{"code": code, "text": text} for code, text in options.items()]
