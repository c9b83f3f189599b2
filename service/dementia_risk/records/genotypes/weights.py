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
_STATEMENT = re.compile(r'(?m)^[ "]*# *(\w+) *[=:]([^\t\n]*)')
_RATIO = re.compile(r"(?i)(?<![a-z])(ORs?|HRs?|RRs?)(?![a-z])|odds|ratio|relative.risk|exp\(")
_LOGARITHM = re.compile(r"(?i)log(?!istic)|(?<![a-z])ln|^beta")
_FEWEST_TO_JUDGE = 5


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
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise DataError(f"{path} has two columns named {repeated[0]}. Remove or rename one.")
        names = [name or f"column {number}" for number, name in enumerate(names, 1)]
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
    stated = {key.lower(): value.strip(' ",;') for key, value in _STATEMENT.findall(preamble)}
    variants = _variants(path, table)
    _refuse_ratios(path, stated.get("weight_type", ""), table)
    return Weights(stated.get("pgs_id") or stated.get("pgs_name") or path.name, variants)


def _refuse_ratios(path: Path, weight_type: str, table: pl.DataFrame) -> None:
    """Odds and hazard ratios multiply, so their sum means nothing."""
    # The Catalog's first format states the type in every row.
    types = {weight_type, *(table["weight_type"].drop_nulls().unique() if "weight_type" in table else [])}
    if any(_RATIO.search(each) and not _LOGARITHM.search(each) for each in types):
        raise DataError(
            f"{path} says that its weights are ratios, which cannot be added up. Put their logarithms under "
            "effect_weight, and set weight_type=beta."
        )
    if "effect_weight" not in table or any(map(_LOGARITHM.search, types)):
        return
    weights = table["effect_weight"].str.strip_chars().cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    # Logarithms gather around 0 and ratios around 1. Counts of risk alleles are whole numbers.
    is_near_one = (weights > 0.7) & (weights < 1.5) & (weights != 1)
    if len(weights) >= _FEWEST_TO_JUDGE and weights.min() > 0 and is_near_one.mean() > 0.75:
        raise DataError(
            f"{path}: effect_weight is always positive and mostly near 1, as odds ratios are, and those "
            "cannot be added up. Put their logarithms there. If these are logarithms, start the file with "
            "the line #weight_type=beta"
        )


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
