"""Held-out predictions: all that evaluation and the report know of a cohort."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One entry per cohort row that was tested."""

    kind: Literal["risk", "continuous"]
    # [repeats, rows]: a probability or estimate from a model and calibrator that had not seen the person.
    predicted: Floats
    # 0 or 1 for a risk. A row censored before the horizon holds 0 and has no `weight`.
    observed: Floats
    # For figures that use the outcome: survey x prevalence x censoring weights.
    weight: Floats
    # For figures that do not, such as the share flagged: survey x prevalence weights.
    population_weight: Floats
    # Codes from 0; intervals resample people, not rows.
    person: NDArray[np.intp]
    # Sentences on how the censoring weights were found, where the outcome has follow-up.
    censoring_method: str | None = None
    # Cases and controls were sampled apart, so the prevalence is stated and has no sampling error.
    case_control: bool = False
    # [repeats, rows, 2]: the conformal interval of a continuous estimate.
    interval: Floats | None = None
    # Each grouping's label for every row.
    subgroups: dict[str, NDArray[np.str_]] = field(default_factory=dict)

    def count_people(self, rows: NDArray[np.bool_]) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def count_outcomes(self, rows: NDArray[np.bool_]) -> tuple[int, int]:
        """Among these rows, the people seen to have the outcome, and those seen not to."""
        known = rows & (self.weight > 0)
        return self.count_people(known & (self.observed == 1)), self.count_people(
            known & (self.observed == 0)
        )
