"""Writes results as FHIR R4: a RiskAssessment for a score, and an OperationOutcome for a refusal."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any
from uuid import UUID, uuid4, uuid5

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.assessment.results import figure_of
from dementia_risk.assessment.summary import Summary
from dementia_risk.clinical.bands import as_percent
from dementia_risk.clinical.inputs import Value
from dementia_risk.model.model import Model
from dementia_risk.model.result import Contribution, Result, Start
from dementia_risk.outputs.canonical import canonical

Json = dict[str, Any]

# Changing either would change every identifier, and stored RiskAssessments would be stored again.
_IDENTIFIER_NAMESPACE = UUID("6f1c0d5e-8a43-4b7f-9c2e-51d7a3e0b964")
_IDENTIFIER_DECIMALS = 6
# What the readers call a Patient that has no id.
_UNNAMED = re.compile(r"Patient/(unnamed-\d+|\(no id\))")
_RISK_SYSTEM = "http://terminology.hl7.org/CodeSystem/risk-probability"
_RISK_CODES = {"low": "low", "raised": "moderate", "high": "high"}
_ISSUE_CODES = {"invalid": "value", "ineligible": "business-rule", "insufficient_data": "required"}
_VALUE_KEYS = {bool: "valueBoolean", str: "valueString", dict: "valueReference"}
_FHIR_REFERENCE = re.compile(r"[A-Z][A-Za-z]+/\S+|(urn|https?):\S+")


def result_bundle(models: Iterable[Model], assessment: Assessment) -> Json:
    """One entry per model, in order. Each carries the patient's summary, since each may be stored alone."""
    resources = [
        _with_summary(as_resource(model, result, assessment.patient), assessment.summary)
        for model, result in zip(models, assessment.results, strict=True)
    ]
    entries = [{"fullUrl": f"urn:uuid:{uuid4()}", "resource": resource} for resource in resources]
    return _without_empty({"resourceType": "Bundle", "type": "collection", "entry": entries})


def summary_resource(models: Iterable[Model], assessment: Assessment) -> Json:
    """One RiskAssessment for the patient: the leading model's, or one with no prediction."""
    summary = assessment.summary
    for model, result in zip(models, assessment.results, strict=True):
        if model.manifest.id == summary["lead"]:
            return _with_summary(risk_assessment(model, result, assessment.patient), summary)
    versions = sorted((result["model"]["id"], result["model"]["version"]) for result in assessment.results)
    findings = sorted(found["text"] for found in summary["findings"])
    answer = [versions, summary["state"], summary["reason"], findings]
    resource = _begun(assessment.patient, _day_of(assessment.results[0]), answer)
    return _with_summary(resource, summary)


def _with_summary(resource: Json, summary: Summary) -> Json:
    """Adds the summary as an extension for programs, and to a RiskAssessment in words for people."""
    members: Any = {key: summary.get(key) for key in ("state", "reason", "lead", "band", "headline")}
    resource["extension"] = [*resource.get("extension", ()), _extension("summary", members)]
    if resource["resourceType"] == "RiskAssessment":
        texts = [f"Summary for this patient: {summary['headline']}."]
        texts += [found["text"] for found in summary["findings"]]
        texts += [note["text"] for note in resource.get("note", ())]
        resource["note"] = [{"text": text} for text in dict.fromkeys(texts)]
        resource["mitigation"] = " ".join(step["text"] for step in summary["next_steps"])
    return resource


def _begun(patient: str | None, day: date, answer: list[Any]) -> Json:
    resource: Json = {
        "resourceType": "RiskAssessment",
        "status": "final",
        "subject": _reference(patient or "The patient whose inputs were given"),
        "occurrenceDateTime": day.isoformat(),
    }
    # Two unnamed patients with the same answer must not pass for one.
    if patient and not _UNNAMED.fullmatch(patient):
        name = uuid5(_IDENTIFIER_NAMESPACE, json.dumps([patient, day.isoformat(), answer]))
        resource["identifier"] = [{"system": "urn:ietf:rfc:3986", "value": name.urn}]
    return resource


def _answer_of(result: Result) -> list[Any]:
    """What makes a model's answer the same answer. Other models, and so the summary, have no part in it."""
    number = result["probability"] if "probability" in result else result["estimate"]
    return [
        result["model"]["id"],
        result["model"]["version"],
        round(number, _IDENTIFIER_DECIMALS),  # the last digits may differ between machines
        result.get("band"),
        sorted(result["advice"]),
        sorted(result["warnings"]),
    ]


def _day_of(result: Result) -> date:
    return date.fromisoformat(result["as_of"]) if "as_of" in result else date.today()


def as_resource(model: Model, result: Result, patient: str | None) -> Json:
    """A RiskAssessment for a score, and an OperationOutcome for a refusal."""
    if result["status"] == "scored":
        return risk_assessment(model, result, patient)
    return outcome_of(result, patient)


def risk_assessment(model: Model, result: Result, patient: str | None) -> Json:
    """Every probability in it is a percentage, as FHIR defines `probabilityDecimal`."""
    day = _day_of(result)
    method = {"system": canonical("CodeSystem/model"), "code": model.manifest.id}
    cited = dict.fromkeys(source["resource"] for source in result.get("sources", ()) if source["resource"])
    notes = [*result["advice"], *result["warnings"], result["validation"]]
    notes.append(result.get("explanation", ""))
    if absent := result.get("assumed_absent"):
        notes.append(f"Taken as absent because the chart has no record of them: {', '.join(absent)}.")
    prediction = _prediction(model, result, day)
    if model.looks_ahead and result["horizon_years"] is None:
        del prediction["whenPeriod"]  # nobody knows when the next visit will be
    return _without_empty(
        {
            **_begun(patient, day, _answer_of(result)),
            "extension": _explanation(result),
            "method": {
                "coding": [method | {"version": model.manifest.version}],
                "text": model.manifest.title,
            },
            "basis": [_reference(resource) for resource in cited],
            "prediction": [prediction],
            "note": [{"text": note} for note in notes if note],
        }
    )


