"""A polygenic score's weights, from a file in the PGS Catalog's format."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import tidy_chromosome, tidy_rsid
from dementia_risk.records.tables.opening import worded_errors
from dementia_risk.records.tables.source import Source

BELLENGUEZ = Path(__file__).with_name("bellenguez.tsv")
WORTH = ["dosage_0_weight", "dosage_1_weight", "dosage_2_weight"]
_NUMBERS = ["effect_weight", *WORTH, "allelefrequency_effect", "chr_position", "hm_pos"]
# Past any position or weight, and far short of a sum that overflows.
_LARGEST_NUMBER = 1e12
_COMPLEX = ["is_haplotype", "is_diplotype", "is_interaction"]
_TEXTS = ["rsid", "hm_rsid", "chr_name", "hm_chr", "effect_allele", "other_allele", "hm_inferotherallele"]


class Weights(NamedTuple):
    name: str
    # A row per variant: what `matching.match` needs, and WORTH for 0, 1 and 2 copies of the effect allele.
    variants: pl.DataFrame


def read_weights(path: Path = BELLENGUEZ) -> Weights:
    """The weights in a scoring file; by default the bundled ones for Alzheimer's disease."""
    source = Source(path)
    with worded_errors(source), source.open_text(source.encoding()) as text:
        preamble = ""
        while (header := source.read_line(text)) and not re.search(r"(?i)^[^#]*effect_allele", header):
            preamble += header
        if not header:
            raise DataError(f"{path} has no column effect_allele. Give a scoring file from the PGS Catalog.")
        separator = max("\t,;", key=header.count)
        names = [name.strip(' "\n').lower() for name in header.split(separator)]
        rows = text.read()
        unended = rows[rows.rfind("\n") + 1 :]
        if unended.strip() and unended.count(separator) < header.count(separator):
            raise DataError(f"{path} is cut short in its last row. Download it again.")
        table = pl.read_csv(
            io.StringIO(rows),
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(names, pl.String),
        )
    stated = dict(re.findall(r"(?m)^#(\w+)=([^\t\n]*)", preamble))
    if stated.get("weight_type", "").strip().lower() in ("or", "hr", "odds ratio", "hazard ratio"):
        raise DataError(
            f"{path} says that its weights are ratios, which cannot be added up. Put their logarithms under "
            "effect_weight, and set weight_type=beta."
        )
    return Weights(stated.get("pgs_id") or stated.get("pgs_name") or path.name, _variants(path, table))


def _variants(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    def refuse(faulty: pl.Expr, cause: str) -> None:
        if len(rows := table.select(faulty).to_series().arg_true()):
            raise DataError(f"{path}, variant {rows[0] + 1}: {cause}")

    def flag(name: str) -> pl.Expr:
        return pl.col(name).str.to_lowercase().is_in(["true", "t", "1", "yes"]).fill_null(False)

    table = table.select(pl.all().str.strip_chars().replace(["", "NA"], None))
    table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    if table.is_empty():
        raise DataError(f"{path} lists no variants. Give a scoring file from the PGS Catalog.")
    absent = {*_NUMBERS, *_COMPLEX, *_TEXTS, "is_dominant", "is_recessive"} - set(table.columns)
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    refuse(
        pl.any_horizontal(map(flag, _COMPLEX))
        | ~pl.col("effect_allele").str.contains("(?i)^[ACGT]+$").fill_null(False),
        "its effect_allele must be bases. Haplotypes, HLA types and interactions cannot be scored.",
    )
    for name in _NUMBERS:
        is_number = pl.col(name).cast(pl.Float64, strict=False).abs().lt(_LARGEST_NUMBER).fill_null(False)
        refuse(pl.col(name).is_not_null() & ~is_number, f"{name} must be a number with a decimal point.")
    table = table.with_columns(pl.col(_NUMBERS).cast(pl.Float64))
    refuse(
        ~pl.col("allelefrequency_effect").is_between(0, 1),
        "allelefrequency_effect must be a share from 0 to 1, not a percentage.",
    )

    weight, dominant, recessive = pl.col("effect_weight"), flag("is_dominant"), flag("is_recessive")
    # Multiplying by 0 keeps a missing weight missing, so that it is refused below.
    by_copies = [
        weight * 0,
        weight * pl.when(recessive).then(0).otherwise(1),
        weight * pl.when(dominant | recessive).then(1).otherwise(2),
    ]
    inferred = pl.col("hm_inferotherallele").str.extract("^[ACGT]+$", 0)
    table = table.select(
        *(pl.coalesce(name, worth) for name, worth in zip(WORTH, by_copies, strict=True)),
        rsid=tidy_rsid(pl.coalesce("hm_rsid", "rsid")),
        chromosome=tidy_chromosome(pl.coalesce("hm_chr", "chr_name")),
        position=pl.col("chr_position").cast(pl.Int64, strict=False),
        lifted_position=pl.col("hm_pos").cast(pl.Int64, strict=False),
        effect=pl.col("effect_allele").str.to_uppercase(),
        non_effect=pl.coalesce("other_allele", inferred).str.to_uppercase(),
        frequency="allelefrequency_effect",
    )
    refuse(
        pl.any_horizontal(pl.col(WORTH).is_null()), "it has no effect_weight. Fill it in or remove the row."
    )
    return table
