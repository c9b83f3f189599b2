"""Finds wanted variants in a genotype file by place and alleles, in either build and on either strand."""

from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.records.genotypes.genotypes import COMPLEMENT, Genotypes
from dementia_risk.records.genotypes.packed import (
    NO_CALLS,
    Floats,
    Packed,
    allele_frequency,
    count_genotypes,
    unpack,
)

# Files differ by a few bases in where they place an insertion or deletion.
MOST_BASES_APART = 50
# The file is on one strand if at least this share of its telling variants are.
ONE_STRAND_SHARE = 0.995
# Otherwise an allele frequency may tell a variant's strand: from this many people, and with these odds.
FEWEST_FOR_FREQUENCIES = 50
LEAST_ODDS = 100
_MOST_COMPARED = 500


class Matches(NamedTuple):
    """Where the wanted variants are in a file."""

    # The wanted variants that were found, in the file's order. `wanted` and `site` are row numbers;
    # `counts_effect` is false where calls count the other allele, and `is_blind` true where the site's
    # calls say nothing of the variant.
    found: pl.DataFrame
    # A/T and C/G variants that are in the file, but on a strand that cannot be told.
    unresolved: int


def match(wanted: pl.DataFrame, genotypes: Genotypes) -> Matches:
    """Find variants in a file.

    `wanted` has the columns rsid, chromosome, position, lifted_position, effect, non_effect and frequency.
    """
    variants = wanted.with_row_index("wanted")
    sites = genotypes.sites.with_row_index("site").rename({"position": "place"})

    # Raw data and PLINK name no alleles where nobody has a call.
    blank = sites.filter(pl.col("counted").is_null(), pl.col("other").is_null())

    def by_place(column: str) -> pl.DataFrame:
        pairs = variants.join(sites, left_on=["chromosome", column], right_on=["chromosome", "place"])
        return _with_alleles(pairs).with_columns(pl.lit(True).alias("is_placed"))

    # The build is the one in which more variants are found. The other must not add chance matches.
    by_build = {column: by_place(column) for column in ("position", "lifted_position")}
    column = max(by_build, key=lambda name: len(by_build[name]))
    placed = by_build[column]
    # Most rsIDs lead to the very site that the place has led to, whose alleles need no second look.
    is_elsewhere = (pl.col("chromosome") != pl.col("chromosome_right")) | (pl.col(column) != pl.col("place"))
    elsewhere = variants.lazy().join(sites.lazy(), on="rsid").filter(is_elsewhere.fill_null(True)).collect()
    named = _with_alleles(elsewhere).with_columns(pl.lit(False).alias("is_placed"))
    found_by_rsid = len(named) + int((placed["rsid"] == placed["rsid_right"]).sum())
    # Where positions have found their share, the build is known, and an rsID far from its place is wrong.
    is_near = pl.lit(True)
    if 2 * len(placed) >= found_by_rsid:
        is_near = ((pl.col(column) - pl.col("place")).abs() <= MOST_BASES_APART).fill_null(True)
    kept = [
        *variants.columns,
        "site",
        "counts_effect",
        "is_flipped",
        "is_ambiguous",
        "tells_strand",
        "is_placed",
        "is_blind",
        "is_lone",
    ]
    pairs = pl.concat([placed.select(kept), named.filter(is_near).select(kept)])
    # Without the other allele, nothing says which of two variants at one place is meant.
    if pairs["non_effect"].has_nulls():
        is_only_site = pl.col("site").n_unique().over("wanted") == 1
        pairs = pairs.filter(pl.col("non_effect").is_not_null() | is_only_site)
    if pairs["wanted"].n_unique() < len(pairs):
        pairs = pairs.sort("is_blind", "is_flipped", "is_lone", ~pl.col("is_placed"), "site")
        pairs = pairs.unique("wanted", keep="first")
    found = _with_strand(pairs.sort("site", "wanted"), genotypes)
    rest = variants.join(found, on="wanted", how="anti")
    uncalled = pl.concat(
        own.select(*variants.columns, "site", counts_effect=True, is_blind=False)
        for own in (
            rest.join(blank, left_on=["chromosome", column], right_on=["chromosome", "place"]),
            rest.join(blank, on="rsid").filter(is_near),
        )
    ).unique("wanted", keep="first")
    uncalled = uncalled.filter(np.isnan(_effect_frequency(uncalled, genotypes)))
    known = pl.concat([found.drop_nulls("counts_effect"), uncalled], how="diagonal")
    return Matches(known.sort("site", "wanted"), found["counts_effect"].null_count())


