"""Polygenic scores: each person's sum of weights over the variants found."""

import os
from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.records.genotypes.genotypes import Genotypes
from dementia_risk.records.genotypes.matching import FEWEST_FOR_FREQUENCIES, Matches, found_calls, match
from dementia_risk.records.genotypes.packed import (
    Floats,
    allele_frequency,
    count_genotypes,
    sum_by_person,
)
from dementia_risk.records.genotypes.weights import WORTH, Weights

LEAST_SHARE_FOUND = 2 / 3
_CALLS_AT_ONCE = 30_000_000


class Scores(NamedTuple):
    """The polygenic scores of a file, and the variants behind them."""

    # `polygenic_score`, `share_of_variants_found` and `reason` for each person.
    people: pl.DataFrame
    matches: Matches

    def percentiles(self) -> pl.Series:
        """Each score's percentile, from the published frequencies and taking the variants as independent."""
        worth = self.matches.found[WORTH].to_numpy()
        shares = _genotype_shares(self.matches.found["frequency"].to_numpy())
        means = (shares * worth).sum(axis=1)
        reference = NormalDist(means.sum(), np.sqrt((shares * (worth - means[:, None]) ** 2).sum()))
        scores = self.people["polygenic_score"]
        return pl.Series(
            [None if score is None else round(100 * reference.cdf(score), 1) for score in scores],
            dtype=pl.Float64,
        )


def polygenic_scores(genotypes: Genotypes, weights: Weights) -> Scores:
    """Everyone's score. A variant that the file lacks adds nothing, and a missing call adds its mean."""
    matches = match(weights.variants, genotypes)
    total, called = _sums(genotypes, matches.found)
    people = pl.DataFrame({"total": total, "called": called.astype(int)})
    share = pl.col("called") / len(weights.variants)
    is_enough = share >= LEAST_SHARE_FOUND
    reason = pl.format(
        f"Only {{}} of the score's {len(weights.variants)} variants have a call, and "
        "two thirds are needed. Impute the genotypes, or call the reference sites too.",
        "called",
    )
    columns = people.select(
        polygenic_score=pl.when(is_enough).then(pl.col("total").round(10)),
        share_of_variants_found=share.round(6),
        reason=pl.when(~is_enough).then(reason),
    )
    return Scores(columns, matches)


def _sums(genotypes: Genotypes, found: pl.DataFrame) -> tuple[Floats, Floats]:
    people = len(genotypes.people)
    step = max(1, _CALLS_AT_ONCE // people)
    # From here on, everything is of the allele that the file counts.
    counts_effect = found["counts_effect"].to_numpy()
    worth, published = found[WORTH].to_numpy(), found["frequency"].to_numpy()
    worth = np.where(counts_effect[:, None], worth, worth[:, ::-1])
    published = np.where(counts_effect, published, 1 - published)

    def add(start: int) -> tuple[Floats, Floats]:
        rows = slice(start, start + step)
        block = found_calls(found[rows], genotypes)
        counts = count_genotypes(block, np.ones(people, bool))
        is_measured = (counts.sum(axis=1) >= FEWEST_FOR_FREQUENCIES) | np.isnan(published[rows])
        frequency = np.nan_to_num(np.where(is_measured, allele_frequency(counts), published[rows]), nan=-1)
        when_missing = np.where(frequency < 0, 0, (_genotype_shares(frequency) * worth[rows]).sum(axis=1))
        return sum_by_person(block, np.column_stack([worth[rows], when_missing]), people)

    totals = np.zeros((2, people))
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for sums in pool.map(add, range(0, len(found), step)):
            totals += sums
    return totals[0], len(found) - totals[1]


def _genotype_shares(frequency: Floats) -> Floats:
    """Of 0, 1 and 2 copies, under Hardy-Weinberg equilibrium."""
    return np.column_stack([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])
