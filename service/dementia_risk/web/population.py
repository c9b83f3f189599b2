"""Counts a model's scored patients in the bins of its training population, and releases them in groups.

Nothing is released for fewer than `SMALLEST_GROUP` records, so two scrapes never differ by one patient.
"""

import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from dementia_risk.model.graph import Floats
from dementia_risk.model.histograms import bin_counts, bin_labels
from dementia_risk.model.inputs import Histogram, Input
from dementia_risk.model.manifest import Manifest

SMALLEST_GROUP = 20
# Under load, larger groups cost less. A quiet service still releases each twentieth record.
SECONDS_BETWEEN_GROUPS = 1.0
# A model of thousands of genes would otherwise swamp Prometheus.
MOST_INPUTS = 50
RISK = "(risk)"


class Binning(NamedTuple):
    """The bins of one input, or of the risk. The last is `missing`."""

    name: str
    histogram: Histogram
    codes: Mapping[str, int]  # a category's values, as the graph takes them
    labels: list[str]


def binnings(manifest: Manifest) -> list[Binning]:
    described = [(rule, rule.distribution) for rule in manifest.inputs if rule.distribution][:MOST_INPUTS]
    risk = [_binning(None, manifest.risk_distribution)] if manifest.risk_distribution else []
    return [_binning(rule, histogram) for rule, histogram in described] + risk


def _binning(rule: Input | None, histogram: Histogram) -> Binning:
    codes = {value: position for position, value in enumerate(rule.values if rule else ())}
    return Binning(rule.name if rule else RISK, histogram, codes, bin_labels(histogram, rule))


class Tally:
    def __init__(self, manifest: Manifest, release: Callable[[str, str, int], None]) -> None:
        self._release = release
        self._counts = [(binning, [0] * len(binning.labels)) for binning in binnings(manifest)]
        self._held = 0
        self._released_at = 0.0
        self._lock = threading.Lock()

    def add(self, inputs: list[Mapping[str, Any]], risks: list[float | None]) -> None:
        """Scored records only: their values have passed the checks."""
        with self._lock:
            for (name, histogram, codes, _), counts in self._counts:
                edges = histogram.edges
                values: Iterable[Any] = risks if name == RISK else [given.get(name) for given in inputs]
                for value in values:
                    counts[-1 if value is None else bisect_right(edges, codes.get(value, value))] += 1
            self._hold(len(risks))

    def add_columns(self, encoded: Mapping[str, Floats], risks: Floats) -> None:
        with self._lock:
            for binning, counts in self._counts:
                column = risks if binning.name == RISK else encoded[binning.name]
                counts[:] = (bin_counts(binning.histogram, column) + counts).tolist()
            self._hold(len(risks))

    def _hold(self, records: int) -> None:
        self._held += records
        is_due = records >= SMALLEST_GROUP or time.monotonic() > self._released_at + SECONDS_BETWEEN_GROUPS
        if self._held < SMALLEST_GROUP or not is_due:
            return
        for binning, counts in self._counts:
            for label, count in zip(binning.labels, counts, strict=True):
                self._release(binning.name, label, count)
            counts[:] = [0] * len(counts)
        self._held = 0
        self._released_at = time.monotonic()
