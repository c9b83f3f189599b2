"""Counts what one model made of a population, in memory that does not grow with it."""

from collections import Counter
from typing import get_args

import polars as pl

from dementia_risk.batch.comparison import Comparison
from dementia_risk.batch.table_population import Scored
from dementia_risk.model.interpretation import BANDS
from dementia_risk.model.result import Status
from dementia_risk.model.scoring import Model

COMMONEST = 5
_MOST_REASONS_KEPT = 10_000


class Tally:
    def __init__(self, model: Model, *, compare: bool = False) -> None:
        self.model = model
        self.statuses: Counter[str] = Counter()
        self.bands: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.advised = 0
        self.comparison = Comparison(model) if compare else None

    def add(self, scored: Scored) -> pl.DataFrame:
        """Count a batch, and hand its table on."""
        table = scored.table
        is_scored = table["status"] == "scored"
        refused = table.select("status", "reason").filter(~is_scored)
        self.statuses["scored"] += table.height - refused.height
        for status, reason, count in refused.group_by("status", "reason").len().sort("*").iter_rows():
            self.statuses[status] += count
            self.reasons[reason] += count
        if len(self.reasons) > _MOST_REASONS_KEPT:
            self.reasons = Counter(dict(self.reasons.most_common(_MOST_REASONS_KEPT // 2)))
        if self.model.manifest.bands:
            for band in BANDS:
                self.bands[band] += int((table["band"] == band).sum())
            self.bands["withheld"] += table["band"].null_count() - refused.height
        self.advised += table["advice"].count()
        if self.comparison:
            rows = is_scored.to_numpy()
            figure = table["probability" if self.model.is_risk else "estimate"]
            self.comparison.add(scored.encoded[rows], figure.to_numpy()[rows])
        return table

    def lines(self) -> list[str]:
        manifest = self.model.manifest
        statuses = {status: self.statuses[status] for status in get_args(Status)}
        lines = [
            f"{manifest.id} {manifest.version}: {manifest.outcome.description}",
            f"  Status: {_counts(statuses)}",
        ]
        if self.bands.total():
            lines.append(f"  Band: {_counts(+self.bands)}")
        if self.advised:
            lines.append(
                f"  Advised to consider diagnostic assessment, whatever the status: {self.advised:,}"
            )
        if self.reasons:
            lines += ["  Commonest reasons:", *commonest(self.reasons)]
        return lines


def commonest(counts: Counter[str]) -> list[str]:
    return [f"  {count:>9,}  {text}" for text, count in counts.most_common(COMMONEST)]


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
