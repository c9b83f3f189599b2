"""The verdict: fixed checks on a run's figures. docs/validation.md lists them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.horizons import in_years
from dementia_training.evaluation.ranking import LIKELY_LEAK
from dementia_training.report.evidence import Evidence
from dementia_training.report.page import Finding, State, Verdict
from dementia_training.report.run import BEFORE_RECALIBRATION, Run
from dementia_training.report.wording import counted, named, percent, term, with_interval

CHANCE = {"auc": 0.5, "pearson": 0.0}
# For observed/expected and the calibration slope: the figure should lie in the first range, and its
# interval in the second.
CLOSE = (0.8, 1.25)
PRECISE = (0.5, 2.0)
# Collins, Ogundimu and Altman 2016, Statistics in Medicine 35:214.
LEAST_EVENTS_TO_VALIDATE = 100
# A subgroup is named where its sensitivity is surely this far below everyone's.
SENSITIVITY_GAP = 0.1
COVERAGE_SHORTFALL = 0.03
# A continuous estimate is biased where its mean error is surely this share of its mean absolute error.
BIAS_SHARE = 0.25
FAILED_CHECK = "It failed a check in validation: "
SIMULATED = Finding("caution", "Data", "The data are simulated: not for the care of patients.")


def verdict(evidence: Evidence) -> Verdict:
    """The result of every check, under one headline."""
    run = evidence.run
    findings = [Finding("failed", "Export refused", reason) for reason in run.refusals]
    if run.data.simulated:
        findings.append(SIMULATED)
    if run.evaluation:
        for check in (_discrimination, _gain, _calibration, _coverage, _benefit, _subgroups, enough_people):
            findings += check(evidence)
    else:
        findings += _published(evidence)
    findings += _new_people(evidence)
    cautions = dict.fromkeys([*run.cautions, *(run.manifest.cautions if run.manifest else ())])
    findings += [Finding("caution", "Note", caution) for caution in cautions]
    return Verdict(*_headline(evidence, findings), findings)


def failed_checks(run: Run, *, with_discrimination: bool = False) -> list[str]:
    """For every result to repeat: a model that its own report finds miscalibrated must not pass as sound.

    Discrimination is left out by default, since in training a gate already speaks of it.
    """
    evidence = Evidence(replace(run, baselines={}))
    findings = [*_calibration(evidence, with_remedy=False), *_coverage(evidence)]
    if with_discrimination:
        findings += _discrimination(evidence)
    return [FAILED_CHECK + each.text for each in findings if each.state == "failed"]


def looks_leaked(figure: Estimate | None) -> bool:
    """Whether an AUC or a correlation is too good to be honest."""
    return figure is not None and figure.value > LIKELY_LEAK


def _headline(evidence: Evidence, findings: list[Finding]) -> tuple[State, str]:
    run = evidence.run
    failed = ", ".join(dict.fromkeys(each.topic.lower() for each in findings if each.state == "failed"))
    cautions = sum(each.state == "caution" for each in findings)
    checks = f"Failed: {failed}." if failed else "No check failed."
    if cautions and not failed:
        checks += f" The report lists {counted(cautions, 'caution')}."
    if horizons := _other_horizon(evidence):
        checked_at, own = map(in_years, horizons)
        checks = f"Checked at {checked_at}, not at the model's own {own}. {checks}"
    if run.refusals:
        return "failed", "Not fit to serve. The export was refused, and no model was written."
    if not run.evaluation:
        what = "Population rates" if run.manifest and run.manifest.population_average else "A published score"
        return "caution", f"{what}, not tested here. Validate it on your own patients before use."
    if not (run.manifest or run.from_column):
        return "failed" if failed else "open", f"A study: no model was written. {checks}"
    if failed:
        return "failed", f"Not fit for use in this population as it stands. {checks}"
    if run.data.simulated:
        return "caution", f"For demonstration only: the data are simulated. {checks}"
    state: State = "caution" if cautions else "met"
    if run.development:
        return state, f"Validated on its own cohort only; test it on a second before clinical use. {checks}"
    return state, f"{'Recalibrated and tested' if run.recalibrated else 'Tested'} on this cohort. {checks}"


def _discrimination(evidence: Evidence) -> Iterator[Finding]:
    figure = evidence.main_figure
    estimate, text = evidence.metrics.get(figure), named(figure, evidence.metrics)
    if estimate is None or _bounds(estimate)[0] <= CHANCE[figure]:
        yield Finding("failed", "Discrimination", f"{text}: not shown to be better than chance.")
    elif looks_leaked(estimate):
        yield Finding("caution", "Discrimination", f"{text}: so high that an input may reveal the outcome.")
    else:
        yield Finding("met", "Discrimination", f"{text}: better than chance.")


def _gain(evidence: Evidence) -> Iterator[Finding]:
    figure = evidence.main_figure
    for name, baseline in evidence.baselines.items():
        # Recalibration keeps the order of patients, so it has no gain in ranking to show.
        if baseline.gain and name != BEFORE_RECALIBRATION:
            low, high = _bounds(baseline.gain)
            outcome = "Better" if low > 0 else "Worse" if high < 0 else "Not shown to be better"
            gain = f"the gain in {term(figure).name} is {with_interval(figure, baseline.gain)}"
            yield Finding(
                "met" if low > 0 else "caution", f"Against {name[0].lower()}{name[1:]}", f"{outcome}: {gain}."
            )


def _other_horizon(evidence: Evidence) -> tuple[float, float] | None:
    """The horizon that was checked and the model's own, where they differ."""
    run = evidence.run
    checked, own = run.outcome.horizon_years, run.manifest.outcome.horizon_years if run.manifest else None
    return (checked, own) if checked and own and checked != own else None


