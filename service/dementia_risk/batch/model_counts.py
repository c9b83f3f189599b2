"""Counts what one model made of a population, in memory that does not grow with it."""

from collections import Counter
from typing import get_args

import numpy as np

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.interpretation import LEVELS
from dementia_risk.assessment.verdict import joined_messages
from dementia_risk.batch.comparison import Comparison
from dementia_risk.model.model import Model
from dementia_risk.model.result import Status

COMMONEST = 5
_MOST_REASONS_KEPT = 10_000


class ModelCounts:
    def __init__(self, model: Model, *, compare: bool = False) -> None:
        self.model = model
        self.statuses: Counter[str] = Counter()
        self.bands: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.advised = 0
        self.comparison = Comparison(model) if compare else None

    def add(self, answers: Answers) -> None:
        """Counts one batch of the model's answers."""
        for verdict, count in answers.patients_by_verdict():
            self.statuses[verdict.status] += count
            if verdict.errors:
                self.reasons[joined_messages(verdict.errors)] += count
            if verdict.advice:
                self.advised += count
        if len(self.reasons) > _MOST_REASONS_KEPT:
            self.reasons = Counter(dict(self.reasons.most_common(_MOST_REASONS_KEPT // 2)))
        if answers.interpretation and self.model.manifest.bands:
            by_level = np.bincount(answers.interpretation.levels, minlength=len(LEVELS)).tolist()
            self.bands.update({band or "withheld": n for band, n in zip(LEVELS, by_level, strict=True)})
        if answers.predictions and self.comparison:
            self.comparison.add(answers.scored_inputs, answers.predictions.outputs.value)

    def lines(self) -> list[str]:
        """The counts, for a terminal."""
        manifest = self.model.manifest
        statuses = {status: self.statuses[status] for status in get_args(Status)}
        lines = [
            f"{manifest.id} {manifest.version}: {manifest.outcome.description}",
            f"  Status: {counted(statuses)}",
        ]
        if self.bands.total():
            lines.append(f"  Band: {counted(+self.bands)}")
        if self.advised:
            lines.append(
                f"  Advised to consider diagnostic assessment, whatever the status: {self.advised:,}"
            )
        if self.reasons:
            lines += ["  Commonest reasons:", *commonest(self.reasons)]
        return lines


def commonest(counts: Counter[str]) -> list[str]:
    """A line for each of the few commonest texts, with its count."""
    return [f"  {count:>9,}  {text}" for text, count in counts.most_common(COMMONEST)]


def counted(counts: dict[str, int]) -> str:
    """Such as "12 low, 3 high"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
