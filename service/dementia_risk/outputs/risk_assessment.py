"""Writes results as FHIR R4: a RiskAssessment for a score, and an OperationOutcome for a refusal."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any
from uuid import uuid4

from dementia_risk.clinical.inputs import Value
from dementia_risk.model.scoring import Model
from dementia_risk.records.assessment import Assessment, ChartResult

Json = dict[str, Any]

# Names, not addresses: nothing is served there.
CANONICAL = "https://dementia-risk.example/fhir"
_RISK_SYSTEM = "http://terminology.hl7.org/CodeSystem/risk-probability"
_RISK_CODES = {"low": "low", "raised": "moderate", "high": "high"}
_ISSUE_CODES = {"invalid": "value", "ineligible": "business-rule", "insufficient_data": "required"}
_VALUE_KEYS = {bool: "valueBoolean", str: "valueString", dict: "valueReference"}
_FHIR_REFERENCE = re.compile(r"[A-Z][A-Za-z]+/\S+|(urn|https?):\S+")


def result_bundle(models: Iterable[Model], assessment: Assessment) -> Json:
    """One entry per model, in order."""
    resources = [
        as_resource(model, result, assessment.patient)
        for model, result in zip(models, assessment.results, strict=True)
    ]
    entries = [{"fullUrl": f"urn:uuid:{uuid4()}", "resource": resource} for resource in resources]
    return _without_empty({"resourceType": "Bundle", "type": "collection", "entry": entries})


def as_resource(model: Model, result: ChartResult, patient: str | None) -> Json:
    if result["status"] == "scored":
        return risk_assessment(model, result, patient)
    return outcome_of(result, patient)


def risk_assessment(model: Model, result: ChartResult, patient: str | None) -> Json:
    """Every probability in it is a percentage, as FHIR defines `probabilityDecimal`."""
    day = date.fromisoformat(result["as_of"]) if "as_of" in result else date.today()
    method = {"system": f"{CANONICAL}/CodeSystem/model", "code": model.manifest.id}
    cited = dict.fromkeys(source["resource"] for source in result.get("sources", ()) if source["resource"])
    notes = [*result["advice"], *result["warnings"], result["validation"]]
    notes.append(result.get("explanation", ""))
    if absent := result.get("assumed_absent"):
        notes.append(f"Taken as absent because the chart has no record of them: {', '.join(absent)}.")
    prediction = _prediction(result, day, model.manifest.outcome.unit)
    if model.manifest.sequence and model.manifest.sequence.target == "next_visit":
        del prediction["whenPeriod"]  # nobody knows when that will be
    return _without_empty(
        {
            "resourceType": "RiskAssessment",
            "extension": _explanation(result),
            "status": "final",
            "method": {
                "coding": [method | {"version": model.manifest.version}],
                "text": model.manifest.title,
            },
            "subject": _reference(patient or "The patient whose inputs were given"),
            "occurrenceDateTime": day.isoformat(),
            "basis": [_reference(resource) for resource in cited],
            "prediction": [prediction],
            "note": [{"text": note} for note in notes if note],
        }
    )


def outcome_of(result: ChartResult, patient: str | None = None) -> Json:
    """Advice comes first, so that a reader of only one issue does not miss it."""
    model, status = result["model"]["id"], result["status"]
    issues = [_warning(text) for text in result["advice"]]
    coding = {"system": f"{CANONICAL}/CodeSystem/status", "code": status}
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


def _prediction(result: ChartResult, day: date, unit: str | None) -> Json:
    prediction: Json = {"outcome": {"text": result["outcome"]}}
    if "probability" in result:
        prediction["probabilityDecimal"] = percent = _percent(result["probability"])
        rationale = f"probabilityDecimal is a percentage: {percent:.3g} in 100."
        if band := result["band"]:
            coding = {"system": _RISK_SYSTEM, "code": _RISK_CODES[band]}
            prediction["qualitativeRisk"] = {"coding": [coding], "text": band}
        if evidence := result["calibration"]:
            observed, low, high = evidence["observed"], evidence["low"], evidence["high"]
            interval = "" if low is None or high is None else f" (95% interval {low:.1%} to {high:.1%})"
            rationale += f" Among people given this risk, {observed:.1%} had the outcome{interval}."
            percents = {f"{name}Percent": _percent(evidence[name]) for name in ("observed", "low", "high")}
            prediction["extension"] = [_extension("calibration", percents)]
    else:
        estimate, low, high = result["estimate"], result["interval"]["low"], result["interval"]["high"]
        rationale = f"Estimate {estimate:.3g}{f' {unit}' if unit else ''} ({low:.3g} to {high:.3g})."
        prediction["extension"] = [
            _extension("estimate", {"value": estimate, "low": low, "high": high, "unit": unit})
        ]
    end = _years_after(day, result["horizon_years"] or 0)
    prediction["whenPeriod"] = {"start": day.isoformat(), "end": end.isoformat()}
    return prediction | {"rationale": rationale}


def _explanation(result: ChartResult) -> list[Json]:
    parts: list[tuple[str, Any]] = [("baseline", result["baseline"])]
    parts += [("contribution", contribution) for contribution in result["contributions"]]
    extensions = []
    for name, part in parts:
        members = {key: part[key] for key in ("input", "label", "value") if key in part}
        if "dates" in part:
            members["dates"] = " ".join(part["dates"])
        members["score"] = part["score"]
        if "probability" in part:
            members["percent"] = _percent(part["probability"])
        else:
            members["estimate"] = part["estimate"]
        extensions.append(_extension(name, members))
    return extensions


def _extension(name: str, members: Mapping[str, Value | Json | None]) -> Json:
    return {
        "url": f"{CANONICAL}/StructureDefinition/{name}",
        "extension": [
            {"url": key, _VALUE_KEYS.get(type(value), "valueDecimal"): value}
            for key, value in members.items()
            if value is not None and value != ""
        ],
    }


def _percent(probability: float | None) -> float | None:
    return None if probability is None else round(100 * probability, 10)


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
