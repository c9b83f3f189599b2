"""Counts a model's scored patients in the bins of its training population, and releases them in groups.

Nothing is released for fewer than `SMALLEST_GROUP` records, so two scrapes never differ by one patient.
"""

import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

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
    edges: tuple[float, ...]
    codes: Mapping[str, float]  # a category's values, as the graph takes them
    labels: list[str]
    training_shares: tuple[float, ...]


def binnings(manifest: Manifest) -> list[Binning]:
    described = [(rule, rule.distribution) for rule in manifest.inputs if rule.distribution][:MOST_INPUTS]
    risk = [_binning(None, manifest.risk_distribution)] if manifest.risk_distribution else []
    return [_binning(rule, histogram) for rule, histogram in described] + risk


def _binning(rule: Input | None, histogram: Histogram) -> Binning:
    bounds = ["-inf", *(f"{edge:.6g}" for edge in histogram.edges), "inf"]
    labels = [f"[{low}, {high})" for low, high in pairwise(bounds)]
    names = () if rule is None else ("false", "true") if rule.type == "boolean" else rule.values
    codes = {name: float(position) for position, name in enumerate(names)}
    if [bisect_right(histogram.edges, code) for code in codes.values()] == list(range(len(labels))):
        labels = list(names)
    shares = (*histogram.shares, histogram.missing_share)
    return Binning(rule.name if rule else RISK, histogram.edges, codes, [*labels, "missing"], shares)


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
            for (name, edges, codes, _, _), counts in self._counts:
                values: Iterable[Any] = risks if name == RISK else [given.get(name) for given in inputs]
                for value in values:
                    counts[-1 if value is None else bisect_right(edges, codes.get(value, value))] += 1
            self._held += len(inputs)
            if self._held >= SMALLEST_GROUP and time.monotonic() > self._released_at + SECONDS_BETWEEN_GROUPS:
                self._release_group()

    def _release_group(self) -> None:
        for binning, counts in self._counts:
            for label, count in zip(binning.labels, counts, strict=True):
                self._release(binning.name, label, count)
            counts[:] = [0] * len(counts)
        self._held = 0
        self._released_at = time.monotonic()