def _calibration(evidence: Evidence, *, with_remedy: bool = True) -> Iterator[Finding]:
    faults = {
        "observed_expected": ("Risks are too high", "Risks are too low"),
        "calibration_slope": ("Predictions are too extreme", "Predictions are too close together"),
    }
    if fault := _bias(evidence.metrics):
        yield Finding("failed", "Calibration", f"{fault}. {named('mean_error', evidence.metrics)}.")
        return
    figures = {name: evidence.metrics[name] for name in faults if name in evidence.metrics}
    if not figures:
        return
    text = " ".join(f"{named(name, figures)}." for name in figures)
    for name, estimate in figures.items():
        low, high = _bounds(estimate)
        if high < CLOSE[0] or low > CLOSE[1]:
            if with_remedy and evidence.is_risk and not (_fitted_here(evidence) or evidence.run.from_column):
                text += " Run `recalibrate` on this cohort"
                text += (
                    " once follow-up reaches the model's own horizon." if _other_horizon(evidence) else "."
                )
            yield Finding("failed", "Calibration", f"{faults[name][low > 1]}. {text}")
            return
    for name, estimate in figures.items():
        if not CLOSE[0] <= estimate.value <= CLOSE[1]:
            fault = faults[name][estimate.value > 1].replace(" are ", " may be ")
            yield Finding("caution", "Calibration", f"{fault}. {text}")
            return
    if all(PRECISE[0] <= bound <= PRECISE[1] for each in figures.values() for bound in _bounds(each)):
        yield Finding("met", "Calibration", f"Predictions agree with outcomes. {text}")
    else:
        yield Finding("caution", "Calibration", f"Too few outcomes to be sure of it. {text}")


def _bias(figures: dict[str, Estimate]) -> str | None:
    if "mean_error" not in figures:
        return None
    low, high = _bounds(figures["mean_error"])
    tolerated = BIAS_SHARE * figures["mean_absolute_error"].value
    if low > tolerated:
        return "Estimates are too high"
    return "Estimates are too low" if high < -tolerated else None


def _coverage(evidence: Evidence) -> Iterator[Finding]:
    stated, seen = evidence.run.outcome.interval_coverage, evidence.metrics.get("interval_coverage")
    if stated and seen:
        least = stated - COVERAGE_SHORTFALL
        state: State = "failed" if _bounds(seen)[1] < least else "caution" if seen.value < least else "met"
        covered = with_interval("interval_coverage", seen)
        yield Finding(state, "Intervals", f"Built to cover {stated:.0%} of outcomes, they covered {covered}.")