def _with_alleles(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose alleles agree. An A/T or C/G variant is taken as it is written, for now."""
    effect, non_effect, counted, other = map(pl.col, ("effect", "non_effect", "counted", "other"))

    def complement(allele: pl.Expr) -> pl.Expr:
        return allele.replace_strict(COMPLEMENT, default="?")

    def agrees(first: pl.Expr, second: pl.Expr) -> pl.Expr:
        return ((counted == first).fill_null(True) & (other == second).fill_null(True)) & (
            counted.is_not_null() | other.is_not_null()
        )

    # Testing companies write the longer allele as I, and the shorter as D.
    longer = (effect.str.len_bytes().cast(int) - non_effect.str.len_bytes()).sign()
    is_lettered = counted.is_in(["I", "D"]) & (longer != 0)
    # Lazily, so that each complement is worked out once.
    plan = pairs.lazy().with_columns(
        pl.when(is_lettered)
        .then(sign.replace_strict({1: "I", -1: "D"}, default=None))
        .otherwise(name)
        .alias(f"_{name}")
        for name, sign in (("effect", longer), ("non_effect", -longer))
    )
    effect, non_effect = pl.col("_effect"), pl.col("_non_effect")
    # An unstated other allele is whichever the file has beside the effect allele.
    non_effect = pl.coalesce(
        non_effect, pl.when(counted != effect).then(counted).otherwise(other), pl.lit("?")
    )
    plan = plan.with_columns(non_effect.alias("_non_effect"))
    non_effect = pl.col("_non_effect")
    can_flip = (
        pl.col("non_effect").is_not_null() & (complement(effect) != "?") & (complement(non_effect) != "?")
    )
    plan = plan.with_columns(
        same=agrees(effect, non_effect),
        swapped=agrees(non_effect, effect),
        flipped=can_flip & agrees(complement(effect), complement(non_effect)),
        flipped_swapped=can_flip & agrees(complement(non_effect), complement(effect)),
        is_ambiguous=(complement(effect) == non_effect) & (non_effect != "?"),
    )
    is_flipped = ~(pl.col("same") | pl.col("swapped"))
    # A site that shows one base has it with or without the insertion or deletion that follows.
    is_lone = counted.is_null() | other.is_null()
    is_long = (effect.str.len_bytes() > 1) | (non_effect.str.len_bytes() > 1)
    is_blind = (is_lone & is_long & (pl.coalesce(counted, other).str.len_bytes() == 1)).fill_null(False)
    plan = plan.filter(pl.any_horizontal("same", "swapped", "flipped", "flipped_swapped")).with_columns(
        counts_effect=pl.col("same") | (is_flipped & pl.col("flipped")),
        is_flipped=is_flipped,
        tells_strand=~pl.col("is_ambiguous") & ~is_lettered.fill_null(False) & ~is_blind,
        is_lone=is_lone,
        is_blind=is_blind,
    )
    return plan.collect()


def _with_strand(pairs: pl.DataFrame, genotypes: Genotypes) -> pl.DataFrame:
    """An A/T or C/G variant reads the same on both strands, so the file's other variants must tell which."""
    telling = pairs.filter("tells_strand")["is_flipped"].to_numpy()
    flipped_share = telling.mean() if len(telling) else 0.5
    is_flipped: pl.Expr | pl.Series
    if max(flipped_share, 1 - flipped_share) >= ONE_STRAND_SHARE:
        is_flipped = pl.lit(bool(flipped_share > 0.5))
    else:
        is_flipped = _flipped_by_frequency(pairs, genotypes, flipped_share)
    counts_effect = pl.col("counts_effect")
    return pairs.with_columns(
        counts_effect=pl.when("is_ambiguous").then(counts_effect != is_flipped).otherwise(counts_effect)
    )


def _flipped_by_frequency(pairs: pl.DataFrame, genotypes: Genotypes, flipped_share: float) -> pl.Series:
    """Whether each variant is on the other strand, or null where allele frequencies cannot tell.

    How far they may stray from the published ones, by ancestry or chance, is measured on the other variants.
    """
    is_flipped = pl.Series([None] * len(pairs), dtype=pl.Boolean)
    known = pairs.with_row_index("row").drop_nulls("frequency")
    checks, asked = known.filter(~pl.col("is_ambiguous")).head(_MOST_COMPARED), known.filter("is_ambiguous")
    if len(genotypes.people) < FEWEST_FOR_FREQUENCIES or len(checks) < 10 or asked.is_empty():
        return is_flipped

    def stray(seen: Floats, variants: pl.DataFrame) -> Floats:
        # On this scale, rare and common alleles stray alike.
        return np.abs(np.arcsin(np.sqrt(seen)) - np.arcsin(np.sqrt(variants["frequency"].to_numpy())))

    usual = np.nanmean(stray(_effect_frequency(checks, genotypes), checks)) + 0.01
    seen = _effect_frequency(asked, genotypes)
    log_odds = (stray(seen, asked) - stray(1 - seen, asked)) / usual + np.log(
        flipped_share / (1 - flipped_share)
    )
    is_told = np.abs(log_odds) > np.log(LEAST_ODDS)
    return is_flipped.scatter(asked["row"].filter(is_told), log_odds[is_told] > 0)


def _effect_frequency(found: pl.DataFrame, genotypes: Genotypes) -> Floats:
    calls = found_calls(found, genotypes)
    counted = allele_frequency(count_genotypes(calls, np.ones(len(genotypes.people), bool)))
    return np.where(found["counts_effect"], counted, 1 - counted)


def found_calls(found: pl.DataFrame, genotypes: Genotypes) -> Packed:
    """The packed calls of the variants that `match` found, a row for each."""
    calls = genotypes.packed.take(found["site"].to_numpy(), axis=0)
    calls[found["is_blind"].to_numpy()] = NO_CALLS
    return calls


def effect_copies(wanted: pl.DataFrame, found: pl.DataFrame, genotypes: Genotypes) -> Floats:
    """Copies of the effect allele, as [wanted, people]. NaN where a variant was not found or not called."""
    copies = np.full((len(wanted), len(genotypes.people)), np.nan)
    counted = unpack(found_calls(found, genotypes), len(genotypes.people))
    copies[found["wanted"]] = np.where(found["counts_effect"].to_numpy()[:, None], counted, 2 - counted)
    return copies
