"""A simulated cohort whose true risks are known, for the tutorial, the tests and the benchmarks.

Usage: python -m dementia_training.simulation OUT.csv
"""

import sys

import numpy as np
import polars as pl

HORIZON_YEARS = 5


def simulate_cohort(people: int = 4000, seed: int = 1) -> pl.DataFrame:
    """Dementia and death compete at constant hazards, and people drop out at random.

    `status` is 0 for censored, 1 for dementia and 2 for death; `true_risk` is that of dementia in five years.
    """
    random = np.random.default_rng(seed)
    age = random.integers(60, 91, people)
    male = random.random(people) < 0.45
    carrier = random.random(people) < 0.25
    mmse = 30 - random.binomial(12, 0.1 + 0.006 * (age - 60))
    bmi = random.normal(27, 4, people).clip(16, 45).round(1)
    dementia = 0.014 * np.exp(0.07 * (age - 75) - 0.25 * (mmse - 28) + 0.8 * carrier - 0.03 * (bmi - 27))
    death = 0.035 * np.exp(0.09 * (age - 75) + 0.4 * male)
    lost = np.minimum(random.exponential(12, people), 8)
    years = np.array([lost, random.exponential(1 / dementia), random.exponential(1 / death)])
    return pl.DataFrame(
        {
            "patient_id": [f"S{number:06}" for number in range(people)],
            "age": age,
            "sex": np.where(male, "male", "female"),
            "MMSE": mmse,
            "apoe_e4_carrier": carrier,
            "bmi": pl.Series(np.where(random.random(people) < 0.1, np.nan, bmi), nan_to_null=True),
            "years": years.min(axis=0).round(3),
            "status": years.argmin(axis=0),
            "true_risk": dementia / (dementia + death) * -np.expm1(-HORIZON_YEARS * (dementia + death)),
        }
    )


if __name__ == "__main__":
    simulate_cohort().write_csv(sys.argv[1])
