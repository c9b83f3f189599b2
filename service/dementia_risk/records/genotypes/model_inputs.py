"""Single variants as a model's inputs. The name says it all: chr19_44908684_T_C counts C against T."""

from collections.abc import Sequence

import polars as pl

from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.records.genotypes.genotypes import Genotypes, tidy_rsid
from dementia_risk.records.genotypes.matching import effect_copies, match
from dementia_risk.records.genotypes.polygenic import LEAST_SHARE_FOUND

_NAME = r"^chr(?<chromosome>[0-9A-Z]+)_(?<position>\d+)_(?<non_effect>[A-Z]+)_(?<effect>[A-Z]+)$"


def input_names(sites: pl.DataFrame) -> pl.Series:
    """The input name of each site, or null if it lacks a place or an allele."""
    names = sites.select(
        pl.format("chr{}_{}_{}_{}", "chromosome", "position", "other", "counted")
    ).to_series()
    return names.str.extract(_NAME, 0)


def variants_of(rules: Sequence[Input]) -> pl.DataFrame:
    """The inputs that are variants, as `match` takes them. A label starts with the rsID, if there is one."""
    named = pl.DataFrame({"name": [rule.name for rule in rules], "label": [rule.label for rule in rules]})
    return (
        named.with_columns(parts=pl.col("name").str.extract_groups(_NAME))
        .unnest("parts")
        .drop_nulls("effect")
        .with_columns(
            pl.col("position").cast(pl.Int64),
            rsid=tidy_rsid(pl.col("label")),
            lifted_position=pl.lit(None, pl.Int64),
            frequency=pl.lit(None, pl.Float64),
        )
    )


def read_variants(genotypes: Genotypes, variants: pl.DataFrame) -> pl.DataFrame:
    """A column of 0, 1 and 2 for each variant."""
    found = match(variants, genotypes).found
    if len(found) < LEAST_SHARE_FOUND * len(variants):
        raise DataError(
            f"{genotypes.path} has only {len(found)} of the model's {len(variants)} variants. Give "
            "genotypes from the array and genome build that it was trained on, or impute them."
        )
    copies = effect_copies(variants, found, genotypes)
    return pl.DataFrame(copies.T, variants["name"].to_list(), orient="row").fill_nan(None).cast(pl.Int8)
