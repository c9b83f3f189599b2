"""The rates by age in the PAQUID recipes, from the sample that has ages.

Usage: python paquid_age_rates.py paquid_1000.csv
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from dementia_training.cohort.weights import censoring_weights

AGE_GROUPS = {"65 to 74": (65, 75), "75 and over": (75, 120)}
BOOTSTRAP_DRAWS = 1000


def age_rates(table: Path, horizon_years: float) -> list[dict]:
    people = pl.read_csv(table).with_columns(
        # Dementia began between two visits; the midpoint stands for when.
        # The living are known to be free of it only up to their last visit, where `l` and `r` meet.
        years=pl.when(dementia=0, death=1).then("t").otherwise((pl.col("l") + pl.col("r")) / 2) - pl.col("e")
    )
    rates = []
    for ages, (youngest, past) in AGE_GROUPS.items():
        group = people.filter(pl.col("e") >= youngest, pl.col("e") < past)
        years, dementia, death = group.select("years", "dementia", "death").to_numpy().T
        event = (dementia == 1) & (years <= horizon_years)
        draws = np.random.default_rng(1).exponential(size=(BOOTSTRAP_DRAWS, len(group)))
        observed, *redrawn = (
            np.average(
                event * censoring_weights(years, dementia + death == 0, horizon_years, weight), weights=weight
            )
            for weight in (np.ones(len(group)), *draws)
        )
        low, high = np.quantile(redrawn, [0.025, 0.975])
        figures = {"observed": observed, "low": low, "high": high}
        rates.append(
            {"from_age": youngest, "ages": ages} | {k: round(float(v), 4) for k, v in figures.items()}
        )
    return rates


if __name__ == "__main__":
    for horizon_years in (5, 10):
        print(horizon_years, "years:", age_rates(Path(sys.argv[1]), horizon_years))
