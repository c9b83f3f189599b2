"""Charts as data, laid out for inline SVG: a few kilobytes each, with text that can be read and searched."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# Classes of the style sheet.
Style = Literal[
    "model", "baseline", "second", "other", "guide", "threshold", "band", "column", "bar", "dot", "whisker"
]
LONGEST_LABEL = 34
LETTER_WIDTH = 7.2


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def spanning(cls, label: str, low: float, high: float, *, percent: bool = False) -> "Axis":
        ticks = round_numbers(low, high, 6)
        texts = {tick: f"{tick * 100:.6g}%" if percent else f"{tick:,.8g}" for tick in ticks}
        return cls(label, ticks[0], ticks[-1], texts)

    @classmethod
    def of_names(cls, names: Sequence[str]) -> "Axis":
        """The names lie at 0, 1, 2 and so on, from the top down."""
        short = [name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…" for name in names]
        return cls("", len(names) - 0.4, -0.6, dict(enumerate(short)))


class Mark(NamedTuple):
    """`x` and `y` are the points of one stroke, or [strokes, points]."""

    style: Style
    x: ArrayLike
    y: ArrayLike
    label: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""
    width: int = 420
    plot_height: int = 260

    top = 10

    @property
    def left(self) -> int:
        return round(max(map(len, self.y.ticks.values())) * LETTER_WIDTH) + (30 if self.y.label else 12)

    @property
    def right(self) -> int:
        return self.width - 20

    @property
    def bottom(self) -> int:
        return self.top + self.plot_height

    def across(self, value: float) -> float:
        return _position(value, self.x, self.left, self.right)

    def down(self, value: float) -> float:
        return _position(value, self.y, self.bottom, self.top)

    def path(self, mark: Mark) -> str:
        xs, ys = np.broadcast_arrays(*np.atleast_2d(mark.x, mark.y))
        return "".join(
            "M" + " ".join(f"{self.across(x):g},{self.down(y):g}" for x, y in zip(*stroke, strict=True))
            for stroke in zip(xs, ys, strict=True)
        )


def dots(x: ArrayLike, y: ArrayLike) -> Mark:
    """A dot at each point."""
    return Mark("dot", np.column_stack([x, x]), np.column_stack([y, y]))


def bars(lengths: np.ndarray) -> Mark:
    """One bar for each name of an `Axis.of_names`."""
    ends = np.outer(lengths, [0, 1])
    return Mark("bar", ends, np.arange(len(ends))[:, None])


def round_numbers(low: float, high: float, most_steps: int) -> list[float]:
    """Evenly spaced multiples of 1, 2 or 5 that enclose a range."""
    if high - low <= 1e-9 * abs(high):
        low, high = low, high + (abs(high) or 1) / 10
    rough = (high - low) / most_steps
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough * (1 - 1e-9))
    multiples = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return [float(f"{multiple * step:.12g}") for multiple in multiples]


def _position(value: float, axis: Axis, start: float, end: float) -> float:
    return round(float(start + (value - axis.low) / (axis.high - axis.low) * (end - start)), 1)
