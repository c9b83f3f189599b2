"""Sets the people whom a model scored beside the people it was trained on."""

from typing import NamedTuple

import numpy as np

from dementia_risk.clinical.bands import Threshold
from dementia_risk.clinical.inputs import Histogram, Input
from dementia_risk.model.graph import Floats
from dementia_risk.model.histograms import bin_counts, bin_labels
from dementia_risk.model.model import Model

# Shown beside a model's own thresholds, for a site that is choosing its own.
ROUND_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)
_RISK_BINS = Histogram((0.01, 0.05, 0.1, 0.2), ())


class Distribution:
    """One input, or the risk. A published score has bins, but no training shares."""

    def __init__(self, title: str, histogram: Histogram, rule: Input | None) -> None:
        self.title = title
        self.histogram = histogram
        self.labels = bin_labels(histogram, rule)
        self.counts = np.zeros(len(self.labels), np.intp)
        self.training = [*histogram.shares, histogram.missing_share] if histogram.shares else None

    @property
    def difference(self) -> float | None:
        """Total variation distance: the share of people who would have to change bin for the two to match."""
        if self.training is None or not self.counts.any():
            return None
        return float(np.abs(self.counts / self.counts.sum() - self.training).sum() / 2)


class Flagged(NamedTuple):
    risk: float
    people: int
    band: str | None
    threshold: Threshold | None


class Comparison:
    def __init__(self, model: Model) -> None:
        manifest = model.manifest
        self.inputs = {
            position: Distribution(rule.label + (f" ({rule.unit})" if rule.unit else ""), bins, rule)
            for position, rule in enumerate(manifest.inputs)
            if (bins := rule.distribution or _own_bins(rule))
        }
        self.risk = None
        if model.is_risk:
            self.risk = Distribution("Predicted risk", manifest.risk_distribution or _RISK_BINS, None)
        bands = manifest.bands
        self._bands = {bands.raised.risk: "raised", bands.high.risk: "high"} if bands else {}
        self._manifest = manifest
        self._flagged = dict.fromkeys(sorted({*ROUND_THRESHOLDS, *self._bands}) if model.is_risk else [], 0)
        self.total = 0.0

    def add(self, encoded: Floats, figures: Floats) -> None:
        """Count scored people: their inputs, and their probabilities or estimates."""
        for position, distribution in self.inputs.items():
            distribution.counts += bin_counts(distribution.histogram.edges, encoded[:, position])
        if self.risk:
            self.risk.counts += bin_counts(self.risk.histogram.edges, figures)
        for risk in self._flagged:
            self._flagged[risk] += int((figures >= risk).sum())
        self.total += figures.sum()

    def flagged(self) -> list[Flagged]:
        """How many people each threshold would flag, from the lowest up."""
        return [
            Flagged(risk, people, band, getattr(self._manifest.bands, band) if band else None)
            for risk, people in self._flagged.items()
            for band in [self._bands.get(risk)]
        ]


def _own_bins(rule: Input) -> Histogram | None:
    if rule.role != "predictor":
        return None
    if not rule.is_numeric:
        return Histogram(tuple(range(1, len(rule.values) or 2)), ())
    low, high = rule.supported or rule.valid or (0, 0)
    edges = {float(f"{edge:.2g}") for edge in np.linspace(low, high, 5)[1:-1]} if high > low else ()
    return Histogram(tuple(sorted(edges)), ())
