"""Counts a model's scored patients in the bins of its training population, and releases them in groups.

Nothing is released for fewer than `FEWEST_RELEASED` records, so two scrapes never differ by one patient.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable
from math import isnan
from typing import NamedTuple

from prometheus_client import Counter

from dementia_risk.clinical.inputs import Histogram
from dementia_risk.model.graph import Floats
from dementia_risk.model.histograms import bin_counts, bin_labels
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
    """The bins of a model's inputs, and of its risk."""
    inputs = [
        Binning(rule.name, rule.distribution, bin_labels(rule.distribution, rule))
        for rule in manifest.inputs
        if rule.distribution
    ][:MOST_INPUTS]
    risks = manifest.risk_distribution
    return inputs + ([Binning(RISK, risks, bin_labels(risks, None))] if risks else [])


class PopulationBins:
    def __init__(self, manifest: Manifest, counter: Callable[[str, str], Counter]) -> None:
        self._held = 0
        self._lock = threading.Lock()
        columns = {rule.name: column for column, rule in enumerate(manifest.inputs)} | {RISK: -1}
        # For each binning: its column, its edges, the counts held back and the series that they go to.
        self._bins = [
            (columns[name], histogram.edges, [0] * len(labels), [counter(name, label) for label in labels])
            for name, histogram, labels in binnings(manifest)
        ]

    def add(self, encoded: Floats, values: Floats) -> None:
        """Counts scored patients: a row of inputs for each, and their risks or estimates."""
        with self._lock:
            for column, edges, counts, _ in self._bins:
                cells = values if column < 0 else encoded[:, column]
                if len(cells) == 1:
                    # Counting one value needs no sorting.
                    counts[-1 if isnan(cells[0]) else bisect_right(edges, cells.item())] += 1
                else:
                    counts[:] = (bin_counts(edges, cells) + counts).tolist()
            self._hold(len(values))

    def _hold(self, records: int) -> None:
        self._held += records
        if self._held < FEWEST_RELEASED:
            return
        self._held = 0
        for _, _, counts, series in self._bins:
            for position, count in enumerate(counts):
                if count:
                    series[position].inc(count)
                    counts[position] = 0
