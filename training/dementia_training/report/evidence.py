"""The figures that a report derives from a run, computed once for all its sections."""

from functools import cached_property
from typing import NamedTuple

from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.comparison import DECIDING_FIGURES, Resampled
from dementia_training.evaluation.curves import Curves
from dementia_training.evaluation.sample_size import sample_size
from dementia_training.report.characteristics import Characteristics, characteristics_of
from dementia_training.report.follow_up import follow_up_of, status_codes_of
from dementia_training.report.run import Run
from dementia_training.report.strata import Strata, by_age, by_period


class Baseline(NamedTuple):
    figures: dict[str, Estimate]
    # The model's main figure less this baseline's, paired in each draw.
    gain: Estimate | None
    curves: Curves | None


class Evidence:
    def __init__(self, run: Run) -> None:
        self.run = run
        predictions, evaluation, manifest = run.predictions, run.evaluation, run.manifest
        self.is_risk = run.outcome.kind == "risk"
        self.main_figure = DECIDING_FIGURES[run.outcome.kind][0]
        source = evaluation or (manifest and manifest.validation)
        self.metrics = source.metrics if source else {}
        self.people, self.events = (source.people, source.events) if source else (None, None)
        self.calibration = (
            evaluation.calibration if evaluation else manifest.calibration if manifest else None
        )
        self.thresholds = [threshold.risk for threshold in evaluation.thresholds] if evaluation else []

        self.curves = Curves(predictions) if predictions and self.is_risk else None
        self.baselines: dict[str, Baseline] = {}
        if predictions and run.baselines:
            model = Resampled(predictions, run.seed)
            for name, theirs in run.baselines.items():
                baseline = Resampled(theirs, run.seed)
                curves = Curves(theirs) if self.is_risk else None
                self.baselines[name] = Baseline(baseline.figures, model.gain_over(baseline), curves)
        self.sample_size = (
            sample_size(predictions, evaluation, run.development.parameters)
            if predictions and evaluation and run.development
            else None
        )
        self.follow_up = follow_up_of(run.cohort) if run.cohort else None
        self.status_codes = status_codes_of(run.cohort) if run.cohort else []
        self.by_age = by_age(evaluation) if run.cohort and evaluation and self.is_risk else None

    @cached_property
    def characteristics(self) -> Characteristics | None:
        """Who was in the cohort, where the run has one."""
        return characteristics_of(self.run.cohort) if self.run.cohort else None

    @cached_property
    def by_period(self) -> Strata | None:
        """Calibration by calendar period, for a risk that was tested on a cohort."""
        run = self.run
        if not (run.cohort and run.predictions and self.is_risk):
            return None
        return by_period(run.cohort, run.tested_rows, run.predictions, run.seed)
