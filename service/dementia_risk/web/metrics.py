"""Prometheus metrics. Under `serve`, each worker counts in shared memory and any worker can sum it."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.summary import Summary
from dementia_risk.model.model import Model
from dementia_risk.web import shared_counts
from dementia_risk.web.population import PopulationBins, binnings

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_registry = CollectorRegistry()
_ours: dict[str, Any] = {"namespace": "dementia_risk", "registry": _registry}

REQUESTS = Counter("requests", "Requests answered.", ["route", "status"], **_ours)
DURATION = Histogram(
    "request_duration_seconds",
    "Time from a request's headers to its answer.",
    ["route"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10),
    **_ours,
)
RESULTS = Counter("results", "Records scored or refused.", ["model", "status"], **_ours)
ASSESSMENTS = Counter("assessments", "Patients assessed.", ["state", "band", "reason"], **_ours)
POPULATION = Counter(
    "population", "Scored records in each bin, in groups.", ["model", "version", "input", "bin"], **_ours
)
HOOK_CALLS = Counter("hook_calls", "patient-view calls, by what came of them.", ["outcome"], **_ours)
SHORT_SEARCHES = Counter(
    "short_searches", "Further searches that were refused or fell short.", ["type", "reason"], **_ours
)
FEEDBACK = Counter("card_feedback", "What clinicians did with cards.", ["outcome", "reason"], **_ours)
# These have no labels and so start at 0: Prometheus sees no increase in a counter that appears at 1.
FAULTS = Counter("faults", "Requests that failed through a fault in the service.", **_ours)
REFUSED_RELOADS = Counter("refused_reloads", "Reloads that left the old models in place.", **_ours)
AUDIT_FAILURES = Counter("audit_failures", "Answers that are missing from the audit file.", **_ours)
LOST_LOG_LINES = Counter("lost_log_lines", "Log lines that could not be written.", **_ours)
WORKERS = Gauge(
    "model_workers", "Workers serving a model.", ["model", "version"], multiprocess_mode="livesum", **_ours
)

_bins: WeakKeyDictionary[Model, PopulationBins] = WeakKeyDictionary()


@cache
def _series(metric: Any, *labels: object) -> Any:
    # `labels()` costs more than the count itself.
    return metric.labels(*labels)


def count_request(route: str, status: int, seconds: float) -> None:
    """Counts an answered request, and its duration."""
    _series(REQUESTS, route, status).inc()
    _series(DURATION, route).observe(seconds)


def count_answers(answers: Answers) -> None:
    """Counts a model's answers by status, and its scored patients into its training population's bins."""
    model = answers.model
    for verdict, patients in answers.patients_by_verdict():
        _series(RESULTS, model.manifest.id, verdict.status).inc(patients)
    if answers.predictions:
        if model not in _bins:
            counter = partial(POPULATION.labels, model.manifest.id, model.manifest.version)
            _bins.setdefault(model, PopulationBins(model.manifest, counter))
        _bins[model].add(answers.scored_inputs, answers.predictions.outputs.value)


def count_summary(summary: Summary) -> None:
    """Counts an assessment, so that a low risk and no assessment can be told apart."""
    _series(ASSESSMENTS, summary["state"], summary["band"] or "", summary["reason"] or "").inc()


def announce(models: Iterable[Model]) -> None:
    """Call in each worker: a gauge set before the fork would stay with the master."""
    for model in models:
        WORKERS.labels(model.manifest.id, model.manifest.version).set(1)


class _TrainingShares(Collector):
    def __init__(self, models: Iterable[Model]) -> None:
        self._models = models

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "dementia_risk_training_share",
            "Share of the training population in each bin.",
            labels=["model", "version", "input", "bin"],
        )
        for model in self._models:
            for binning in binnings(model.manifest):
                shares = (*binning.histogram.shares, binning.histogram.missing_share)
                for label, share in zip(binning.labels, shares, strict=True):
                    family.add_metric([model.manifest.id, model.manifest.version, binning.name, label], share)
        yield family


def exposition(models: Iterable[Model]) -> bytes:
    """Every metric, in Prometheus's text format."""
    counted: Collector = _registry
    if shared_counts.slots:
        counted = shared_counts.Totals(_registry)
    elif "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # a site's own server, with several processes
        counted = MultiProcessCollector(None)
    return generate_latest(counted) + generate_latest(_TrainingShares(models))
