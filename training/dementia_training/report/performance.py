"""The sections on how well the model predicts."""

from collections.abc import Callable, Iterator

import numpy as np

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import CalibrationCurve, Estimate
from dementia_training.evaluation import Predictions
from dementia_training.evaluation.curves import Curves, grouped_means
from dementia_training.report.charts import Axis, Chart, Mark, dots, round_numbers
from dementia_training.report.evidence import Evidence
from dementia_training.report.page import Block, Charts, Table
from dementia_training.report.strata import strata_table
from dementia_training.report.wording import TERMS, in_order, percent, term, with_interval

BAND_NAMES = ("Low", "Raised", "High")
SUBGROUP_FIGURES = {
    "risk": ("observed", "observed_expected", "auc", "sensitivity", "specificity"),
    "continuous": ("pearson", "mean_absolute_error", "mean_error", "interval_coverage"),
}


def overall(evidence: Evidence) -> Iterator[Block]:
    """The section with every figure, beside those of the baselines."""
    if not evidence.metrics:
        return
    columns = {"This model": evidence.metrics} | {
        name: each.figures for name, each in evidence.baselines.items()
    }
    rows = [
        [
            term(name).name,
            *(with_interval(name, figures.get(name)) for figures in columns.values()),
            term(name).meaning,
        ]
        for name in in_order(evidence.metrics)
    ]
    note = "These are the source's figures."
    if evidence.run.evaluation:
        note = (
            "Intervals come from resampling people. Survey, prevalence and censoring weights, where "
            "present, apply to every figure. Intervals leave out the variation from fitting a model anew."
        )
    yield Table("Figures, with 95% intervals", ["Figure", *columns, "How to read it"], rows, note)


def calibration(evidence: Evidence) -> Iterator[Block]:
    """The section that sets predictions against what was observed."""
    run, curve = evidence.run, evidence.calibration
    if run.predictions and not evidence.is_risk:
        if means := grouped_means(run.predictions, run.seed):
            x = Axis.spanning("Estimate", *np.quantile(run.predictions.predicted, [0.01, 0.99]))
            yield Charts([_agreement_chart(means), _histogram(run.predictions, x, [])])
    elif curve and run.predictions:
        chart = _calibration_chart(curve, evidence.thresholds)
        yield Charts([chart, _histogram(run.predictions, chart.x, evidence.thresholds)])
    elif curve:
        rows = [
            [
                ("From " if curve.stepped else "") + percent(risk),
                with_interval("observed", Estimate(curve.observed[at], *_band_at(curve, at))),
            ]
            for at, risk in enumerate(curve.predicted)
        ]
        yield Table("Published rates", ["Predicted risk", "Observed rate"], rows, curve.method)
    if run.evaluation and (bands := run.evaluation.bands):
        names = BAND_NAMES if len(bands) == len(BAND_NAMES) else range(1, len(bands) + 1)
        rows = []
        for name, band in zip(names, bands, strict=True):
            row = [str(name), f"{percent(band.from_risk)} to {percent(band.to_risk)}"]
            if band.mean_predicted is None:
                row.append(f"Fewer than {SMALLEST_GROUP} people with a known outcome")
            else:
                row += [percent(band.share), percent(band.mean_predicted)]
                row.append(with_interval("observed", band.observed))
            rows.append(row)
        yield Table(
            "By risk band", ["Band", "Risk", "Share of people", "Mean predicted", "Observed rate"], rows
        )
    if evidence.by_age:
        yield from strata_table("Calibration by age band", "Age", evidence.by_age)
    if evidence.by_period:
        yield from strata_table("Calibration by calendar period", "Year of entry", evidence.by_period)


def discrimination(evidence: Evidence) -> Iterator[Block]:
    """The section with the ROC and precision-recall curves."""
    if not evidence.curves:
        return
    rate = evidence.curves.prevalence
    roc = Chart(
        "ROC curve",
        Axis.spanning("Non-cases flagged (1 - specificity)", 0, 1, percent=True),
        Axis.spanning("Cases found (sensitivity)", 0, 1, percent=True),
        [Mark("guide", [0, 1], [0, 1], "Chance"), *_lines(evidence, Curves.roc)],
    )
    lines = _lines(evidence, Curves.precision_recall)
    highest = max(np.asarray(line.y).max() for line in lines)
    precision = Chart(
        "Precision and recall",
        Axis.spanning("Cases found (recall)", 0, 1, percent=True),
        Axis.spanning("Cases among the flagged (precision)", 0, highest, percent=True),
        [Mark("guide", [0, 1], rate, "Chance"), *lines],
    )
    yield Charts([roc, precision])


