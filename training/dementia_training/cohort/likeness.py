"""Tests of whether some rows are too alike to be different people.

Each test sets suspect pairs of rows against control pairs that are as close as strangers would be. Two
people born in one year have the same age, but so nearly do two born a year apart; a person's own rows stand
out from any such control.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from dementia_risk.model.graph import Floats

# Row numbers, as [2, pairs].
Pairs = NDArray[np.intp]

FEWEST_PAIRS = 10
# Many columns are tried, so chance must be ruled out firmly.
STANDARD_ERRORS = 4.5
# How alike in outcome rows with no id must be. A strong predictor alone does not come near it.
SAME_OUTCOME = 0.4
MOST_ROWS_SEARCHED = 3_000
# The control for a row's nearest neighbour is this far down the list, beyond the person's other visits.
STRANGER_RANK = 25
# A near-copy is closer than one of these shares of the distance to that stranger.
CLOSENESS = (0.1, 0.3, 0.5, 0.75)
MOST_FIXED_TRAITS = 40
STARTING_TRAITS = 5


class Likeness(NamedTuple):
    """For each trait: 0 where suspects differ as much as controls, and about 1 where they are the same."""

    size: Floats
    is_beyond_chance: NDArray[np.bool_]

    def over(self, size: float) -> NDArray[np.bool_]:
        """Which traits are at least this alike, and not by chance."""
        return self.is_beyond_chance & (self.size >= size)


def standardised(traits: Floats) -> Floats:
    """[rows, traits] with mean 0 and variance 1. A gap takes the mean, and a constant trait is all 0."""
    is_given = ~np.isnan(traits)
    mean = np.nansum(traits, axis=0) / np.maximum(is_given.sum(axis=0), 1)
    centred = np.where(is_given, traits - mean, 0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-9, spread, np.inf)


def likeness(traits: Floats, suspects: Pairs, controls: Pairs) -> Likeness:
    """How much less the suspects differ than the controls, as a share of how much any two rows differ."""
    if min(suspects.shape[1], controls.shape[1]) < FEWEST_PAIRS:
        return Likeness(np.zeros(traits.shape[1]), np.zeros(traits.shape[1], bool))
    anyone = np.random.default_rng(0).integers(len(traits), size=(2, MOST_ROWS_SEARCHED))
    own, control, usual = (np.abs(traits[a] - traits[b]) for a, b in (suspects, controls, anyone))
    gain = control.mean(axis=0) - own.mean(axis=0)
    error = control.std(axis=0) * np.sqrt(1 / len(own) + 1 / len(control))
    return Likeness(gain / np.maximum(usual.mean(axis=0), 1e-9), gain > STANDARD_ERRORS * error)


def pairs_by_key(key: NDArray[np.intp]) -> tuple[Pairs, Pairs]:
    """A pair of rows for each value of `key` that repeats, and control pairs with consecutive values."""
    random = np.random.default_rng(0)
    shuffled = random.permutation(len(key))
    order = shuffled[np.argsort(key[shuffled], kind="stable")]
    _, first, sizes = np.unique(key[order], return_index=True, return_counts=True)
    repeated = random.permutation(np.flatnonzero(sizes > 1))[:MOST_ROWS_SEARCHED]
    # Each control starts from a suspect's own row, since values that repeat may be the commoner ones.
    beside = np.where(repeated + 1 < len(first), repeated + 1, repeated - 1)
    rows = order[first[repeated]]
    return np.array([rows, order[first[repeated] + 1]]), np.array([rows, order[first[beside]]])


def has_near_copies(inputs: Floats, outcome: Floats) -> bool:
    """Whether rows that are close in all `inputs` share their outcome far more than other neighbours do."""
    rank = min(STRANGER_RANK, len(inputs) // 8)
    if rank < 2 or not inputs.shape[1]:
        return False
    # A slice of a large cohort keeps each row beside its copies, where a random sample would part them.
    order = np.argsort(inputs.sum(axis=1), kind="stable")
    rows = order[max(0, (len(order) - MOST_ROWS_SEARCHED) // 2) :][:MOST_ROWS_SEARCHED]
    # Shuffled, so that the order of the table cannot choose among rows with the same values.
    rows = np.random.default_rng(0).permutation(rows)
    distance, neighbour = NearestNeighbors(n_neighbors=rank).fit(inputs[rows]).kneighbors()
    places, nearest = np.arange(len(rows)), neighbour[:, 0]
    # Pairs must be independent, so a row that is the nearest of many, as among ties, is in only one.
    is_counted_once = np.zeros(len(rows), bool)
    is_counted_once[np.unique(nearest, return_index=True)[1]] = True
    is_counted_once &= (nearest[nearest] != places) | (places < nearest)
    for share in CLOSENESS:
        close = is_counted_once & (distance[:, 0] < share * distance[:, -1])
        suspects = rows[np.array([places, nearest])[:, close]]
        controls = rows[np.array([places, neighbour[:, -1]])[:, close]]
        if _share_outcome(outcome, suspects, controls):
            return True
    return False


def fixed_traits(inputs: Floats, outcome: Floats) -> list[int]:
    """Inputs that together single out people, as sex, height and schooling may while all else varies.

    Rows that match on all of them share their outcome. The list is empty if there are no such inputs.
    """
    levels = [np.unique(values, return_inverse=True)[1] for values in inputs.T[:MOST_FIXED_TRAITS]]
    repeating = [at for at, level in enumerate(levels) if level.max() and _matches(level) >= FEWEST_PAIRS]
    finest_first = sorted(repeating, key=lambda at: _matches(levels[at]))
    for start in finest_first[:STARTING_TRAITS]:
        chosen, key = [start], levels[start]
        while not _share_outcome(outcome, *pairs_by_key(key)):
            others = [at for at in repeating if at not in chosen]
            excess = [_excess_matches(key, levels[at]) for at in others]
            if max(excess, default=0) < STANDARD_ERRORS:
                break
            chosen.append(others[int(np.argmax(excess))])
            key = np.unique(_combined(levels[chosen[-1]], key), return_inverse=True)[1]
        else:
            return chosen
    return []


def _share_outcome(outcome: Floats, suspects: Pairs, controls: Pairs) -> bool:
    return bool(likeness(outcome[:, None], suspects, controls).over(SAME_OUTCOME)[0])


def _combined(major: NDArray[np.intp], minor: NDArray[np.intp]) -> NDArray[np.intp]:
    return major * (minor.max() + 1) + minor


def _matches(key: NDArray[np.intp]) -> float:
    """The number of pairs of rows with the same key."""
    sizes = np.unique(key, return_counts=True)[1]
    return float(np.sum(sizes * (sizes - 1) / 2))


def _excess_matches(key: NDArray[np.intp], level: NDArray[np.intp]) -> float:
    """By how many standard errors rows with the same key match on `level` more often than any two rows."""
    chance = _matches(level) / (len(level) * (len(level) - 1) / 2)
    expected = chance * _matches(key)
    return (_matches(_combined(level, key)) - expected) / np.sqrt(expected * (1 - chance) + 1)
