"""Selection as gene expression studies do it: limma's moderated t, SAM, or the largest variance.

These read the values themselves, on a log scale, since they lean on what the genes have in common.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy import optimize, special

from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError
from dementia_training.preprocessing.sample import Sample

SAM_PERMUTATIONS = 100
# A gene needs this many degrees of freedom to be tested.
_FEWEST_FREEDOMS = 2


class Tested(NamedTuple):
    """By input; NaN where one cannot be tested."""

    statistic: Floats
    # Cases less controls; for a continuous outcome, the change for each unit of it.
    log_fold_change: Floats
    # Computed only on request, because SAM's takes permutations.
    adjusted_p: Callable[[], Floats]


class _Regressions:
    """Weighted regressions of every column on the outcome, each over the rows that have it."""

    def __init__(self, values: Floats, weight: Floats) -> None:
        present = ~np.isnan(values)
        self.weight, self.rows = weight[:, None] * present, present.sum(axis=0)
        self.total = self.weight.sum(axis=0).clip(1e-300)
        values = np.where(present, values, 0)
        centred = values - (self.weight * values).sum(axis=0) / self.total
        self.weighted = self.weight * centred
        self.squares = (self.weighted * centred).sum(axis=0)
        self.varies = self.squares > 1e-20 * (self.weight * values**2).sum(axis=0)

    def on(self, outcome: Floats) -> tuple[Floats, Floats, Floats]:
        """The slope, the residual variance, and the slope's variance for each unit of that."""
        outcome = outcome - outcome.mean(axis=-1, keepdims=True)
        spread = outcome**2 @ self.weight - (outcome @ self.weight) ** 2 / self.total
        is_testable = self.varies & (self.rows - 2 >= _FEWEST_FREEDOMS) & (spread > 1e-10 * outcome.var())
        spread = np.where(is_testable, spread, np.nan)
        slope = outcome @ self.weighted / spread
        return slope, (self.squares - slope**2 * spread).clip(0) / (self.rows - 2).clip(1), 1 / spread


def limma(sample: Sample) -> Tested:
    """Smyth, Stat Appl Genet Mol Biol 2004;3:3, with Benjamini and Hochberg's adjustment."""
    regressions = _Regressions(sample.values, sample.weight)
    slope, variance, unscaled = regressions.on(sample.outcome)
    tested, freedoms = ~np.isnan(slope), regressions.rows - 2.0
    t, adjusted = np.full((2, len(slope)), np.nan)
    if tested.any():
        variance, freedoms = variance[tested], freedoms[tested]
        prior_freedoms, prior_variance = variance_prior(variance, freedoms)
        own_share = freedoms / (freedoms + prior_freedoms)
        t[tested] = slope[tested] / np.sqrt(
            unscaled[tested] * (own_share * variance + (1 - own_share) * prior_variance)
        )
        p = 2 * scipy.stats.t.sf(np.abs(t[tested]), np.minimum(freedoms + prior_freedoms, freedoms.sum()))
        adjusted[tested] = scipy.stats.false_discovery_control(p)
    return Tested(t, slope, lambda: adjusted)


def variance_prior(variance: Floats, freedoms: Floats) -> tuple[float, float]:
    """The degrees of freedom and scale of the genes' variances, from the moments of their logarithms."""
    variance = variance.clip(1e-5 * (np.median(variance) or 1))
    logs = np.log(variance) - special.digamma(freedoms / 2) + np.log(freedoms / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, freedoms / 2).mean() if len(logs) > 1 else 0
    if excess < 1e-8:
        return np.inf, float(variance.mean())
    half = optimize.brentq(lambda half: special.polygamma(1, half) - excess, 1e-8, 1e9)
    return 2 * half, float(np.exp(logs.mean() + special.digamma(half) - np.log(half)))


def sam(sample: Sample, values: Floats | None = None) -> Tested:
    """Tusher et al., PNAS 2001;98:5116. The adjusted p-value is the false discovery rate by permutation."""
    regressions = _Regressions(sample.values if values is None else values, sample.weight)
    slope, variance, unscaled = regressions.on(sample.outcome)
    error = np.sqrt(variance * unscaled)
    tested = ~np.isnan(slope)
    fudge = _fudge_factor(slope[tested], error[tested]) if tested.any() else 0
    d = slope / (error + fudge).clip(1e-300)

    def false_discovery_rate() -> Floats:
        outcomes = np.tile(sample.outcome, (SAM_PERMUTATIONS, 1))
        slopes, variances, unscaled = regressions.on(
            np.random.default_rng(sample.seed).permuted(outcomes, axis=1)
        )
        by_chance = np.abs(slopes / (np.sqrt(variances * unscaled) + fudge).clip(1e-300))
        p = np.full(len(d), np.nan)
        null = np.sort(by_chance[~np.isnan(by_chance)])
        p[tested] = scipy.stats.false_discovery_control(
            1 - null.searchsorted(np.abs(d[tested])) / (len(null) + 1)
        )
        return p

    return Tested(d, slope, false_discovery_rate)


def _fudge_factor(slope: Floats, error: Floats) -> float:
    """The quantile of the errors that leaves the statistic's spread most even across their range."""
    windows = np.array_split(error.argsort(), max(1, min(100, len(error) // 10)))
    quantiles = np.quantile(error, np.linspace(0, 1, 21))
    d = slope / (error + quantiles[:, None]).clip(1e-300)
    spreads = np.array(
        [np.median(np.abs(d[:, own] - np.median(d[:, own], axis=1)[:, None]), axis=1) for own in windows]
    )
    return float(quantiles[(spreads.std(axis=0) / spreads.mean(axis=0).clip(1e-300)).argmin()])


def sam_wilcoxon(sample: Sample) -> Tested:
    """SAM on each gene's ranks, with the fold changes of its values."""
    on_ranks = sam(sample, scipy.stats.rankdata(sample.values, axis=0, nan_policy="omit"))
    return on_ranks._replace(log_fold_change=_Regressions(sample.values, sample.weight).on(sample.outcome)[0])


def top_variance(sample: Sample) -> Tested:
    """Rank genes by their variance, without regard to the outcome."""
    regressions = _Regressions(sample.values, sample.weight)
    untested = np.full(len(sample.inputs), np.nan)
    return Tested(regressions.squares / regressions.total, untested, lambda: untested)


METHODS: dict[str, Callable[[Sample], Tested]] = {
    "limma": limma,
    "sam": sam,
    "sam-wilcoxon": sam_wilcoxon,
    "variance": top_variance,
}


def select_differential(
    sample: Sample, method: str, keep: int, adjusted_p: float | None, log_fold_change: float | None
) -> NDArray[np.intp]:
    """The positions of the best `keep` inputs within the limits; where none is, of the best one."""
    if others := [rule.name for rule in sample.inputs if not rule.is_numeric]:
        raise RecipeError(
            f"select: {method} compares numbers, and {others[0]} is none. Put the genes and their `select` "
            "under `modalities`."
        )
    tested = METHODS[method](sample)
    ranked = np.argsort(-np.abs(tested.statistic), kind="stable")
    passes = ~np.isnan(tested.statistic)
    if adjusted_p is not None:
        passes &= tested.adjusted_p() <= adjusted_p
    if log_fold_change is not None:
        passes &= np.abs(tested.log_fold_change) >= log_fold_change
    return np.sort(ranked[passes[ranked]][:keep] if passes.any() else ranked[:1])