def decisions(evidence: Evidence) -> Iterator[Block]:
    """The section on net benefit and on each threshold."""
    evaluation, curves, manifest = evidence.run.evaluation, evidence.curves, evidence.run.manifest
    if curves:
        widest = min(0.99, max(2.5 * curves.prevalence, 1.5 * max(evidence.thresholds, default=0)))
        x = Axis.spanning("Risk from which people are flagged", 0, widest, percent=True)
        risks = np.linspace(0, min(x.high, 0.99), 61)
        y = Axis.spanning("Net cases found per 100 people", 0, 100 * curves.prevalence)
        y = y._replace(low=-y.high / 10)
        marks = [
            *_threshold_marks(evidence.thresholds, y),
            Mark("guide", [0, 1], 0, "Flag nobody"),
            Mark("other", risks, 100 * curves.net_benefit_of_flagging_all(risks), "Flag everyone"),
            *_lines(evidence, lambda each: (risks, 100 * each.net_benefit(risks))),
        ]
        caption = (
            "Net benefit counts the cases found, less the false alarms at the price a threshold implies: "
            "at 10%, one case is worth nine false alarms. The model helps where its line is the highest."
        )
        yield Charts([Chart("Decision curve", x, y, marks, caption, width=864, plot_height=220)])
    if evaluation and evaluation.thresholds:
        rows = [
            [
                term(name).name,
                *(with_interval(name, each.figures.get(name)) for each in evaluation.thresholds),
            ]
            for name in TERMS
            if any(name in each.figures for each in evaluation.thresholds)
        ]
        columns = ["Figure", *(f"Flagging from {percent(risk)}" for risk in evidence.thresholds)]
        yield Table("At each threshold", columns, rows)
    if manifest and (bands := manifest.bands):
        rows = [
            [name, percent(band.risk), band.reason]
            for name, band in (("Raised", bands.raised), ("High", bands.high))
        ]
        age = bands.low_withheld_from_age
        note = "" if age is None else f"In service, nobody aged {age:g} or over is given the low band."
        yield Table("Why these thresholds", ["Band", "From", "Reason"], rows, note)


def subgroups(evidence: Evidence) -> Iterator[Block]:
    """The section with the figures of each group."""
    evaluation = evidence.run.evaluation
    if not evaluation or not evaluation.subgroups:
        return
    names = [
        name
        for name in SUBGROUP_FIGURES[evidence.run.outcome.kind]
        if any(name in subgroup.figures for subgroup in evaluation.subgroups)
    ]
    rows = []
    for each in evaluation.subgroups:
        cells = [with_interval(name, each.figures.get(name)) for name in names]
        group = [f"{each.grouping}: {each.label}", f"{each.people:,}" if each.people else ""]
        rows.append([*group, *cells] if each.figures else [*group, "Suppressed"])
    note = f"A group is suppressed with fewer than {SMALLEST_GROUP} people"
    note += " who had the outcome, or who did not." if evidence.is_risk else "."
    note += " So is the next smallest, where the total would give a suppressed group away."
    if "sensitivity" in names:
        note += f" Sensitivity and specificity are for flagging from {percent(min(evidence.thresholds))}."
    yield Table(
        "By group", ["Group", "People", *([term(name).name for name in names] or ["Figures"])], rows, note
    )


def _lines(evidence: Evidence, points: Callable[[Curves], tuple[Floats, Floats]]) -> list[Mark]:
    assert evidence.curves
    marks = [
        Mark("second" if position else "baseline", *points(each.curves), name)
        for position, (name, each) in enumerate(evidence.baselines.items())
        if each.curves
    ]
    return [*marks, Mark("model", *points(evidence.curves), "This model")]


def _threshold_marks(thresholds: list[float], y: Axis) -> list[Mark]:
    if not thresholds:
        return []
    return [Mark("threshold", np.array(thresholds)[:, None], [y.low, y.high], "Thresholds")]


def _band_at(curve: CalibrationCurve, at: int) -> tuple[float, ...]:
    return (curve.low[at], curve.high[at]) if curve.low and curve.high else ()


def _calibration_chart(curve: CalibrationCurve, thresholds: list[float]) -> Chart:
    assert curve.low and curve.high
    x = Axis.spanning("Predicted risk", 0, curve.predicted[-1], percent=True)
    y = Axis.spanning("Observed rate", 0, max(x.high, *curve.high), percent=True)
    marks = [
        *_threshold_marks(thresholds, y),
        Mark("guide", [0, 1], [0, 1], "Perfect"),
        Mark("band", curve.predicted + curve.predicted[::-1], curve.low + curve.high[::-1], "95% band"),
        Mark("model", curve.predicted, curve.observed, "Observed"),
    ]
    return Chart("Calibration curve", x, y, marks, f"{curve.method}. It ends where too few people are left.")


def _agreement_chart(means: list[tuple[float, Estimate]]) -> Chart:
    estimated = np.array([estimate for estimate, _ in means])
    observed = np.array([[seen.value, seen.low, seen.high] for _, seen in means])
    x = Axis.spanning("Estimate", min(estimated.min(), observed.min()), max(estimated.max(), observed.max()))
    marks = [
        Mark("guide", [x.low, x.high], [x.low, x.high], "Perfect"),
        Mark("whisker", estimated[:, None], observed[:, 1:], "95% interval"),
        dots(estimated, observed[:, 0]),
    ]
    caption = "Each point is the mean of a group of people with similar estimates."
    return Chart("Estimated and observed", x, x._replace(label="Mean observed"), marks, caption)


def _histogram(predictions: Predictions, x: Axis, thresholds: list[float]) -> Chart:
    edges = np.array(round_numbers(x.low, x.high, 30))
    column = edges[1:-1].searchsorted(predictions.predicted, side="right")
    shares = np.zeros(len(edges) - 1)
    for at in range(len(shares)):
        inside = column == at
        if np.mean([predictions.count_people(rows) for rows in inside]) >= SMALLEST_GROUP:
            shares[at] = np.average(inside.mean(axis=0), weights=predictions.population_weight)
    y = Axis.spanning("Share of people", 0, shares.max(), percent=True)
    outlines = np.column_stack([edges[:-1], edges[:-1], edges[1:], edges[1:]])
    marks = [Mark("column", outlines, np.outer(shares, [0, 1, 1, 0])), *_threshold_marks(thresholds, y)]
    caption = (
        f"The end columns include everyone beyond them. Columns of fewer than {SMALLEST_GROUP} people are "
        f"not drawn; they hold {max(0, 1 - shares.sum()):.0%} of people."
    )
    return Chart("Spread of predictions", x, y, marks, caption)
