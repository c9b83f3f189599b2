"""One person's raw data from a testing company: 23andMe, AncestryDNA, MyHeritage or FamilyTreeDNA."""

import re
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import Genotypes, tidy_sites
from dementia_risk.records.genotypes.packed import pack

# rsID, chromosome, position, and two alleles in one column or two. I and D are an insertion and a deletion.
_ROW = (
    r"(?i)^\s*(?<rsid>[^\s,;]+)[\s,;]+(?<chromosome>\w+)[\s,;]+(?<position>\d{1,12})(?:\.0)?[\s,;]+"
    r"(?<counted>[ACGTDIN0-])[\s,;/]*(?<other>[ACGTDIN0-])?[\s,;]*$"
)
# Comments, empty rows and the header.
_NO_DATA = r"(?i)^[\s,;]*(#|$|rs[ _]?id\b)"


def read_consumer(path: Path, text: str) -> Genotypes:
    lines = pl.Series(text.replace('"', "").split("\n"))
    sites = lines.str.to_uppercase().str.extract_groups(_ROW).struct.unnest()
    is_data = ~lines.str.contains(_NO_DATA)
    if (malformed := is_data & sites["rsid"].is_null()).any() or not is_data.any():
        raise DataError(
            f"{path} is no VCF or PLINK .bed, and line {(malformed.arg_max() or 0) + 1} is not raw data "
            "as 23andMe writes it: rsid, chromosome, position and genotype. Give the file as downloaded."
        )
    is_homozygous = pl.col("other").is_null() | (pl.col("other") == pl.col("counted"))
    sites = (
        sites.filter(is_data)
        .filter(pl.all_horizontal(~pl.col("counted", "other").fill_null("").is_in(["-", "0", "N"])))
        .with_columns(other=pl.when(~is_homozygous).then("other"))
    )
    packed = pack(1 + sites["other"].is_null().to_numpy()[:, None])
    return Genotypes(
        path, [re.sub(r"(?i)(\.(txt|csv|tsv|gz|zip))+$", "", path.name)], tidy_sites(sites), packed
    )
