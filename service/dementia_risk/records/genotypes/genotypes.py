"""What every format of genotypes has in common."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.records.genotypes.packed import Floats, Packed, unpack

Sites = NDArray[np.intp]

SITE_SCHEMA = pl.Schema(
    {
        "chromosome": pl.String,
        "position": pl.Int64,
        "rsid": pl.String,
        "counted": pl.String,
        "other": pl.String,
    }
)
BYTES_PER_BLOCK = 2**23
_CHROMOSOMES = {"23": "X", "24": "Y", "25": "X", "XY": "X", "26": "MT", "M": "MT"}


class Genotypes(NamedTuple):
    path: Path
    people: list[str]
    # A row per variant, in SITE_SCHEMA. Calls count the `counted` allele. Either allele is null if unseen.
    sites: pl.DataFrame
    # Given ascending rows of `sites`, yields their calls in that order, some variants at a time.
    blocks: Callable[[Sites], Iterator[Packed]]
    # All the calls, where the file holds them in this form.
    packed: Packed | None = None

    def copies(self, sites: Sites) -> Floats:
        """As [sites, people], with NaN for a missing call."""
        distinct, at = np.unique(sites, return_inverse=True)
        blocks = [unpack(block, len(self.people)) for block in self.blocks(distinct)]
        return np.concatenate([np.empty((0, len(self.people))), *blocks])[at]


def of_packed(path: Path, people: list[str], sites: pl.DataFrame, packed: Packed) -> Genotypes:
    def blocks(wanted: Sites) -> Iterator[Packed]:
        step = variants_per_block(len(people))
        return (packed[wanted[start : start + step]] for start in range(0, len(wanted), step))

    return Genotypes(path, people, tidy_sites(sites), blocks, packed)


def variants_per_block(people: int) -> int:
    return max(1, 4 * BYTES_PER_BLOCK // people)


def tidy_sites(sites: pl.DataFrame) -> pl.DataFrame:
    return sites.with_columns(
        tidy_chromosome(pl.col("chromosome")),
        tidy_rsid(pl.col("rsid")),
        pl.col("position").cast(pl.Int64).replace(0, None),
        pl.col("counted", "other").str.to_uppercase().replace(["0", ".", "-", "N"], None),
    )


def tidy_chromosome(names: pl.Expr) -> pl.Expr:
    return names.str.to_uppercase().str.strip_prefix("CHR").replace(_CHROMOSOMES)


def tidy_rsid(names: pl.Expr) -> pl.Expr:
    """Arrays dress rsIDs up, as in GSA-rs7412."""
    return names.str.to_lowercase().str.extract(r"rs\d+", 0)
