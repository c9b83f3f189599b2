"""The section with a model's coefficients."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dementia_risk.model.manifest import Estimate
from dementia_training.report.page import Block, Table
from dementia_training.report.wording import UNDEFINED


@dataclass(frozen=True)
class Coefficient:
    """The effect on the score of one change in an input, such as "per year" or "male against female"."""

    input: str
    label: str
    contrast: str
    # As the model has it, after its penalty.
    in_model: float
    # The same terms, fitted again without the penalty. None where the cohort cannot support an interval.
    unpenalised: Estimate | None


@dataclass(frozen=True)
class Coefficients:
    """One score's coefficients. Where there is a `ratio`, such as "Odds ratio", they are its logarithms."""

    title: str
    ratio: str | None
    terms: Sequence[Coefficient]
    note: str


def coefficient_tables(scores: Sequence[Coefficients]) -> Iterator[Block]:
    """A table for each score, in ratios where the coefficients are logarithms."""
    for score in scores:
        name = score.ratio or "Coefficient"
        rows = [
            [each.label, each.contrast, _shown(score, each.in_model), _with_interval(score, each.unpenalised)]
            for each in score.terms
        ]
        columns = ["Input", "Change", f"{name} in the model", "Refitted without penalty (95% interval)"]
        yield Table(score.title, columns, rows, score.note)


def _shown(score: Coefficients, value: float) -> str:
    if not score.ratio:
        return f"{value:z.3g}"
    ratio = math.exp(min(value, 700))
    return f"{ratio:.3f}" if 0.01 <= ratio < 100 else f"{ratio:.3g}"


def _with_interval(score: Coefficients, estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return UNDEFINED
    return (
        f"{_shown(score, estimate.value)} ({_shown(score, estimate.low)} to {_shown(score, estimate.high)})"
    )
