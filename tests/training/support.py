import msgspec
import numpy as np
import polars as pl

import dementia_risk
from dementia_training.recipe import Recipe
from dementia_training.training import train

FIVE_YEARS = {
    "description": "Dementia within 5 years",
    "time": "years",
    "status": "status",
    "event": 1,
    "competing": [2],
    "horizon_years": 5,
}
CLINIC_INPUTS = {
    "age": {},
    "sex": {},
    "mmse": {"column": "MMSE", "monotone": "decreasing"},
    "apoe_e4_carrier": {},
    "bmi": {"optional": True},
}


def recipe(**keys):
    """By default, for the tables of `binary_table`."""
    stated = {
        "outcome": {"description": "Impaired now", "column": "impaired", "event": 1},
        "inputs": {"x*": {"type": "number"}},
        "validation": {"repeats": 1},
    }
    return msgspec.convert(stated | keys, Recipe)


def binary_table(people=600, slopes=(1.0, -0.7, 0.0), intercept=-1.0, seed=0):
    """Simulated, with each row's true probability in `truth`."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(people, len(slopes)))
    truth = 1 / (1 + np.exp(-intercept - values @ slopes))
    table = pl.DataFrame(values, schema=[f"x{column}" for column in range(len(slopes))], orient="row")
    return table.with_columns(impaired=(random.random(people) < truth).astype(int), truth=truth)


def run_training(folder, table, recipe, **options):
    folder.mkdir(exist_ok=True)
    table.write_csv(folder / "cohort.csv")
    return train(recipe, folder / "cohort.csv", folder / "model", **options).run


def trained_model(folder, table, recipe):
    run = run_training(folder, table, recipe)
    assert not run.refusals
    return dementia_risk.load(folder / "model")
