"""Models' answers as the rows of a scored file, with the numbers that a full result would give."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.interpretation import LEVELS
from dementia_risk.assessment.verdict import joined_messages
from dementia_risk.model.model import Model
from dementia_risk.model.result import Contribution
from dementia_risk.model.row_findings import RowFindings

MAIN_CODES = 10

_RISK_FIGURES = ("probability", "band", "observed", "observed_low", "observed_high")
_ESTIMATE_FIGURES = ("estimate", "interval_low", "interval_high")
_LAST_TEXTS = ("advice", "reason", "model_version", "missing", "warnings")


def scored_schema(models: Sequence[Model]) -> dict[str, type[pl.DataType]]:
    """The columns that follow the id in a table scored by these models."""
    names = ["model", "status"]
    if any(model.is_risk for model in models):
        names += _RISK_FIGURES
    if any(model.graph.gives("average") for model in models):
        names.append("average")
    if not all(model.is_risk for model in models):
        names += _ESTIMATE_FIGURES
    names += [f"contribution_{name}" for model in models for name in model.contribution_names]
    names += [f"modality_{name}" for model in models for name in model.modalities]
    years = sorted({year for model in models for year in model.manifest.curve_years})
    names += _curve_columns("probability", years) + _curve_columns("death", years)
    if any(model.checks.coded_domains for model in models):
        names.append("main_codes")
    names += _LAST_TEXTS
    texts = {"model", "status", "band", "main_codes", *_LAST_TEXTS}
    return {name: pl.String if name in texts else pl.Float64 for name in names}


def scored_table(answers: Answers) -> pl.DataFrame:
    """One row for each patient, with the columns of `scored_schema`, and from charts `assumed_absent`."""
    manifest, verdicts, index = answers.model.manifest, answers.verdicts, answers.by_patient
    columns = _figures(answers) | {
        "model": _texts([manifest.id], np.zeros_like(index)),
        "model_version": _texts([manifest.version], np.zeros_like(index)),
        "status": _texts([verdict.status for verdict in verdicts], index),
        "advice": _texts([" ".join(verdict.advice) for verdict in verdicts], index),
        "reason": _texts([joined_messages(verdict.errors) for verdict in verdicts], index),
        "missing": _texts([", ".join(v.missing) if v.status == "scored" else "" for v in verdicts], index),
        "warnings": _warnings(answers),
    }
    table = pl.DataFrame(
        {
            name: columns[name] if name in columns else pl.Series(dtype=dtype).clear(len(index))
            for name, dtype in scored_schema([answers.model]).items()
        }
    )
    if citations := answers.checked.citations:
        absent = [", ".join(citation["assumed_absent"]) or None for citation in citations]
        table = table.with_columns(pl.Series("assumed_absent", absent, pl.String))
    return table


def interleave(models: Sequence[Model], ids: pl.Series, tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each model's scored table as one, with the id first and a patient's rows together."""
    if len(tables) == 1:
        return tables[0].clone().insert_column(0, ids)
    stacked = pl.concat([pl.DataFrame(schema=scored_schema(models)), *tables], how="diagonal", rechunk=True)
    patient, model = np.divmod(np.arange(stacked.height), len(models))
    return stacked[model * len(ids) + patient].insert_column(0, ids.gather(patient))


def _figures(answers: Answers) -> dict[str, pl.Series]:
    """The columns that only scored rows fill."""
    if answers.predictions is None:
        return {}
    model = answers.model
    outputs, other_contributions = answers.predictions
    columns: dict[str, Any]
    if meaning := answers.interpretation:
        figures = [outputs.value, _texts(LEVELS, meaning.levels), *meaning.evidence]
        columns = dict(zip(_RISK_FIGURES, figures, strict=True))
    else:
        assert outputs.interval is not None
        columns = dict(zip(_ESTIMATE_FIGURES, [outputs.value, *outputs.interval.T], strict=True))
    for name, part in zip(model.contribution_names, outputs.contributions.T.copy(), strict=True):
        columns[f"contribution_{name}"] = part
    for name, own in model.modalities.items():
        columns[f"modality_{name}"] = outputs.contributions[:, own].sum(axis=1)
    columns["average"] = outputs.average
    for name, curves in (("probability", outputs.curve), ("death", outputs.death)):
        if curves is not None:
            columns.update(
                zip(_curve_columns(name, model.manifest.curve_years), curves.T.copy(), strict=True)
            )
    if other_contributions:
        columns["main_codes"] = pl.Series(map(_main_codes, other_contributions), dtype=pl.String)
    table = pl.DataFrame({name: column for name, column in columns.items() if column is not None})
    if not answers.is_scored.all():
        # Each scored patient's row of the figures. A refused patient has none, and so gathers nulls.
        rows = pl.Series(answers.is_scored.cumsum() - answers.is_scored)
        table = table.select(pl.all().gather(rows.set(pl.Series(~answers.is_scored), None)))
    return table.to_dict()


def _curve_columns(name: str, years: Iterable[float]) -> list[str]:
    return [f"{name}_{year:g}y" for year in years]


def _warnings(answers: Answers) -> pl.Series:
    warnings = RowFindings([tuple(verdict.warnings) for verdict in answers.verdicts], answers.by_patient)
    if answers.interpretation:
        of_risks = answers.interpretation.warnings
        # Refused rows have no risk, and point past the others to no warnings.
        index = np.full(len(answers.by_patient), len(of_risks.distinct))
        index[answers.is_scored] = of_risks.by_patient
        warnings = RowFindings([*of_risks.distinct, ()], index).joined(warnings)
    return _texts(list(map(joined_messages, warnings.distinct)), warnings.by_patient)


def _texts(distinct: Sequence[str | None], index: NDArray[np.intp]) -> pl.Series:
    """A column in which rows share their wording. An empty text is null."""
    return pl.Series([text or None for text in distinct], dtype=pl.String).gather(index)


def _main_codes(parts: Sequence[Contribution]) -> str | None:
    codes = sorted((part for part in parts if "dates" in part), key=lambda part: -abs(part["score"]))
    described = []
    for code in codes[:MAIN_CODES]:
        first, last = code["dates"][0], code["dates"][-1]
        dates = first if first == last else f"{first} to {last}"
        described.append(f"{code['label']} ({code['input']}, {dates}): {code['probability']:+.4f}")
    return "; ".join(described) or None
