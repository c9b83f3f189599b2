"""Chooses which counts to hide, so that none that is small can be read or worked out from a total."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dementia_risk.clinical.disclosure import SMALLEST_GROUP

Mask = NDArray[np.bool_]

HIDDEN = "hidden"
HIDDEN_NOTE = (
    f"A count of 1 to {SMALLEST_GROUP - 1} people is hidden, with enough others that subtraction does not "
    "give it away."
)


def is_small(people: ArrayLike) -> Mask:
    """Whether each count describes somebody, but too few to show."""
    counts = np.asarray(people)
    return (counts > 0) & (counts < SMALLEST_GROUP)


def rows_to_hide(people: NDArray[np.intp], order: ArrayLike, already: Mask | None = None) -> Mask:
    """Which rows of a table of [rows, columns] to hide, given that each column's total is known.

    These are the rows with a small count, and then others in this `order`, until together they are not small.
    """
    hidden = np.asarray(is_small(people).any(axis=1))
    if already is not None:
        hidden |= already
    for row in np.asarray(order):
        if not is_small(people[hidden].sum(axis=0)).any():
            break
        hidden[row] |= people[row].any()
    return hidden


def count_or_hidden(count: int | None) -> str:
    """Such as "1,204"."""
    return HIDDEN if count is None else f"{count:,}"
