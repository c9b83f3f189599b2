"""Exports a sum of trees as look-ups in tables of exact Shapley values."""

import math
import statistics
from collections.abc import Sequence

import numpy as np
import onnx

from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError
from dementia_training.export.additive import Term, explain_terms
from dementia_training.export.tree_blocks import Block, Leaf, pack
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.bins import Bins
from dementia_training.preprocessing.sample import Sample

MOST_TABLE_MB = 256
# The blocks of a shelf are added up in float32, and the shelves in float64. Large shelves are faster, and
# the first size is taken whose rounding moves a typical score by no more than this share of its scale.
BLOCKS_PER_SHELF = (48, 16, 4, 1)
ROUNDING_AIMED_AT = 4e-7
# A run's working tensors should stay in the processor's cache.
NUMBERS_PER_RUN = 2_000_000
FEWEST_ROWS_PER_RUN = 16


def explain_leaves(
    graph: GraphBuilder,
    values: str,
    bins: Bins,
    trees: Sequence[Sequence[Leaf]],
    intercept: float,
    background: Sample,
) -> Explained:
    """Add the sum of the leaves that `values` reach, and its Shapley values against `background`."""
    baseline, leaves = intercept, []
    for tree in trees:
        # A tree's level changes no Shapley value, and would only use up the tables' precision.
        level = statistics.fmean(leaf.value for leaf in tree)
        baseline += level
        leaves += [Leaf(leaf.value - level, leaf.path) for leaf in tree if leaf.path]
    if not leaves:  # too few rows for any split
        inputs = len(background.inputs)
        return explain_terms(
            graph, values, [Term.polynomial([0]).missing_as(0)] * inputs, np.zeros(inputs), baseline
        )

    shelves = _Shelves(pack(leaves), bins, background)
    baseline += shelves.mean_score
    contributions = shelves.build(graph, bins.build(graph, values))
    score = graph.op("Add", graph.op("ReduceSum", contributions, [1], keepdims=0), baseline)
    return Explained(score, contributions, baseline)


class _Shelves:
    """All the blocks' tables as one, and the way to a patient's cells in it."""

    def __init__(self, blocks: list[Block], bins: Bins, background: Sample) -> None:
        inputs, width = len(background.inputs), max(len(block.inputs) for block in blocks)
        starts = np.cumsum([0, *(block.cells for block in blocks)])
        _check_size(starts[-1] * width + len(blocks) * inputs * (bins.missing + 1 + width))

        population = np.nan_to_num(bins.transform(background.values), nan=bins.missing).T.astype(np.intp, "C")
        share = background.weight / background.weight.sum()
        tables, means = zip(*(block.table(population, share) for block in blocks), strict=True)
        self.mean_score = float(sum(means))
        largest = np.zeros((len(blocks), inputs))
        for own, block, table in zip(largest, blocks, tables, strict=True):
            own[block.inputs] = np.abs(table).max(axis=0)
        scale = 1.0 if background.kind == "risk" else float(np.nanstd(background.outcome))
        slots, units = _shelve(largest, scale)

        self.table = np.zeros((starts[-1], width), np.float32)
        self.steps = np.zeros((inputs, bins.missing + 1, len(units) * slots), np.float32)
        # Sends each column of a block's table to its input. An empty slot sends nothing.
        self.spread = np.zeros((len(units), inputs, width, slots), np.float32)
        for number, (block, table) in enumerate(zip(blocks, tables, strict=True)):
            shelf, slot = divmod(number, slots)
            # Rounding the running total keeps each row's sum, the score, within half a unit.
            rounded = np.diff((table.cumsum(axis=1) / units[shelf]).round(), prepend=0) * units[shelf]
            self.table[starts[number] : starts[number + 1], : len(block.inputs)] = rounded
            self.steps[block.inputs, :, number] = block.steps
            self.steps[0, :, number] += starts[number]
            self.spread[shelf, block.inputs, range(len(block.inputs)), slot] = 1

    def build(self, graph: GraphBuilder, bins: str) -> str:
        """Contributions, given the bins as [inputs, rows]."""
        shelves, inputs, width, slots = self.spread.shape
        bins_each, blocks = self.steps.shape[1:]
        rows = NUMBERS_PER_RUN // (blocks * (inputs + 2 * width))
        graph.rows_per_run = min(graph.rows_per_run, max(FEWEST_ROWS_PER_RUN, rows))

        entry = graph.op("Add", bins, np.arange(inputs, dtype=np.int32)[:, None] * bins_each)
        steps = graph.op("Reshape", graph.op("Gather", self.steps.reshape(-1, blocks), entry), [0, -1])
        # A product with ones, because onnxruntime's ReduceSum is several times slower along this axis.
        cell = graph.op("MatMul", np.ones((1, inputs), np.float32), steps)
        by_block = graph.op("Transpose", graph.op("Reshape", cell, [-1, blocks]))
        first = graph.op("Mul", graph.op("Cast", by_block, to=onnx.TensorProto.INT32), np.int32(width))
        each = graph.op(
            "Add", graph.op("Reshape", first, [shelves, 1, -1]), np.arange(width, dtype=np.int32)[:, None]
        )
        # Number by number takes half the time of Gather, which copies each cell with a call of its own.
        found = graph.op("GatherElements", self.table.ravel(), graph.op("Reshape", each, [-1]))
        by_shelf = graph.op(
            "MatMul",
            self.spread.reshape(shelves, inputs, -1),
            graph.op("Reshape", found, [shelves, width * slots, -1]),
        )
        return graph.op("Transpose", graph.op("ReduceSum", graph.to_float64(by_shelf), [0], keepdims=0))


def _shelve(largest: Floats, scale: float) -> tuple[int, Floats]:
    """The blocks per shelf and each shelf's unit, from the largest values as [blocks, inputs].

    Multiples of a shelf's unit add up in float32 with no rounding, so every batch gives the same answer.
    """
    for most in BLOCKS_PER_SHELF:
        slots = math.ceil(len(largest) / math.ceil(len(largest) / most))
        largest_sums = np.add.reduceat(largest, range(0, len(largest), slots)).max(axis=1)
        units = np.ldexp(1.0, np.frexp(1.001 * largest_sums)[1] - 24)
        if math.sqrt(slots * units @ units / 12) <= ROUNDING_AIMED_AT * scale:
            break
    return slots, units


def _check_size(numbers: int) -> None:
    # The limit also keeps cell numbers below 2**24, where float32 is exact: only wide tables grow large.
    megabytes = numbers * 4 / 1e6
    if megabytes > MOST_TABLE_MB:
        raise RecipeError(
            f"learners: explaining these trees exactly needs {megabytes:.0f} MB of tables, and the limit is "
            f"{MOST_TABLE_MB} MB. Lower `depth` or `trees`, or keep fewer inputs with `select`."
        )
