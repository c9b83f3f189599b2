"""One person's raw data from a testing company: 23andMe, AncestryDNA, MyHeritage or FamilyTreeDNA."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import AUTOSOMES, Genotypes, tidy_sites
from dementia_risk.records.genotypes.packed import pack
from dementia_risk.records.genotypes.repeats import DISPUTED

# rsID, chromosome, position, and two alleles in one column or two. I and D are an insertion and a deletion.
# 23andMe leaves the genotype empty on a woman's Y.
_ROW = (
    r"(?i)^\s*(?<rsid>[^\s,;]+)[\s,;]+(?<chromosome>\w+)[\s,;]+(?<position>\d{1,12})(?:\.0)?[\s,;]+"
    r"(?<counted>[ACGTDIN0-])?[\s,;/]*(?<other>[ACGTDIN0-])?[\s,;]*$"
)
# Comments, empty rows and the header.
_NO_DATA = r"(?i)^[\s,;]*(#|$|rs[ _]?id\b)"


def read_consumer(path: Path, text: str) -> Genotypes:
    """The genotypes in a file's text. The person is named after the file."""
    lines = pl.Series(text.replace('"', "").split("\n"))
    sites = lines.str.to_uppercase().str.extract_groups(_ROW).struct.unnest()
    is_data = ~lines.str.contains(_NO_DATA)
    if (malformed := is_data & sites["rsid"].is_null()).any() or not is_data.any():
        raise DataError(
            f"{path} is no VCF or PLINK .bed, and line {(malformed.arg_max() or 0) + 1} is not raw data "
            "as 23andMe writes it: rsid, chromosome, position and genotype. Give the file as downloaded."
        )
    sites, copies, disputed = _calls(sites.filter(is_data))
    person = re.sub(r"(?i)(\.(txt|csv|tsv|gz|zip))+$", "", path.name)
    return Genotypes(path, [person], sites, pack(copies.to_numpy()[:, None]), Counter({DISPUTED: disputed}))


def _calls(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, int]:
    """A row without a call stays, with no alleles, since a missing call is not an absent variant.

    Gives the sites, their copies, and the number of places whose rows disagree.
    """
    counted, other, position = pl.col("counted"), pl.col("other"), pl.col("position")
    sites = tidy_sites(rows.with_columns(is_single=other.is_null())).with_columns(
        other=pl.when(pl.col("is_single") & ~pl.col("chromosome").is_in(AUTOSOMES))
        .then(counted)
        .otherwise(other)
    )
    call = pl.when(counted < other).then(counted + other).otherwise(other + counted)
    sites = sites.with_columns(call=call, is_lettered=counted.is_in(["I", "D"]))
    # Arrays read some places twice, and nothing says which of two answers is right.
    probe = pl.struct("chromosome", "position", "is_lettered")
    disputed = (
        sites.drop_nulls(["call", "position"])
        .filter(position.is_duplicated())
        .unique(["chromosome", "position", "is_lettered", "call"])
        .filter(probe.is_duplicated())
    )
    is_called = pl.col("call").is_not_null() & ~probe.is_in(disputed.select(probe).to_series().implode())
    sites = sites.with_columns(
        counted=pl.when(is_called).then(counted),
        other=pl.when(is_called & (other != counted)).then(other),
        copies=pl.when(is_called).then(1 + (other == counted)).otherwise(-1),
    )
    return sites.select(rows.columns), sites["copies"], disputed.n_unique(["chromosome", "position"])
