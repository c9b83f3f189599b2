"""Words a patient's summary as a CDS Hooks card."""

import hashlib
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.assessment.results import figure_of
from dementia_risk.assessment.summary import Summary
from dementia_risk.clinical.bands import in_100
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.model.model import Model
from dementia_risk.model.result import Contribution, Result
from dementia_risk.outputs.canonical import canonical
from dementia_risk.outputs.referral import ReferralCodes, referral_suggestion

LONGEST_SUMMARY = 139
MAIN_CONTRIBUTORS = 3
OVERRIDE_SYSTEM = "urn:dementia-risk:override-reason"
OVERRIDE_REASONS = {
    "already-assessed": "Already assessed or referred",
    "chart-wrong": "The chart is wrong or out of date",
    "declined": "The patient declines",
    "not-now": "Not appropriate now",
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def card_for(
    assessment: Assessment, models: Mapping[str, Model], launch_url: str | None, referral_codes: ReferralCodes
) -> dict[str, Any]:
    """The card for a summary of advice or of a risk. `launch_url` is the dashboard's SMART launch, if any."""
    summary, lead = assessment.summary, assessment.lead
    findings = [found["text"] for found in summary["findings"]]
    if lead:
        title = f"{str(summary['band']).capitalize()} dementia risk: {summary['headline']}"
        sections = [_risk_section(models[lead["model"]["id"]], lead)]
        if findings:
            sections.append(_list("Bear in mind", findings))
    else:
        title = summary["headline"]
        sections = [_list("Why", findings)]
    sections.append(_list("Options", [step["text"] for step in summary["next_steps"]]))
    card_id = uuid.uuid4()
    card: dict[str, Any] = {
        "uuid": str(card_id),
        "summary": title[:LONGEST_SUMMARY],
        "indicator": "info" if summary["band"] == "raised" else "warning",
        "detail": "\n\n".join([*sections, "Decision support, not a diagnosis."]),
        "source": {"label": "Dementia Risk", "topic": _topic(summary)},
        "overrideReasons": [
            {"code": code, "system": OVERRIDE_SYSTEM, "display": text}
            for code, text in OVERRIDE_REASONS.items()
        ],
    }
    if any(step["code"] == "consider_referral" for step in summary["next_steps"]):
        card["suggestions"] = [referral_suggestion(assessment, card_id, referral_codes)]
        card["selectionBehavior"] = "any"  # the only value that Epic takes
    if launch_url:
        card["links"] = [{"label": "Open Dementia Risk", "url": launch_url, "type": "smart"}]
    return card


def _topic(summary: Summary) -> dict[str, str]:
    """Epic remembers an override by this code, so it changes with the band or a new kind of finding."""
    codes = sorted({found["code"] for found in summary["findings"]})
    digest = hashlib.sha256(" ".join(codes).encode()).hexdigest()[:8]
    return {"system": canonical("CodeSystem/card-topic"), "code": f"{summary['band'] or 'advice'}{digest}"}


def _risk_section(model: Model, risk: Result) -> str:
    rules = model.checks.by_name
    dates = {source["input"]: source["date"] for source in risk["sources"]}
    contributors = [
        f"{_named(part, rules, dates)} "
        f"{'adds' if part['probability'] > 0 else 'takes off'} {abs(part['probability']) * 100:.1f} in 100"
        for part in risk["contributions"][:MAIN_CONTRIBUTORS]
        if abs(part["probability"]) >= 0.0005
    ]
    lines = [f"{risk['outcome']}: {risk['figure']} ({risk['band']})."]
    if "average" in risk:
        lines.append(f"The average for this age and sex is {figure_of(model, risk['average'])}.")
    for point in risk.get("curve", ()):
        # Death is exactly 0 only in a model whose cohort recorded none.
        if point["years"] == risk["horizon_years"] and point["death"]:
            lines.append(f"In the same time, {in_100(point['death'])} die without dementia.")
    if contributors:
        lines.append(f"Main contributors, which are not causes: {'; '.join(contributors)}.")
    lines.append(f"Evidence: {_evidence(risk)}{risk['validation']}")
    if assumed := [rules[name].label for name in risk["assumed_absent"]]:
        lines.append(f"Not in the chart, so taken as no: {', '.join(assumed)}.")
    return _list(f"{model.manifest.title}, version {model.manifest.version}", lines)


def _named(part: Contribution, rules: Mapping[str, Input], dates: Mapping[str, str | None]) -> str:
    if (name := part["input"]) in rules:
        return _described(rules[name], part["value"], dates.get(name))
    return part["label"] + (f" (last on {part['dates'][-1]})" if "dates" in part else "")


def _described(rule: Input, value: Value | None, date: object) -> str:
    if isinstance(value, bool):
        text = "yes" if value else "no"
    elif isinstance(value, int | float):
        text = f"{value:.4g} {rule.unit or ''}".strip()
    else:
        text = value or "unknown"
    # The date behind an age is the date of birth, which the card has no need to repeat.
    return f"{rule.label} ({text}{f', {date}' if date and rule.name != 'age' else ''})"


def _evidence(risk: Result) -> str:
    seen = risk["calibration"]
    if seen is None:
        return ""
    low, high = seen["low"], seen["high"]
    interval = "" if low is None or high is None else f" (95% interval {low * 100:.0f} to {high * 100:.0f})"
    return f"Of people given this risk, {in_100(seen['observed'])} had the outcome{interval}. "


def _list(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"**{_text(heading)}**", "", *(f"- {_text(line)}" for line in lines)])


def _text(words: str) -> str:
    """One line that Markdown shows as it is: no link, image, markup or HTML from a chart or a manifest."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(words.split()))
