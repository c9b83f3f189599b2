"""Derives the table that nhanes-screen.yaml trains on from the merged NHANES 2011-2014 files.

Usage: python nhanes_screen.py nhanes_2011_2014.csv OUT.csv
"""

import sys
from pathlib import Path

import polars as pl

# Delayed word recall, animal fluency and digit symbol.
TESTS = ("CFDCSR", "CFDAST", "CFDDS")
EDUCATION = {
    1: "less than 9th grade",
    2: "9th to 11th grade",
    3: "high school graduate",
    4: "some college",
    5: "college graduate",
}
ETHNICITY = {1: "Hispanic", 2: "Hispanic", 3: "White", 4: "Black", 6: "Asian", 7: "Other or several"}


def answer(column: str, meanings: dict) -> pl.Expr:
    """Any other code is "refused" or "don't know", and so is missing."""
    return pl.col(column).cast(pl.Int64).replace_strict(meanings, default=None)


def derive(source: Path) -> pl.DataFrame:
    yes_or_no = {1: True, 2: False}
    frequency = {code: code for code in range(4)}
    mean_z = sum((pl.col(test) - pl.col(test).mean()) / pl.col(test).std() for test in TESTS) / len(TESTS)
    tested = pl.read_csv(source, infer_schema_length=None).drop_nulls(TESTS)
    return tested.select(
        pl.col("WTMEC2YR", "RIDAGEYR", "RIAGENDR", "DMDEDUC2", "MCQ160F", "DIQ010", "PFQ061A", "PFQ061G"),
        low_performance=mean_z <= mean_z.quantile(0.1, "linear"),
        dementia_drug="rx_antidementia",
        memory_complaint=answer("MCQ084", yes_or_no) | answer("PFQ057", yes_or_no),
        leisure_exercise=answer("PAQ650", yes_or_no) | answer("PAQ665", yes_or_no),
        phq2=answer("DPQ010", frequency) + answer("DPQ020", frequency),
        ethnicity=answer("RIDRETH3", ETHNICITY),
        education=answer("DMDEDUC2", EDUCATION),
    )


if __name__ == "__main__":
    derive(Path(sys.argv[1])).write_csv(sys.argv[2])
