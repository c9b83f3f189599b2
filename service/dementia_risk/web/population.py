"""Counts a model's scored patients in the bins of its training population, and releases them in groups.

Nothing is released for fewer than `FEWEST_RELEASED` records, so two scrapes never differ by one patient.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from prometheus_client import Counter

from dementia_risk.model.graph import Floats
from dementia_risk.model.histograms import bin_counts, bin_labels
from dementia_risk.model.inputs import Histogram, Input
from dementia_risk.model.manifest import Manifest

FEWEST_RELEASED = 20
# A model of thousands of genes would otherwise swamp Prometheus.
MOST_INPUTS = 50
RISK = "(risk)"


class Binning(NamedTuple):
    """The bins of one input, or of the risk. The last is `missing`."""

    name: str
    histogram: Histogram
    codes: Mapping[Any, int]  # a category's values, as the graph takes them
    labels: list[str]


def binnings(manifest: Manifest) -> list[Binning]:
    described = [(rule, rule.distribution) for rule in manifest.inputs if rule.distribution][:MOST_INPUTS]
    risk = [_binning(None, manifest.risk_distribution)] if manifest.risk_distribution else []
    return [_binning(rule, histogram) for rule, histogram in described] + risk


def _binning(rule: Input | None, histogram: Histogram) -> Binning:
    codes = {value: position for position, value in enumerate(rule.values if rule else ())}
    return Binning(rule.name if rule else RISK, histogram, codes, bin_labels(histogram, rule))


class Tally:
    def __init__(self, manifest: Manifest, counter: Callable[[str, str], Counter]) -> None:
        self._held = 0
        self._lock = threading.Lock()
        # For each binning, the counts held back and the series that they go to.
        self._bins = [
            (binning, [0] * len(binning.labels), [counter(binning.name, label) for label in binning.labels])
            for binning in binnings(manifest)
        ]

    def add(self, inputs: list[Mapping[str, Any]], risks: list[float | None]) -> None:
        """Scored records only: their values have passed the checks."""
        records = [{**given, RISK: risk} for given, risk in zip(inputs, risks, strict=True)]
        with self._lock:
            for (name, histogram, codes, _), counts, _ in self._bins:
                edges = histogram.edges
                for given in records:
                    value = given.get(name)
                    counts[-1 if value is None else bisect_right(edges, codes.get(value, value))] += 1
            self._hold(len(risks))

    def add_columns(self, encoded: Mapping[str, Floats], risks: Floats) -> None:
        with self._lock:
            for binning, counts, _ in self._bins:
                column = risks if binning.name == RISK else encoded[binning.name]
                counts[:] = (bin_counts(binning.histogram, column) + counts).tolist()
            self._hold(len(risks))

    def _hold(self, records: int) -> None:
        self._held += records
        if self._held < FEWEST_RELEASED:
            return
        self._held = 0
        for _, counts, series in self._bins:
            for position, count in enumerate(counts):
                if count:
                    series[position].inc(count)
                    counts[position] = 0
