"""Derives the table of the two paquid-visits studies: one row per visit made before any dementia.

Usage: python paquid_visits.py paquid_500.csv OUT.csv
"""

import sys
from pathlib import Path

import polars as pl


def derive(source: Path) -> pl.DataFrame:
    visits = pl.read_csv(source, null_values="NA", infer_schema_length=None).sort("ID", "age")
    gap_years = (pl.col("age").shift(-1) - pl.col("age")).over("ID")
    change = (pl.col("MMSE").shift(-1) - pl.col("MMSE")).over("ID")
    return (
        visits.with_columns(
            years=pl.col("agedem") - pl.col("age"),
            # Visits were two to three years apart, so the change is scaled to two years.
            mmse_change=pl.when(gap_years.is_between(1.5, 3.5)).then(2 * change / gap_years),
        )
        .filter(pl.col("years") > 0)
        .drop("agedem", "age_init")
    )


if __name__ == "__main__":
    derive(Path(sys.argv[1])).write_csv(sys.argv[2])
