"""What every format of genotypes has in common."""

from collections import Counter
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
COMPLEMENT = {"A": "T", "T": "A", "C": "G", "G": "C"}
_CHROMOSOMES = {"23": "X", "24": "Y", "25": "X", "XY": "X", "26": "MT", "M": "MT"}


class Genotypes(NamedTuple):
    """The calls of some people at some variants."""

    path: Path
    people: list[str]
    # A row per variant, in SITE_SCHEMA. Calls count the `counted` allele. Either allele is null if unseen.
    sites: pl.DataFrame
    # A row for each of `sites`. That of a .bed stays on disk.
    packed: Packed
    # What was left out or taken as missing, in words for the user, and how often.
    notes: Counter[str] = Counter()
    # The position and person of each call at APOE's variants that is too weak to report.
    unsure_apoe: tuple[tuple[int, str], ...] = ()
    # Those of the whole file, where `sites` is only a part of it.
    chromosomes: frozenset[str] = frozenset()

    def copies(self, sites: Sites) -> Floats:
        """Copies of the counted allele, as [sites, people], with NaN for a missing call."""
        return unpack(self.packed[sites], len(self.people))

    def only(self, wanted: pl.DataFrame) -> "Genotypes":
        """A copy in memory of the sites that may be among the `wanted` variants."""
        # A site's other rows may lack its rsID.
        places = self.sites.filter(may_be_wanted(wanted))["position"]
        is_kept = may_be_wanted(wanted) | pl.col("position").is_in(places.implode())
        rows = self.sites.select(is_kept).to_series().arg_true().to_numpy()
        chromosomes = self.chromosomes or frozenset(self.sites["chromosome"].unique().drop_nulls())
        return self._replace(sites=self.sites[rows], packed=self.packed[rows], chromosomes=chromosomes)

    def worded_notes(self) -> list[str]:
        """A sentence for each of `notes`."""
        return [f"{note}: {count:,}." for note, count in self.notes.items() if count]


def may_be_wanted(wanted: pl.DataFrame) -> pl.Expr:
    """Whether a site has the rsID of a wanted variant, or its position in either build."""
    places = pl.concat([wanted["position"], wanted["lifted_position"]])
    is_wanted = pl.col("position").is_in(places.implode()) | pl.col("rsid").is_in(wanted["rsid"].implode())
    return is_wanted.fill_null(False)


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
