"""Joins the two French samples that have ages into one table, on which `age-sex` is tested.

Usage: python french_cohorts.py paquid_1000.csv three_city_500.csv OUTPUT.csv
"""

import sys
from pathlib import Path

import polars as pl

# Someone who died later than this after their last clear visit may have had dementia unseen.
YEARS_CLEAR_BEFORE_DEATH = 2


def derive(paquid: Path, three_city: Path) -> pl.DataFrame:
    """`cohort`, `age`, `sex`, `years` and `status`: 0 censored, 1 dementia, 2 death without it."""
    samples = {
        "PAQUID": pl.read_csv(paquid).rename({"gender": "male"}),
        "Three-City": pl.read_csv(three_city),
    }
    entry, last_clear, diagnosed, last_news = (pl.col(name) for name in ("e", "l", "r", "t"))
    had_dementia = pl.col("dementia") == 1
    died_clear = (pl.col("death") == 1) & (last_news - last_clear <= YEARS_CLEAR_BEFORE_DEATH)
    # Dementia began between two visits; the midpoint stands for when.
    end = pl.when(had_dementia).then((last_clear + diagnosed) / 2).when(died_clear).then(last_news)
    return pl.concat(
        people.select(
            cohort=pl.lit(name),
            age=entry,
            sex=pl.col("male").replace_strict({0: "female", 1: "male"}),
            years=end.otherwise(last_clear) - entry,
            status=pl.when(had_dementia).then(1).when(died_clear).then(2).otherwise(0),
        )
        for name, people in samples.items()
    )


if __name__ == "__main__":
    derive(Path(sys.argv[1]), Path(sys.argv[2])).write_csv(sys.argv[3])
