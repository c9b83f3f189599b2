"""Turns a model's answers into one full result for each patient."""

from collections.abc import Iterator
from typing import Any

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.interpretation import LEVELS
from dementia_risk.clinical.bands import in_100
from dementia_risk.clinical.findings import Finding
from dementia_risk.model.model import Model
from dementia_risk.model.result import Contribution, Result


def results_of(answers: Answers, *, for_display: bool = False) -> list[Result]:
    """One result for each patient, in order. `for_display` adds each one's `findings` and `figure`."""
    model, manifest = answers.model, answers.model.manifest
    numbers = _numbers(answers)
    results = []
    for verdict in answers.verdict_by_row():
        result: Any = {
            "status": verdict.status,
            "model": {"id": manifest.id, "version": manifest.version},
            "question": manifest.question,
            "outcome": manifest.outcome.description,
            "horizon_years": manifest.outcome.horizon_years,
            "validation": manifest.validation.summary,
            "advice": list(verdict.advice),
        }
        warnings = verdict.warnings
        if verdict.status == "scored":
            figures, about_the_risk = next(numbers)
            warnings = [*about_the_risk, *warnings]
            result |= {"missing": list(verdict.missing), "warnings": [], **figures}
        else:
            result["errors"] = [{"input": found.input, "message": found.message} for found in verdict.errors]
        if warnings:
            result["warnings"] = [found.message for found in warnings]
        if for_display:
            result["findings"] = [found.shown() for found in [*verdict.errors, *warnings]]
            if "probability" in result:
                result["figure"] = figure_of(model, result["probability"])
        results.append(result)
    for result, citation in zip(results, answers.checked.citations, strict=False):
        result.update(citation)
    return results


def figure_of(model: Model, risk: float) -> str:
    """A risk in words, such as "7 in 100", that agrees with the model's bands."""
    bands = model.manifest.bands
    return in_100(risk, bands.starts if bands else ())


def _numbers(answers: Answers) -> Iterator[tuple[dict[str, Any], tuple[Finding, ...]]]:
    """For each scored patient, the numbers of the result and the warnings that they call for."""
    assert answers.predictions
    model, outputs = answers.model, answers.predictions.outputs
    scale = "probability" if model.is_risk else "estimate"
    baseline = model.manifest.baseline
    in_context = _risks_in_context(answers) if model.is_risk else _intervals(answers)
    rows = zip(outputs.value.tolist(), outputs.score.tolist(), in_context, strict=True)
    for (value, score, (context, warnings)), parts in zip(rows, _contributions(answers, scale), strict=True):
        numbers = {scale: value, **context, "score": score}
        numbers["baseline"] = {scale: baseline.value, "score": baseline.score}
        numbers |= parts
        if model.explanation:
            numbers["explanation"] = model.explanation
        yield numbers, warnings


def _intervals(answers: Answers) -> Iterator[tuple[dict[str, Any], tuple[Finding, ...]]]:
    assert answers.predictions and answers.predictions.outputs.interval is not None
    for low, high in answers.predictions.outputs.interval.tolist():
        yield {"interval": {"low": low, "high": high}}, ()


def _risks_in_context(answers: Answers) -> Iterator[tuple[dict[str, Any], tuple[Finding, ...]]]:
    assert answers.interpretation
    manifest = answers.model.manifest
    levels, evidence, age_groups, warnings = answers.interpretation
    observed, low, high = ([None] * len(levels) if rates is None else rates.tolist() for rates in evidence)
    over_time = _over_time(answers)
    for row, (level, found) in enumerate(zip(levels.tolist(), warnings.by_row(), strict=True)):
        context: dict[str, Any] = {"band": LEVELS[level], "population_risk": manifest.population_risk}
        seen = {"observed": observed[row], "low": low[row], "high": high[row]}
        context["calibration"] = seen if manifest.calibration else None
        if age_groups is not None:
            rate = manifest.age_rates[age_groups[row]]
            context["age_group"] = {key: getattr(rate, key) for key in ("ages", "observed", "low", "high")}
        for name, by_row in over_time.items():
            context[name] = by_row[row]
        yield context, found


def _over_time(answers: Answers) -> dict[str, list[Any]]:
    """Each scored patient's `curve` and `average`, where the model gives them."""
    assert answers.predictions
    outputs, years = answers.predictions.outputs, answers.model.manifest.curve_years
    figures: dict[str, list[Any]] = {}
    if outputs.curve is not None and outputs.death is not None:
        figures["curve"] = [
            [
                {"years": year, "probability": risk, "death": death}
                for year, risk, death in zip(years, risks, deaths, strict=True)
            ]
            for risks, deaths in zip(outputs.curve.tolist(), outputs.death.tolist(), strict=True)
        ]
    if outputs.average is not None:
        figures["average"] = outputs.average.tolist()
    return figures


def _contributions(answers: Answers, scale: str) -> Iterator[dict[str, Any]]:
    """For each scored patient, the contributions, largest first, and their sums by modality."""
    assert answers.predictions
    model = answers.model
    outputs, others = answers.predictions
    encoded = answers.scored_inputs.take(model.predictor_columns, axis=1)
    rows = zip(
        encoded.tolist(), outputs.score_contributions.tolist(), outputs.contributions.tolist(), strict=True
    )
    for row, (values, on_score, on_scale) in enumerate(rows):
        parts: list[Any] = [
            {"input": rule.name, "value": rule.decode(value), "score": score, scale: share}
            for rule, value, score, share in zip(model.predictors, values, on_score, on_scale, strict=False)
        ]
        if others:
            # The remainder comes last, whatever its size.
            *codes, remainder = others[row]
            parts = [*sorted(parts + codes, key=_size, reverse=True), remainder]
        else:
            parts.sort(key=_size, reverse=True)
        explained: dict[str, Any] = {"contributions": parts}
        if model.modalities:
            explained["modalities"] = [
                {
                    "modality": modality,
                    "score": sum(on_score[column] for column in columns),
                    scale: sum(on_scale[column] for column in columns),
                }
                for modality, columns in model.modalities.items()
            ]
        yield explained


def _size(part: Contribution) -> float:
    return abs(part["score"])
