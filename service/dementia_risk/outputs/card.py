"""Decides whether a chart calls for a CDS Hooks card, and words it."""

import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.model.result import Contribution
from dementia_risk.model.scoring import Model
from dementia_risk.records.assessment import Assessment, ChartResult
from dementia_risk.web.settings import Settings

CARD_HORIZON_YEARS = 5
LONGEST_SUMMARY = 139
MAIN_CONTRIBUTORS = 3
OVERRIDE_SYSTEM = "urn:dementia-risk:override-reason"
OVERRIDE_REASONS = {
    "already-assessed": "Already assessed or referred",
    "chart-wrong": "The chart is wrong or out of date",
    "declined": "The patient declines",
    "not-now": "Not appropriate now",
}
_RANK: dict[str | None, int] = {"low": 0, None: 1, "raised": 2, "high": 3}
_ADVICE_OPTIONS = (
    "Ask the patient, and someone who knows them, about changes in memory and daily function.",
    "Look for reversible causes, such as delirium, depression, medicines, or hearing and sight loss.",
    "Discuss referral to a memory service.",
)
_RISK_OPTIONS = (
    "Ask about memory and daily function, and offer a cognitive test if there is a concern.",
    "If the patient wishes, review blood pressure, diabetes, smoking, alcohol, activity, mood and hearing.",
    "Take no action now, and review at a later visit.",
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def is_settled(assessment: Assessment) -> bool:
    """Whether no card is due, whatever else the chart may hold."""
    return assessment.deceased or assessment.known_dementia or assessment.memory_referral


def card_for(
    assessment: Assessment, models: Mapping[str, Model], settings: Settings, unchecked: Sequence[str]
) -> dict[str, Any] | None:
    """`unchecked` names the resource types that could not be searched to the end."""
    if is_settled(assessment):
        return None
    risks = _risks_to_show(assessment.results, settings)
    if assessment.advice:
        # No number: a low risk beside signs of impairment would read as comfort.
        summary, indicator = "Signs of cognitive impairment: consider diagnostic assessment", "warning"
        sections = [_list("Why", assessment.advice), _list("Options", _ADVICE_OPTIONS)]
    elif risks:
        top = risks[0]
        within = f" within {top['horizon_years']:g} years" if top["horizon_years"] else f": {top['outcome']}"
        subject = "dementia risk" if top["horizon_years"] else "chance"
        summary = f"{str(top['band']).capitalize()} {subject}: about {_in_100(top['probability'])}{within}"
        indicator = "warning" if top["band"] == "high" else "info"
        sections = [_risk_section(models[risk["model"]["id"]], risk) for risk in risks]
        if len({risk["band"] for risk in risks} - {None}) > 1:
            sections.insert(0, "The models disagree on the band. This card follows the higher.")
        sections.append(_list("Options", _RISK_OPTIONS))
    else:
        return None
    if unchecked:
        sections.append(f"Not searched in full: {', '.join(unchecked)}.")
    card: dict[str, Any] = {
        "uuid": str(uuid.uuid4()),
        "summary": summary[:LONGEST_SUMMARY],
        "indicator": indicator,
        "detail": "\n\n".join([*sections, "Decision support, not a diagnosis."]),
        "source": {"label": "Dementia Risk"},
        "overrideReasons": [
            {"code": code, "system": OVERRIDE_SYSTEM, "display": text}
            for code, text in OVERRIDE_REASONS.items()
        ],
    }
    if settings.smart_client_id:
        card["links"] = [{"label": "Open Dementia Risk", "url": settings.public("/launch"), "type": "smart"}]
    return card


def _risks_to_show(results: Sequence[ChartResult], settings: Settings) -> list[ChartResult]:
    """The highest band first, then the other models of its question; nothing if that band needs no card."""
    risks = [result for result in results if "probability" in result]
    if settings.card_models:
        risks = [risk for risk in risks if risk["model"]["id"] in settings.card_models]
    else:
        risks = [risk for risk in risks if risk["horizon_years"] == CARD_HORIZON_YEARS]
    risks.sort(key=lambda risk: (_RANK[risk["band"]], risk["probability"]), reverse=True)
    if not risks or _RANK[risks[0]["band"]] < _RANK[settings.card_band]:
        return []
    return [risk for risk in risks if risk["question"] == risks[0]["question"]]


def _risk_section(model: Model, risk: ChartResult) -> str:
    band = f" ({risk['band']})" if risk["band"] else ""
    rules = {rule.name: rule for rule in model.manifest.inputs}
    dates = {source["input"]: source["date"] for source in risk["sources"]}
    contributors = [
        f"{_named(part, rules, dates)} "
        f"{'adds' if part['probability'] > 0 else 'takes off'} {abs(part['probability']) * 100:.1f} in 100"
        for part in risk["contributions"][:MAIN_CONTRIBUTORS]
        if abs(part["probability"]) >= 0.0005
    ]
    lines = [f"{risk['outcome']}: about {_in_100(risk['probability'])}{band}."]
    if contributors:
        lines.append(f"Main contributors, which are not causes: {'; '.join(contributors)}.")
    lines.append(f"Evidence: {_evidence(risk)}{risk['validation']}")
    if assumed := [rules[name].label for name in risk["assumed_absent"]]:
        lines.append(f"Not in the chart, so taken as no: {', '.join(assumed)}.")
    if risk["warnings"]:
        lines.append(f"Limits: {' '.join(risk['warnings'])}")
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


def _evidence(risk: ChartResult) -> str:
    seen = risk["calibration"]
    if seen is None:
        return ""
    low, high = seen["low"], seen["high"]
    interval = "" if low is None or high is None else f" (95% interval {low * 100:.0f} to {high * 100:.0f})"
    return f"Of people given this risk, {_in_100(seen['observed'])} had the outcome{interval}. "


def _in_100(probability: float) -> str:
    return f"{probability * 100:.{0 if probability >= 0.0095 else 1}f} in 100"


def _list(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"**{_text(heading)}**", "", *(f"- {_text(line)}" for line in lines)])


def _text(words: str) -> str:
    """One line that Markdown shows as it is: no link, image, markup or HTML from a chart or a manifest."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(words.split()))
