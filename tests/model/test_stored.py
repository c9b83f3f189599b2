"""What a release stored opens in every later one. Never rebuild these folders: add one for each new format.

Each holds a model of simulated patients, its recipe, and the answers of the release that wrote it.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from dementia_risk import load
from dementia_training.recipe import read_recipe

STORED = Path(__file__).with_name("stored")


def rounded(text):
    return json.loads(text, parse_float=lambda digits: pytest.approx(float(digits), rel=1e-12))


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_model_gives_the_answers_that_it_gave(folder):
    model = load(folder)
    assert read_recipe(folder / "recipe.yaml").id == model.manifest.id
    lines = (folder / "answers.jsonl").read_text().splitlines()
    assert [model.score(json.loads(line)["inputs"]) for line in lines] == [
        rounded(line)["result"] for line in lines
    ]


def test_a_heavy_graph_gives_the_same_rows_on_threads(monkeypatch):
    graph = load(STORED / "format-1").graph
    rows = np.random.default_rng(0).integers([60, 0, 18, 0, 18], [90, 2, 31, 2, 40], (1000, 5)).astype(float)
    expected = graph.run(rows)
    monkeypatch.setattr(graph, "_rows_per_run", 7)
    with ThreadPoolExecutor(4) as graph.pool:
        for threaded, plain in zip(graph.run(rows)[:4], expected[:4], strict=True):
            assert threaded == pytest.approx(plain, rel=1e-12)