def outcome_of(result: Result, patient: str | None = None) -> Json:
    """Advice comes first, so that a reader of only one issue does not miss it."""
    model, status = result["model"]["id"], result["status"]
    issues = [_warning(text) for text in result["advice"]]
    coding = {"system": canonical("CodeSystem/status"), "code": status}
    issues += [
        {
            "severity": "error",
            "code": _ISSUE_CODES[status],
            "details": {"coding": [coding], "text": error["message"]},
            "diagnostics": f"{model}: {error['input']}",
        }
        for error in result["errors"]
    ]
    issues += map(_warning, result.get("warnings", ()))
    about = _extension("about", {"model": model, "subject": _reference(patient) if patient else None})
    return {"resourceType": "OperationOutcome", "extension": [about], "issue": issues}


def _warning(text: str) -> Json:
    return {"severity": "warning", "code": "informational", "details": {"text": text}}


def _prediction(model: Model, result: Result, day: date) -> Json:
    unit = model.manifest.outcome.unit
    prediction: Json = {"outcome": {"text": result["outcome"]}}
    if "probability" in result:
        prediction["probabilityDecimal"] = as_percent(result["probability"])
        rationale = f"probabilityDecimal is a percentage: {figure_of(model, result['probability'])}."
        if band := result["band"]:
            coding = {"system": _RISK_SYSTEM, "code": _RISK_CODES[band]}
            prediction["qualitativeRisk"] = {"coding": [coding], "text": band}
        if evidence := result["calibration"]:
            observed, low, high = evidence["observed"], evidence["low"], evidence["high"]
            interval = "" if low is None or high is None else f" (95% interval {low:.1%} to {high:.1%})"
            rationale += f" Among people given this risk, {observed:.1%} had the outcome{interval}."
            rates = {"observedPercent": observed, "lowPercent": low, "highPercent": high}
            percents = {name: as_percent(rate) for name, rate in rates.items() if rate is not None}
            prediction["extension"] = [_extension("calibration", percents)]
        if over_time := _over_time(result):
            prediction["extension"] = prediction.get("extension", []) + over_time
    else:
        estimate, low, high = result["estimate"], result["interval"]["low"], result["interval"]["high"]
        rationale = f"Estimate {estimate:.3g}{f' {unit}' if unit else ''} ({low:.3g} to {high:.3g})."
        prediction["extension"] = [
            _extension("estimate", {"value": estimate, "low": low, "high": high, "unit": unit})
        ]
    end = _years_after(day, result["horizon_years"] or 0)
    prediction["whenPeriod"] = {"start": day.isoformat(), "end": end.isoformat()}
    return prediction | {"rationale": rationale}


def _over_time(result: Result) -> list[Json]:
    extensions = []
    if "average" in result:
        extensions.append(_extension("average", {"percent": as_percent(result["average"])}))
    for point in result.get("curve", ()):
        percents = {"percent": as_percent(point["probability"]), "deathPercent": as_percent(point["death"])}
        extensions.append(_extension("curve", {"years": point["years"], **percents}))
    return extensions


def _explanation(result: Result) -> list[Json]:
    url = canonical("StructureDefinition/contribution")
    return [
        {"url": canonical("StructureDefinition/baseline"), "extension": _amounts(result["baseline"])},
        *({"url": url, "extension": _subject_of(part) + _amounts(part)} for part in result["contributions"]),
    ]


def _subject_of(part: Contribution) -> list[Json]:
    """Which input or code a contribution is of."""
    members = [{"url": "input", "valueString": part["input"]}]
    if label := part.get("label"):
        members.append(_member("label", label))
    if part["value"] is not None and part["value"] != "":
        members.append(_member("value", part["value"]))
    if dates := part.get("dates"):
        members.append(_member("dates", " ".join(dates)))
    return members


def _amounts(part: Contribution | Start) -> list[Json]:
    score = {"url": "score", "valueDecimal": part["score"]}
    if "probability" in part:
        return [score, {"url": "percent", "valueDecimal": as_percent(part["probability"])}]
    return [score, {"url": "estimate", "valueDecimal": part["estimate"]}]


def _extension(name: str, members: Mapping[str, Value | Json | None]) -> Json:
    given = [_member(key, value) for key, value in members.items() if value is not None and value != ""]
    return {"url": canonical(f"StructureDefinition/{name}"), "extension": given}


def _member(key: str, value: Value | Json) -> Json:
    return {"url": key, _VALUE_KEYS.get(type(value), "valueDecimal"): value}


def _years_after(day: date, years: float) -> date:
    """Whole years keep the day of the month; 29 February moves on to 1 March."""
    try:
        return date(day.year + int(years), day.month, 1) + timedelta(day.day - 1 + round(years % 1 * 365.25))
    except (ValueError, OverflowError):
        return date.max


def _reference(target: str) -> Json:
    """A row of an OMOP table has no FHIR address."""
    return {"reference" if _FHIR_REFERENCE.fullmatch(target) else "display": target}


def _without_empty(resource: Json) -> Json:
    return {key: value for key, value in resource.items() if value != []}
