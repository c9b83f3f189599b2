"""Turns a model's answers into one full result for each patient."""

from typing import Any

import numpy as np

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.interpretation import LEVELS
from dementia_risk.clinical.bands import in_100
from dementia_risk.model.decoding import decoded
from dementia_risk.model.model import Model
from dementia_risk.model.result import Contribution, Result, SentContribution

# By the name of a result's member, its value for each scored patient.
Columns = dict[str, list[Any]]


def results_of(answers: Answers, *, for_display: bool = False, for_sending: bool = False) -> list[Result]:
    """One result for each patient, in order. `for_display` adds each one's `findings` and `figure`.

    `for_sending` is for a caller that encodes the contributions without reading them: they may be structs.
    """
    model, manifest = answers.model, answers.model.manifest
    about_the_risks = iter(answers.interpretation.warnings.by_row() if answers.interpretation else ())
    shared = {
        "status": None,
        "model": None,
        "question": manifest.question,
        "outcome": manifest.outcome.description,
        "horizon_years": manifest.outcome.horizon_years,
        "validation": manifest.validation.summary,
    }
    results, scored, shown = [], [], []
    for verdict in answers.verdict_by_row():
        result: Any = shared.copy()
        result["status"] = verdict.status
        result["model"] = {"id": manifest.id, "version": manifest.version}
        result["advice"] = verdict.advice.copy()
        warnings = verdict.warnings
        if verdict.status == "scored":
            warnings = [*next(about_the_risks, ()), *warnings]
            result["missing"] = verdict.missing.copy()
            scored.append(result)
        else:
            result["errors"] = [{"input": found.input, "message": found.message} for found in verdict.errors]
        if warnings or verdict.status == "scored":
            result["warnings"] = [found.message for found in warnings]
        if for_display:
            shown.append([found.shown() for found in [*verdict.errors, *warnings]])
        results.append(result)
    if scored:
        for name, column in _numbers(answers, for_sending).items():
            for result, value in zip(scored, column, strict=True):
                result[name] = value
    for result, findings in zip(results, shown, strict=False):
        result["findings"] = findings
        if "probability" in result:
            result["figure"] = figure_of(model, result["probability"])
    for result, citation in zip(results, answers.checked.citations, strict=False):
        result.update(citation)
    return results


def figure_of(model: Model, risk: float) -> str:
    """A risk in words, such as "7 in 100", that agrees with the model's bands."""
    bands = model.manifest.bands
    return in_100(risk, bands.starts if bands else ())


def _numbers(answers: Answers, for_sending: bool) -> Columns:
    """The members that only a scored result has."""
    assert answers.predictions
    model, outputs = answers.model, answers.predictions.outputs
    scale = "probability" if model.is_risk else "estimate"
    values, baseline = outputs.value.tolist(), model.manifest.baseline
    columns = {
        scale: values,
        **(_risks_in_context(answers) if model.is_risk else _intervals(answers)),
        "score": outputs.score.tolist(),
        "baseline": [{scale: baseline.value, "score": baseline.score} for _ in values],
        "contributions": _contributions(answers, scale, for_sending),
    }
    if model.modalities:
        columns["modalities"] = _modalities(answers, scale)
    if model.explanation:
        columns["explanation"] = [model.explanation] * len(values)
    return columns


def _intervals(answers: Answers) -> Columns:
    assert answers.predictions and answers.predictions.outputs.interval is not None
    intervals = answers.predictions.outputs.interval.tolist()
    return {"interval": [{"low": low, "high": high} for low, high in intervals]}


def _risks_in_context(answers: Answers) -> Columns:
    assert answers.interpretation
    manifest = answers.model.manifest
    levels, evidence, age_groups, _ = answers.interpretation
    unknown = [None] * len(levels)
    columns: Columns = {
        "band": [LEVELS[level] for level in levels.tolist()],
        "population_risk": [manifest.population_risk] * len(levels),
        "calibration": unknown,
    }
    if manifest.calibration:
        seen = zip(*(unknown if rates is None else rates.tolist() for rates in evidence), strict=True)
        columns["calibration"] = [{"observed": rate, "low": low, "high": high} for rate, low, high in seen]
    if age_groups is not None:
        columns["age_group"] = [
            {"ages": rate.ages, "observed": rate.observed, "low": rate.low, "high": rate.high}
            for rate in (manifest.age_rates[group] for group in age_groups.tolist())
        ]
    return columns | _over_time(answers)


def _over_time(answers: Answers) -> Columns:
    """Each scored patient's `curve` and `average`, where the model gives them."""
    assert answers.predictions
    outputs, years = answers.predictions.outputs, answers.model.manifest.curve_years
    figures: Columns = {}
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


def _contributions(answers: Answers, scale: str, for_sending: bool) -> list[list[Any]]:
    """For each scored patient, the contributions, largest first."""
    assert answers.predictions
    model = answers.model
    outputs, others = answers.predictions
    patients, width = len(outputs.value), len(model.predictors)
    on_score, on_scale = outputs.score_contributions[:, :width], outputs.contributions[:, :width]
    values = decoded(model.predictors, answers.scored_inputs.take(model.predictor_columns, axis=1))
    order = (-abs(on_score)).argsort(axis=1, kind="stable")
    # Every patient's cells in one list, which is then cut into a piece for each.
    cells = (order + width * np.arange(patients)[:, None]).ravel()
    names = np.array([rule.name for rule in model.predictors], object).take(order.ravel()).tolist()
    in_order = [matrix.take(cells).tolist() for matrix in (values, on_score, on_scale)]
    parts: list[Any]
    if for_sending and model.is_risk and not others:
        parts = list(map(SentContribution, names, *in_order))
    else:
        parts = [
            {"input": name, "value": value, "score": score, scale: share}
            for name, value, score, share in zip(names, *in_order, strict=True)
        ]
    by_patient = [parts[row * width : (row + 1) * width] for row in range(patients)]
    for own, (*codes, remainder) in zip(by_patient, others, strict=False):
        # The remainder comes last, whatever its size.
        own[:] = [*sorted(own + codes, key=_size, reverse=True), remainder]
    return by_patient


def _modalities(answers: Answers, scale: str) -> list[list[Any]]:
    """For each scored patient, the sums of the contributions by modality."""
    assert answers.predictions
    outputs = answers.predictions.outputs
    rows = zip(outputs.score_contributions.tolist(), outputs.contributions.tolist(), strict=True)
    return [
        [
            {
                "modality": modality,
                "score": sum(on_score[column] for column in columns),
                scale: sum(on_scale[column] for column in columns),
            }
            for modality, columns in answers.model.modalities.items()
        ]
        for on_score, on_scale in rows
    ]


def _size(part: Contribution) -> float:
    return abs(part["score"])
