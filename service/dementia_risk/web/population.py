"""Counts a model's scored patients in the bins of its training population, and releases them in groups.

Nothing is released for fewer than `FEWEST_RELEASED` records, so two scrapes never differ by one patient.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import isnan
from typing import NamedTuple

from prometheus_client import Counter

from dementia_risk.model.graph import Floats
from dementia_risk.model.histograms import bin_counts, bin_labels
from dementia_risk.model.inputs import Histogram
from dementia_risk.model.manifest import Manifest

FEWEST_RELEASED = 20
# A model of thousands of genes would otherwise swamp Prometheus.
MOST_INPUTS = 50
RISK = "(risk)"


class Binning(NamedTuple):
    """The bins of one input, or of the risk. The last is `missing`."""

    name: str
    histogram: Histogram
    labels: list[str]


def binnings(manifest: Manifest) -> list[Binning]:
    inputs = [
        Binning(rule.name, rule.distribution, bin_labels(rule.distribution, rule))
        for rule in manifest.inputs
        if rule.distribution
    ][:MOST_INPUTS]
    risks = manifest.risk_distribution
    return inputs + ([Binning(RISK, risks, bin_labels(risks, None))] if risks else [])


class Tally:
    def __init__(self, manifest: Manifest, counter: Callable[[str, str], Counter]) -> None:
        self._held = 0
        self._lock = threading.Lock()
        columns = {rule.name: column for column, rule in enumerate(manifest.inputs)} | {RISK: -1}
        every = binnings(manifest)
        # For each binning: its column, its edges, the counts held back and the series that they go to.
        self._bins = [
            (columns[name], histogram.edges, [0] * len(labels)) for name, histogram, labels in every
        ]
        self._series = [[counter(name, label) for label in labels] for name, _, labels in every]

    def see(self, encoded: Floats, values: Floats) -> None:
        with self._lock:
            for column, edges, counts in self._bins:
                counts[:] = (
                    bin_counts(edges, values if column < 0 else encoded[:, column]) + counts
                ).tolist()
            self._held += len(values)
            if self._held >= FEWEST_RELEASED:
                self._release()

    def see_one(self, encoded: Sequence[float], value: float) -> None:
        row = (*encoded, value)
        with self._lock:
            for column, edges, counts in self._bins:
                counts[-1 if isnan(cell := row[column]) else bisect_right(edges, cell)] += 1
            self._held += 1
            if self._held >= FEWEST_RELEASED:
                self._release()

    def _release(self) -> None:
        self._held = 0
        for (_, _, counts), series in zip(self._bins, self._series, strict=True):
            for position, count in enumerate(counts):
                if count:
                    series[position].inc(count)
                    counts[position] = 0
