import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.cli import main

RECIPE = """
id: recall
outcome: {description: Words recalled, kind: continuous, column: recall}
inputs:
  age: {column: VISIT_YEARS, missing_codes: [88], optional: false}
validation: {folds: 2, repeats: 1}
data: {source: A simulation., simulated: true}
"""


@pytest.fixture(scope="session")
def continuous_model(tmp_path_factory):
    """The folder of a model trained on a simulated cohort."""
    folder = tmp_path_factory.mktemp("continuous")
    random = np.random.default_rng(1)
    age = random.uniform(60, 95, 300)
    pl.DataFrame({"VISIT_YEARS": age, "recall": random.normal(30 - age / 4)}).write_csv(folder / "cohort.csv")
    (folder / "recipe.yaml").write_text(RECIPE)
    arguments = [
        folder / "recipe.yaml",
        "--data",
        folder / "cohort.csv",
        "-o",
        folder / "recall",
        "--jobs",
        1,
    ]
    run = CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)
    assert run.exit_code == 0, run.output
    manifest = json.loads((folder / "recall/manifest.json").read_text())
    manifest["inputs"] = [rule | {"modality": "clinical"} for rule in manifest["inputs"]]
    (folder / "recall/manifest.json").write_text(json.dumps(manifest))
    return folder / "recall"
