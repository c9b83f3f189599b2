"""Several rows at one place: a variant that was read twice, or a site of three alleles split over rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.records.genotypes.genotypes import COMPLEMENT, Genotypes, may_be_wanted
from dementia_risk.records.genotypes.packed import Floats, pack

DISPUTED = "Calls taken as missing, because another row at their place disagrees or shows a third allele"


class _Row(NamedTuple):
    counted: str | None
    other: str | None
    copies: Floats

    @property
    def alleles(self) -> set[str]:
        return {allele for allele in (self.counted, self.other) if allele}

    @property
    def is_indel(self) -> bool:
        return any(len(allele) > 1 or allele in "ID" for allele in self.alleles)

    def copies_of(self, allele: str | None) -> Floats:
        if allele == self.counted:
            return self.copies
        return 2 - self.copies if allele == self.other else 0 * self.copies

    def flipped(self) -> "_Row":
        return _Row(COMPLEMENT.get(self.counted or ""), COMPLEMENT.get(self.other or ""), self.copies)


def reconcile(genotypes: Genotypes, wanted: pl.DataFrame | None) -> Genotypes:
    """The genotypes, with each row corrected by the others at its place, so that any of them may be used.

    A call that one row lacks is taken from another. It is missing where rows disagree.
    """
    places = _shared_places(genotypes.sites, wanted)
    if not places:
        return genotypes
    if not genotypes.packed.flags.writeable:
        # A .bed is on disk. Only the wanted part of it is small enough to correct in memory.
        if wanted is None:
            note = {"Places with several rows, which were not compared": len(places)}
            return genotypes._replace(notes=genotypes.notes + Counter(note))
        genotypes = genotypes.only(wanted)
        places = _shared_places(genotypes.sites, wanted)
    disputed = 0
    counted, other = genotypes.sites["counted"], genotypes.sites["other"]
    for sites in places:
        calls = genotypes.copies(np.array(sites))
        rows = [_Row(counted[site], other[site], own) for site, own in zip(sites, calls, strict=True)]
        agreed = np.array([_agreed(row, rows) for row in rows])
        disputed += int((np.isnan(agreed) & ~np.isnan(calls)).any(axis=0).sum())
        genotypes.packed[sites] = pack(np.nan_to_num(agreed, nan=-1).astype(np.int8))
    return genotypes._replace(notes=genotypes.notes + Counter({DISPUTED: disputed}))


def _shared_places(sites: pl.DataFrame, wanted: pl.DataFrame | None) -> list[list[int]]:
    """The row numbers at each place that has several. Without a position, the rsID is the place."""
    position = pl.col("position")
    sites = sites.with_row_index("site").filter(position.is_duplicated())
    sites = sites.filter(position.is_not_null() | pl.col("rsid").is_not_null())
    if sites.is_empty():
        return []
    places = sites.group_by("chromosome", "position", pl.when(position.is_null()).then("rsid")).agg(
        "site", is_wanted=pl.lit(True) if wanted is None else may_be_wanted(wanted).any()
    )
    return places.filter("is_wanted", pl.col("site").list.len() > 1)["site"].to_list()


def _agreed(row: _Row, rows: list[_Row]) -> Floats:
    """The row's calls, in the light of all the rows at its place."""
    answers = [row.copies]
    has_third_allele = np.zeros(len(row.copies), bool)
    for each in rows:
        # An indel is written at the base before it, which it leaves as it is.
        if each is row or not each.alleles or not row.alleles or each.is_indel != row.is_indel:
            continue
        if (
            not row.is_indel
            and len(each.alleles) == 2
            and each.flipped().alleles == row.alleles != each.alleles
        ):
            each = each.flipped()
        if each.alleles <= row.alleles:
            answers.append(each.copies_of(row.counted) if row.counted else 2 - each.copies_of(row.other))
        elif row.is_indel:
            # Indels of different lengths spell the reference differently, so only the counted allele is new.
            has_third_allele |= each.copies > 0
        else:
            for allele in each.alleles - row.alleles:
                has_third_allele |= each.copies_of(allele) > 0
    least, most = np.fmin.reduce(answers), np.fmax.reduce(answers)
    return np.where((least == most) & ~has_third_allele, least, np.nan)
