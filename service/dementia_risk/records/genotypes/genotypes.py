"""What every format of genotypes has in common."""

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
# Everyone has two copies of these, so a single allele is half a call.
AUTOSOMES = [str(number) for number in range(1, 23)]
_CHROMOSOMES = {"23": "X", "24": "Y", "25": "X", "XY": "X", "26": "MT", "M": "MT"}


class Genotypes(NamedTuple):
    """The calls of some people at some variants."""

    path: Path
    people: list[str]
    # A row per variant, in SITE_SCHEMA. Calls count the `counted` allele. Either allele is null if unseen.
    sites: pl.DataFrame
    # A row for each of `sites`. That of a .bed stays on disk.
    packed: Packed

    def copies(self, sites: Sites) -> Floats:
        """Copies of the counted allele, as [sites, people], with NaN for a missing call."""
        return unpack(self.packed[sites], len(self.people))


def tidy_sites(sites: pl.DataFrame) -> pl.DataFrame:
    """The sites, spelled one way whatever the format. An unknown position or allele is null."""
    return sites.with_columns(
        tidy_chromosome(pl.col("chromosome")),
        tidy_rsid(pl.col("rsid")),
        pl.col("position").cast(pl.Int64).replace(0, None),
        pl.col("counted", "other").str.to_uppercase().replace(["0", ".", "-", "N"], None),
    )


def tidy_chromosome(names: pl.Expr) -> pl.Expr:
    """1 to 22, X, Y or MT, from such spellings as chr1, 23 and M."""
    return names.str.to_uppercase().str.strip_prefix("CHR").replace(_CHROMOSOMES)


def tidy_rsid(names: pl.Expr) -> pl.Expr:
    """The bare rsID in a name such as GSA-rs7412, or null."""
    return names.str.to_lowercase().str.extract(r"rs\d+", 0)
