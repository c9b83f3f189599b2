"""The `hazards` learner on 100,000 simulated people by 30 inputs, beside the same protocol in riskRegression.

Each runs once, as a fresh process on one thread, and is timed by its CPU time. Only ours also computes
intervals, exports a graph and writes a report. It needs Debian's r-cran-riskregression.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

PEOPLE, INPUTS = 100_000, 30
# Few folds, because R takes minutes even so.
RECIPE = """
outcome: {description: Dementia, time: years, status: status, event: 1, competing: [2], horizon_years: 5}
inputs: {"x*": {type: number}}
validation: {folds: 2, inner_folds: 2}
data: {source: Simulated., simulated: true}
"""
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "DEMENTIA_RISK_JOBS": "1"}


def simulate(path):
    random = np.random.default_rng(0)
    values = random.normal(size=(PEOPLE, INPUTS)) + 0.5 * random.normal(size=(PEOPLE, 1))
    dementia = 0.015 * np.exp(values @ random.normal(0, 0.15, INPUTS) + 0.1 * values[:, 0] ** 2)
    death = 0.03 * np.exp(values @ random.normal(0, 0.1, INPUTS))
    lost = np.minimum(random.exponential(12, PEOPLE), 8)
    years = np.array([lost, random.exponential(1 / dementia), random.exponential(1 / death)])
    table = pl.DataFrame(values.round(3), schema=[f"x{column}" for column in range(INPUTS)], orient="row")
    to_the_day = np.ceil(years.min(axis=0) * 365) / 365
    table.with_columns(years=to_the_day, status=years.argmin(axis=0)).write_csv(path)


def cpu_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def ours(table):
    recipe, model = table.with_name("recipe.yaml"), table.with_name("model")
    recipe.write_text(RECIPE)
    seconds, _ = cpu_seconds(
        sys.executable, "-m", "dementia_risk", "train", recipe, "--data", table, "-o", model
    )
    figures = json.loads((model / "validation.json").read_text())
    return seconds, figures["auc"]["value"], figures["brier"]["value"]


def risk_regression(table):
    seconds, printed = cpu_seconds("Rscript", Path(__file__).with_suffix(".R"), table)
    return seconds, *map(float, printed.split())


def print_table(own, peer):
    print("| 100,000 people by 30 inputs | CPU seconds | AUC | Brier score | Ratio |")
    print("| --- | --- | --- | --- | --- |")
    row = "| {} | {:.1f} | {:.3f} | {:.4f} | {} |"
    print(row.format("`dementia-risk train`, with export and report", *own, ""))
    print(row.format("`riskRegression`, validation and final fit", *peer, f"{peer[0] / own[0]:.1f}"))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "cohort.csv")
        simulate(table)
        print_table(ours(table), risk_regression(table))


if __name__ == "__main__":
    main()
