"""Packs the leaves of many trees into a few blocks, each with one table of exact Shapley values.

A leaf's Shapley values depend only on which inputs meet the conditions on its path. The conditions of a
block's leaves cut the patients into cells, and its table holds the leaves' summed values for each cell.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats

# Also the most inputs in a block: eight float32 values fill half a cache line.
MOST_DEPTH = 8
# Larger blocks mean fewer look-ups, until the tables outgrow the processor's cache.
CELLS_PER_BLOCK = (4096, 1024, 512, 128)
CELLS_AIMED_AT = 800_000
# How many of the latest blocks a leaf may join, which keeps packing linear in the number of leaves.
OPEN_BLOCKS = 2048


class Condition(NamedTuple):
    input: int
    holds: bytes  # true or false for each of the input's bins


class Leaf(NamedTuple):
    value: float
    path: tuple[tuple[Condition, bool], ...]  # each condition, and whether it holds for the leaf


class Block:
    def __init__(self, leaves: Sequence[Leaf]) -> None:
        self.leaves = leaves
        conditions = sorted({condition for leaf in leaves for condition, _ in leaf.path})
        self.inputs = sorted({condition.input for condition in conditions})
        # By input: the group of each bin, and one bin of each group. No condition divides a group.
        self._examples, groups = [], []
        for position in self.inputs:
            answers = zip(*(holds for owner, holds in conditions if owner == position), strict=True)
            numbers: dict[tuple[int, ...], int] = {}
            group = [numbers.setdefault(answer, len(numbers)) for answer in answers]
            groups.append(np.array(group))
            self._examples.append([group.index(number) for number in numbers.values()])
        shape = [len(examples) for examples in self._examples]
        self.cells = math.prod(shape)
        # By input and bin. A patient's cell is the sum of their bins' steps.
        self.steps = [group * math.prod(shape[axis + 1 :]) for axis, group in enumerate(groups)]

    def table(self, bins: NDArray[np.intp], share: Floats) -> tuple[Floats, float]:
        """Shapley values as [cells, inputs], and the mean score, for a population's [inputs, rows] bins."""
        cell = sum(steps.take(bins[own]) for own, steps in zip(self.inputs, self.steps, strict=True))
        population = np.bincount(cell, share, self.cells)
        examples = dict(zip(self.inputs, np.ix_(*self._examples), strict=True))
        table, mean = np.zeros((self.cells, len(self.inputs))), 0.0
        for leaf in self.leaves:
            meets: dict[int, NDArray[np.bool_]] = {}
            for (own, holds), wanted in leaf.path:
                meets[own] = meets.get(own, True) & (np.frombuffer(holds, bool)[examples[own]] == wanted)
            # One bit for each input on the path, set where the cell meets the leaf's conditions on it.
            pattern = np.zeros([len(own) for own in self._examples], np.intp)
            for bit, met in enumerate(meets.values()):
                pattern += met << bit
            shares = np.bincount(pattern.ravel(), population, 2 ** len(meets))
            by_pattern = np.zeros((len(shares), len(self.inputs)))
            by_pattern[:, [self.inputs.index(own) for own in meets]] = _leaf_game(len(meets)) @ shares
            table += leaf.value * by_pattern.take(pattern.ravel(), axis=0)
            mean += leaf.value * shares[-1]
        return table, mean


@functools.cache
def _leaf_game(players: int) -> Floats:
    """Shapley values of reaching a leaf, as [patient's pattern, player, background row's pattern].

    A mix of the two rows reaches the leaf if it takes from the patient each input that only the patient
    meets, and from the other row each that only it meets (Laberge and Pequignot, arXiv:2209.15123).
    """
    meets = (np.arange(2**players) >> np.arange(players)[:, None] & 1).astype(bool)
    patient, other = meets.T[:, :, None], meets[None]
    needed, barred = patient & ~other, other & ~patient
    ins, outs = needed.sum(axis=1, keepdims=True), barred.sum(axis=1, keepdims=True)
    factorial = np.cumprod(np.arange(players + 1.0).clip(1))
    orders = factorial[ins] * factorial[outs] / factorial[ins + outs]
    reachable = (patient | other).all(axis=1, keepdims=True)
    return reachable * orders * (needed / ins.clip(1) - barred / outs.clip(1))


def pack(leaves: Sequence[Leaf]) -> list[Block]:
    """Few blocks with few cells in all. Every leaf must have a condition."""
    alike = defaultdict(list)
    for leaf in leaves:
        alike[frozenset(condition for condition, _ in leaf.path)].append(leaf)
    conditions = sorted(set().union(*alike))
    numbers = {condition: number for number, condition in enumerate(conditions)}
    paths = [np.array([numbers[condition] for condition in path]) for path in alike]
    owner = np.array([condition.input for condition in conditions])
    for most_cells in CELLS_PER_BLOCK:
        assigned, cells = _assign(paths, owner, most_cells)
        if cells <= CELLS_AIMED_AT:
            break
    members: dict[int, list[Leaf]] = defaultdict(list)
    for block, own in zip(assigned, alike.values(), strict=True):
        members[block] += own
    return [Block(own) for own in members.values()]


def _assign(paths: list[NDArray[np.intp]], owner: NDArray[np.intp], most_cells: int) -> tuple[list[int], int]:
    """Put each path in the block that it enlarges by the smallest factor, or else in a new one."""
    lacks = np.ones((len(owner), len(paths)), bool)
    # n conditions on one input cut it into at most n + 1 groups.
    groups = np.ones((owner.max() + 1, len(paths)), np.float32)
    cells, width = np.ones(len(paths)), np.zeros(len(paths))
    assigned, blocks = [], 0
    for path in paths:
        inputs, of_input = np.unique(owner[path], return_inverse=True)
        offered = slice(max(0, blocks - OPEN_BLOCKS), blocks + 1)  # the last is empty
        before = groups[inputs, offered]
        after = before + np.eye(len(inputs), dtype=np.float32)[:, of_input] @ lacks[path, offered]
        growth = after.prod(axis=0, dtype=float) / before.prod(axis=0, dtype=float)
        new_width = width[offered] + (before == 1).sum(axis=0)
        fits = ((cells[offered] * growth <= most_cells) | (growth == 1)) & (new_width <= MOST_DEPTH)
        fits[-1] = True
        best = int(np.where(fits, growth, np.inf).argmin())
        block = offered.start + best
        lacks[path, block], groups[inputs, block], width[block] = False, after[:, best], new_width[best]
        cells[block] *= growth[best]
        blocks = max(blocks, block + 1)
        assigned.append(block)
    return assigned, int(cells[:blocks].sum())
