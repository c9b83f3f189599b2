"""Takes a site's or a covariate's effect out of measures, as fitted on training rows.

The outcome is allowed for in fitting, so that a site with more cases keeps its signal. It is not needed in
applying, so one new patient can be adjusted alone.
"""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from numpy.typing import NDArray

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Rows
from dementia_training.graph_builder import GraphBuilder
from dementia_training.preprocessing.sample import Sample

# Fewer measures say too little of how a site's effects are spread, so each keeps its own estimate.
FEWEST_POOLED = 10
_ROUNDS = 20


@dataclass(frozen=True)
class SiteAdjustment:
    """ComBat (Johnson et al., Biostatistics 2007;8:118). A site with few training rows is left as it is."""

    covariate: str
    scale: Floats  # [sites, inputs]
    shift: Floats

    @classmethod
    def fit(
        cls, name: str, site: Floats, sites: int, sample: Sample, chosen: NDArray[np.bool_]
    ) -> "SiteAdjustment":
        values, outcome = sample.values[:, chosen], sample.outcome[:, None]
        present, at = ~np.isnan(values), site.astype(np.intp)
        member = (at == np.arange(sites)[:, None]).astype(float)
        weight, rows = sample.weight[:, None] * present, member @ present
        site_weight = member @ weight

        def by_site(cells: Floats) -> Floats:
            return member @ np.where(present, weight * cells, 0) / site_weight.clip(1e-300)

        def overall(means: Floats) -> Floats:
            return (site_weight * means).sum(axis=0) / site_weight.sum(axis=0).clip(1e-300)

        within = outcome - by_site(outcome)[at]
        effect = _ratio(overall(by_site(within * values)), overall(by_site(within**2)), 1e-12 * outcome.var())
        means = by_site(values - effect * outcome)
        variances = by_site((values - effect * outcome - means[at]) ** 2)
        spread, centre = np.sqrt(overall(variances)), overall(by_site(values))
        is_known = (rows >= SMALLEST_GROUP) & (np.sqrt(variances) > 1e-10 * np.abs(centre))
        offsets = _ratio(means - overall(means), spread, 0) * is_known
        ratios = np.where(is_known, _ratio(variances, spread**2, 0) * rows / (rows - 1).clip(1), 1)
        for own, known in enumerate(is_known):
            if known.sum() >= FEWEST_POOLED:
                offsets[own, known], ratios[own, known] = _shrunk(
                    offsets[own, known], ratios[own, known], rows[own, known]
                )

        scale, shift = np.ones((sites, len(chosen))), np.zeros((sites, len(chosen)))
        scale[:, chosen] = ratios**-0.5
        shift[:, chosen] = centre - (centre + spread * offsets) * ratios**-0.5
        return cls(name, scale, shift)

    def only(self, kept: Rows) -> "SiteAdjustment":
        return replace(self, scale=self.scale[:, kept], shift=self.shift[:, kept])

    def __call__(self, values: Floats, site: Floats) -> Floats:
        at = site[:, 0].astype(np.intp)
        return values * self.scale[at] + self.shift[at]

    def build(self, graph: GraphBuilder, values: str, site: str) -> str:
        at = graph.op("Cast", graph.op("Squeeze", site, [1]), to=onnx.TensorProto.INT64)
        scaled = graph.op("Mul", values, graph.op("Gather", self.scale, at))
        return graph.op("Add", scaled, graph.op("Gather", self.shift, at))


def _shrunk(offsets: Floats, ratios: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """One site's effects, drawn towards its typical ones under normal and inverse-gamma priors."""
    offset_variance, typical = offsets.var(ddof=1), ratios.mean()
    shape = 2 + typical**2 / max(ratios.var(ddof=1), 1e-12)
    shrunk_ratios = ratios
    for _ in range(_ROUNDS):
        own_share = rows * offset_variance / (rows * offset_variance + shrunk_ratios)
        shrunk = own_share * offsets + (1 - own_share) * offsets.mean()
        squares = (rows - 1) * ratios + rows * (offsets - shrunk) ** 2
        shrunk_ratios = (squares / 2 + typical * (shape - 1)) / (rows / 2 + shape - 1)
    return shrunk, shrunk_ratios


@dataclass(frozen=True)
class LinearAdjustment:
    """The residual method, as for head size (Jack et al., Radiology 1989;172:549)."""

    covariate: str
    centre: float
    slope: Floats  # [inputs]

    @classmethod
    def fit(
        cls, name: str, covariate: Floats, sample: Sample, chosen: NDArray[np.bool_]
    ) -> "LinearAdjustment":
        values, centre = sample.values[:, chosen], float(np.average(covariate, weights=sample.weight))
        spread = covariate.std() if np.ptp(covariate) else 1.0
        design = np.column_stack([(covariate - centre) / spread, np.ones(len(covariate)), sample.outcome])
        weight = sample.weight[:, None] * ~np.isnan(values)
        # Each measure has its own regression, over the rows that have it.
        products = (weight.T @ (design[:, :, None] * design[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
        fits = (
            np.linalg.pinv(products, 1e-10, hermitian=True)
            @ ((weight * np.nan_to_num(values)).T @ design)[:, :, None]
        )
        slope = np.zeros(len(chosen))
        slope[chosen] = fits[:, 0, 0] / spread
        return cls(name, centre, slope)

    def only(self, kept: Rows) -> "LinearAdjustment":
        return replace(self, slope=self.slope[kept])

    def __call__(self, values: Floats, covariate: Floats) -> Floats:
        return values - (covariate - self.centre) * self.slope

    def build(self, graph: GraphBuilder, values: str, covariate: str) -> str:
        return graph.op("Sub", values, graph.op("Mul", graph.op("Sub", covariate, self.centre), self.slope))


def _ratio(above: Floats, below: Floats, least: float) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=below > least)
