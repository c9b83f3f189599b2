import re
from pathlib import Path

import numpy as np
import polars as pl
from click.testing import CliRunner

from dementia_risk.cli import main
from tests.tables.clinic import FLAGS


def score(*arguments):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], catch_exceptions=False)


def read_scored(path):
    return pl.read_csv(path, schema_overrides={"id": pl.String}, infer_schema_length=None)


def simulated_patients(count, seed=1):
    """Some are too young, some lack a test, and some have an impossible BMI."""
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": [f"{number:07}" for number in range(count)],
            "age": random.uniform(58, 85, count).round(1),
            "sex": random.choice(["female", "male"], count),
            "bmi": random.normal(27, 4, count).round(1) * random.choice([1, 100], count, p=[0.97, 0.03]),
            **{name: random.random(count) < 0.2 for name in [*FLAGS, "antihypertensives"]},
            "mmse": random.choice([np.nan, 22, 26, 28, 30], count),
            "dsst_90s": random.integers(10, 50, count),
        }
    ).fill_nan(None)


def manual_examples(folder):
    """Write the files that the manual shows into a folder, and return its code by language."""
    manual = (Path(__file__).parents[2] / "docs/screening.md").read_text()
    for name, content in re.findall(r"this as `(\S+)`:\n\n```\w+\n(.*?)```", manual, re.S):
        (folder / name).write_text(content)
    return {kind: re.findall(rf"```{kind}\n(.*?)```", manual, re.S) for kind in ("sh", "python")}
