"""Puts a run's report together, and writes it beside the same figures as JSON."""

from pathlib import Path
from typing import Any

import msgspec
from threadpoolctl import threadpool_limits

from dementia_risk.model.manifest import REPORT_FILE
from dementia_training.report import methods, performance
from dementia_training.report.behaviour import Probe
from dementia_training.report.checklists import checklists
from dementia_training.report.evidence import Evidence
from dementia_training.report.page import Page, Section, Verdict
from dementia_training.report.run import Run
from dementia_training.report.verdict import verdict
from dementia_training.report.wording import interval, number, term

VALIDATION_FILE = "validation.json"
FORMAT = 1
# Always present in validation.json, with nulls where a run has no such figure.
FIXED_FIGURES = ("auc", "brier", "calibration_slope")
KEY_FIGURES = {
    "risk": ("auc", "calibration_slope", "observed_expected", "brier"),
    "continuous": ("pearson", "concordance", "mean_absolute_error", "interval_coverage"),
}


def write_report(run: Run, folder: Path) -> Verdict:
    """The same run gives the same bytes."""
    evidence = Evidence(run)
    # Threads would change how sums round, and on such small jobs they only wait for each other.
    with threadpool_limits(1):
        page = _page(evidence)
    write_files(folder, page, VALIDATION_FILE, _figures(evidence, page.verdict))
    return page.verdict


def write_files(folder: Path, page: Page, name: str, figures: dict[str, Any]) -> None:
    """Write the page as report.html, and the figures as JSON under `name`."""
    html = page.render()
    json = msgspec.json.encode(_rounded(msgspec.to_builtins({"format": FORMAT, **figures})))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / REPORT_FILE).write_bytes(html)
    (folder / name).write_bytes(msgspec.json.format(json) + b"\n")


def _page(evidence: Evidence) -> Page:
    run = evidence.run
    probe = Probe(run.behaviour, evidence.is_risk, run.seed) if run.behaviour else None
    sections = {
        "Model and people": methods.model_and_people(evidence),
        "Who was in the cohort": methods.cohort(evidence),
        "Performance": performance.overall(evidence),
        "Calibration": performance.calibration(evidence),
        "Discrimination": performance.discrimination(evidence),
        "Decisions": performance.decisions(evidence),
        "Subgroups": performance.subgroups(evidence),
        "Coefficients": methods.coefficients(evidence),
        "What the model relies on": probe.reliance() if probe else (),
        "Who is at high risk": probe.profiles(evidence.thresholds) if probe and evidence.is_risk else (),
        "Development": methods.development(evidence),
        "Further results": run.tables,
        "Limits": methods.limits(evidence),
        "Checklists": checklists(evidence),
    }
    key_figures = [
        (term(name).name, number(name, figure.value), interval(name, figure))
        for name in KEY_FIGURES[run.outcome.kind]
        if (figure := evidence.metrics.get(name))
    ]
    if evidence.people:
        events = f"{evidence.events:,} with the outcome" if evidence.events else ""
        key_figures.append(("People", f"{evidence.people:,}", events))
    version = f", version {run.manifest.version}" if run.manifest else ""
    return Page(
        kind="Validation report",
        title=run.title,
        subtitle=f"{'Column' if run.from_column else 'Model'} {run.id}{version}. Ranges are 95% intervals.",
        verdict=verdict(evidence),
        key_figures=key_figures,
        sections=[Section(title, list(blocks)) for title, blocks in sections.items()],
    )


def _figures(evidence: Evidence, conclusion: Verdict) -> dict[str, Any]:
    run, evaluation = evidence.run, evidence.run.evaluation
    return {
        "model": {"id": run.id, "version": run.manifest.version if run.manifest else None},
        "outcome": run.outcome,
        "design": run.design,
        "people": evidence.people,
        "rows": evaluation.rows if evaluation else None,
        "events": evidence.events,
        **{name: {"value": None, "low": None, "high": None} for name in FIXED_FIGURES},
        **evidence.metrics,
        "verdict": conclusion.as_json(),
        "refusals": list(run.refusals),
        "flow": [step._asdict() for step in run.flow],
        "follow_up": evidence.follow_up,
        "status_codes": evidence.status_codes,
        "characteristics": evidence.characteristics,
        "coefficients": list(run.development.coefficients) if run.development else [],
        "sample_size": evidence.sample_size._asdict() if evidence.sample_size else None,
        "baselines": {name: {"gain": each.gain, **each.figures} for name, each in evidence.baselines.items()},
        "calibration": evidence.calibration,
        "calibration_by_age": evidence.by_age,
        "calibration_by_period": evidence.by_period,
        "thresholds": evaluation.thresholds if evaluation else [],
        "bands": evaluation.bands if evaluation else [],
        "subgroups": evaluation.subgroups if evaluation else [],
    }


def _rounded(value: Any) -> Any:
    """Further digits would differ between processors."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value
