"""Hardy-Weinberg equilibrium, from counts of people with 0, 1 and 2 copies as [variants, 3]."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from dementia_risk.model.graph import Floats

Counts = NDArray[np.int64]

_NUMBERS_AT_ONCE = 1_000_000


def hardy_weinberg_p(counts: Counts) -> Floats:
    """The exact test of Wigginton et al. (Am J Hum Genet 2005;76:887), as PLINK gives it."""
    people, rare, observed = _summary(counts)
    p = np.ones(len(counts))
    steps = 2 * np.arange(rare.max(initial=0) // 2 + 1)
    for part in np.array_split(np.arange(len(counts)), 1 + len(counts) * len(steps) // _NUMBERS_AT_ONCE):
        possible = rare[part, None] - steps
        chances = _log_chance(people[part, None], rare[part, None], possible.clip(rare[part, None] % 2))
        own = _log_chance(people[part], rare[part], observed[part])
        p[part] = np.exp(
            chances, where=(possible >= 0) & (chances <= own[:, None] + 1e-9), out=np.zeros(chances.shape)
        ).sum(axis=1)
    return p.clip(max=1)


def out_of_equilibrium(counts: Counts, below_p: float) -> NDArray[np.bool_]:
    """A p-value is at least the chance of the counts seen, so few variants need the whole test."""
    people, rare, observed = _summary(counts)
    chance = np.exp(_log_chance(people, rare, observed))
    fails = chance < below_p
    # Nor can it pass that chance times the number of possible counts.
    doubtful = fails & (chance * (rare // 2 + 1) >= below_p)
    fails[doubtful] = hardy_weinberg_p(counts[doubtful]) < below_p
    return fails


def _summary(counts: Counts) -> tuple[Counts, Counts, Counts]:
    """People, copies of the rarer allele, and heterozygotes."""
    return counts.sum(axis=1), counts[:, 1] + 2 * np.minimum(counts[:, 0], counts[:, 2]), counts[:, 1]


def _log_chance(people: Counts, rare: Counts, heterozygotes: Counts) -> Floats:
    factorial = special.gammaln(np.arange(2 * people.max(initial=0) + 1) + 1)
    homozygotes = (rare - heterozygotes) // 2
    alleles = factorial[2 * people] - factorial[rare] - factorial[2 * people - rare]
    groups = (
        factorial[heterozygotes] + factorial[homozygotes] + factorial[people - heterozygotes - homozygotes]
    )
    return heterozygotes * np.log(2) + factorial[people] - groups - alleles