def _benefit(evidence: Evidence) -> Iterator[Finding]:
    if evidence.curves and (risks := [risk for risk in evidence.thresholds if 0 < risk < 1]):
        at = np.array(risks)
        gain = evidence.curves.net_benefit(at) - evidence.curves.net_benefit_of_flagging_all(at).clip(0)
        useless = at[gain <= 1e-12]
        listed = " and ".join(map(percent, useless if len(useless) else at))
        state: State = "caution" if len(useless) else "met"
        does = "does no better" if len(useless) else "does better"
        yield Finding(
            state, "Net benefit", f"Flagging from {listed} {does} than flagging everyone or nobody."
        )


def _subgroups(evidence: Evidence) -> Iterator[Finding]:
    evaluation = evidence.run.evaluation
    assert evaluation
    shown = [subgroup for subgroup in evaluation.subgroups if subgroup.figures]
    overall = evaluation.thresholds[0].figures.get("sensitivity") if evaluation.thresholds else None
    faults: dict[str, list[str]] = {}
    periods = evidence.by_period.groups if evidence.by_period else []
    for subgroup in [*shown, *periods]:
        name = f"{subgroup.grouping} ({subgroup.label})"
        if (ratio := subgroup.figures.get("observed_expected")) and not CLOSE[0] <= ratio.value <= CLOSE[1]:
            low, high = _bounds(ratio)
            if not low <= 1 <= high:
                faults.setdefault(f"Risks are too {'low' if low > 1 else 'high'}", []).append(name)
        found = subgroup.figures.get("sensitivity")
        if found and overall and _bounds(found)[1] < overall.value - SENSITIVITY_GAP:
            faults.setdefault("More cases are missed", []).append(name)
        if fault := _bias(subgroup.figures):
            faults.setdefault(fault, []).append(name)
    hidden = len(evaluation.subgroups) - len(shown)
    untested = f" Suppressed as small: {counted(hidden, 'group')}." if hidden else ""
    if faults:
        text = " ".join(f"{fault} for {'; '.join(names)}." for fault, names in faults.items())
        yield Finding("caution", "Subgroups", text + untested)
    elif shown:
        yield Finding("met", "Subgroups", f"No clear fault in {counted(len(shown), 'group')}.{untested}")
    else:
        yield Finding(
            "open", "Subgroups", untested.strip() or "No subgroups were named, so none were checked."
        )


def enough_people(evidence: Evidence) -> Iterator[Finding]:
    """The check of the sample size."""
    predictions = evidence.run.predictions
    if size := evidence.sample_size:
        text = (
            f"{size.people_with_known_outcome:,} people tested with a known outcome, where Riley's criteria "
            f"ask for {size.riley_minimum:,} to fit {counted(size.parameters, 'parameter')}."
        )
        if size.events_per_variable is not None:
            text += f" Events per variable: {size.events_per_variable:,.1f}."
        enough = size.people_with_known_outcome >= size.riley_minimum
    elif predictions and evidence.is_risk:
        cases, others = predictions.count_outcomes(predictions.weight > 0)
        text = f"{cases:,} people with the outcome and {others:,} without; "
        text += f"{LEAST_EVENTS_TO_VALIDATE} of each are advised."
        enough = min(cases, others) >= LEAST_EVENTS_TO_VALIDATE
    else:
        text = f"{evidence.people or 0:,} people; at least {LEAST_EVENTS_TO_VALIDATE} are advised."
        enough = (evidence.people or 0) >= LEAST_EVENTS_TO_VALIDATE
    yield Finding("met" if enough else "caution", "Sample size", text)


def _published(evidence: Evidence) -> Iterator[Finding]:
    yield Finding("open", "Evidence", evidence.run.design)
    if not evidence.calibration:
        yield Finding(
            "caution", "Calibration", "No observed rates are published, so none are shown with a result."
        )


def _new_people(evidence: Evidence) -> Iterator[Finding]:
    if _fitted_here(evidence):
        text = "None in this run: the people held out came from the same cohort."
    elif evidence.run.evaluation:
        text = "Nothing was refitted. It counts only if these people had no part in developing the model."
    else:
        return
    yield Finding("open", "External validation", text)


def _fitted_here(evidence: Evidence) -> bool:
    return evidence.run.development is not None or evidence.run.recalibrated


def _bounds(estimate: Estimate) -> tuple[float, float]:
    assert estimate.low is not None and estimate.high is not None
    return estimate.low, estimate.high
