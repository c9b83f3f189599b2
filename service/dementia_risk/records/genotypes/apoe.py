"""APOE genotype, from the two variants that define it."""

import numpy as np
import polars as pl

from dementia_risk.records.genotypes.genotypes import Genotypes
from dementia_risk.records.genotypes.matching import effect_copies, match
from dementia_risk.records.genotypes.weights import read_weights

# e4 has C at rs429358, and e2 has T at rs7412. e3 has neither, and the very rare e1 has both.
VARIANTS = pl.DataFrame(
    {
        "rsid": ["rs429358", "rs7412"],
        "chromosome": "19",
        "position": [44908684, 44908822],  # GRCh38
        "lifted_position": [45411941, 45412079],  # GRCh37
        "effect": ["C", "T"],
        "non_effect": ["T", "C"],
    }
)
# By copies of those two alleles. One of each could also be e1/e3, which is far rarer than e2/e4.
_GENOTYPES = np.array([["e3/e3", "e2/e3", "e2/e2"], ["e3/e4", "e2/e4", "e1/e2"], ["e4/e4", "e1/e4", "e1/e1"]])


def apoe_panel() -> pl.DataFrame:
    """Two variants are too few to tell the build by, so the other Alzheimer's variants follow them."""
    return pl.concat([VARIANTS, read_weights().variants], how="diagonal")


def find_apoe(genotypes: Genotypes) -> pl.DataFrame:
    """Those of the two variants that the file has, as `match` finds them."""
    return match(apoe_panel(), genotypes).found.filter(pl.col("wanted") < len(VARIANTS))


def read_apoe(genotypes: Genotypes) -> pl.DataFrame:
    """`apoe`, `apoe_e4_carrier` and `apoe_note` for each person."""
    found = find_apoe(genotypes)
    copies = effect_copies(VARIANTS, found, genotypes)
    is_unsure = np.zeros(copies.shape, bool)
    for variant, site in found.select("wanted", "site").iter_rows():
        position = genotypes.sites["position"][site]
        doubted = {person for place, person in genotypes.unsure_apoe if place == position}
        is_unsure[variant] = [person in doubted for person in genotypes.people]
    copies[is_unsure] = np.nan
    e4, e2 = copies
    people = pl.DataFrame(
        {"e4": e4, "e2": e2, "genotype": _GENOTYPES[*np.nan_to_num(copies).astype(int)]}, nan_to_null=True
    )
    lacks_e4, lacks_e2 = pl.col("e4").is_null(), pl.col("e2").is_null()
    apoe = pl.when(~lacks_e4 & ~lacks_e2).then("genotype")
    return people.select(
        apoe=apoe,
        apoe_e4_carrier=pl.coalesce(apoe.str.contains("e4"), pl.col("e4") > 0),
        apoe_note=pl.when(pl.Series(is_unsure[0]))
        .then(
            pl.lit(
                "The call at rs429358 is an unsure imputation or has too few good reads, so APOE is unknown."
            )
        )
        .when(lacks_e4)
        .then(pl.lit("No call at rs429358, so APOE is unknown."))
        .when(pl.Series(is_unsure[1]))
        .then(pl.lit("The call at rs7412 is unsure: e4 is read from rs429358 alone, and e2 is unknown."))
        .when(lacks_e2)
        .then(pl.lit("No call at rs7412: e4 is read from rs429358 alone, and e2 is unknown."))
        .when(apoe == "e2/e4")
        .then(pl.lit("These calls also fit the very rare e1/e3."))
        .when(apoe.str.contains("e1"))
        .then(pl.lit("e1 is very rare; confirm the calls.")),
    )
