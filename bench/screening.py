"""CSV to CSV with contributions: `dementia-risk score` beside its peers, on simulated patients.

Every tool gets the same fitted model and the same rows, and its answers are checked against ours.
A tool's cost is the CPU time of a long run less that of a short one, per row, which leaves out imports and
set-up. The peers are installed into their own environment on the first run.
"""

import argparse
import json
import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from bench.peer_environment import peers_python
from bench.peer_work import INPUTS
from dementia_training.cohort import read_cohort
from dementia_training.fitting.candidates import candidates_for
from dementia_training.fitting.pipeline import fit_pipeline
from dementia_training.recipe import Recipe
from dementia_training.training import train

HERE = Path(__file__).parent
OURS = "dementia-risk"
OUR_WORK = ", doing our work"
# onnxruntime and woodelf add up trees in single precision.
TOLERANCE = 1e-5
HUNDREDTHS = np.arange(-400, 401) / 100
LEARNERS = {
    "logistic": {},
    "boosting": {"trees": 200, "depth": 3},
    "forest": {"trees": 200, "depth": 6},
}
# Rows in each tool's long run, chosen so that it takes a second or two.
ROWS = {
    "logistic": {
        OURS: 600_000,
        "pandas + shap": 60_000,
        "polars + shap": 600_000,
        "polars + shap" + OUR_WORK: 600_000,
    },
    "boosting": {
        OURS: 300_000,
        "pandas + shap": 10_000,
        "polars + xgboost": 10_000,
        "polars + woodelf": 300_000,
        "polars + woodelf" + OUR_WORK: 300_000,
    },
    "forest": {
        OURS: 50_000,
        "pandas + shap": 1_000,
        "polars + xgboost": 1_000,
        "polars + woodelf": 50_000,
        "polars + woodelf" + OUR_WORK: 50_000,
    },
}


def simulate(rows, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, len(INPUTS))).clip(-3, 3).round(2)
    log_odds = -2 + values @ np.linspace(0.6, -0.4, len(INPUTS)) + 0.4 * values[:, 0] * values[:, 1]
    outcome = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame(values, INPUTS).with_row_index("id").with_columns(outcome=outcome.astype(int))


def fit(learner, folder):
    """Train a model folder, and store the same fit in the terms that scikit-learn and shap take."""
    recipe = {
        "id": learner,
        "outcome": {"description": "A simulated outcome", "column": "outcome", "event": 1},
        "inputs": {name: {"type": "number"} for name in INPUTS},
        "learners": [{learner: LEARNERS[learner]}],
        "calibration": "logistic",
        "validation": {"method": "hold-out", "inner_folds": 2},
        "data": {"source": "A simulation.", "simulated": True},
    }
    recipe = msgspec.convert(recipe, Recipe)
    simulate(4_000, seed=1).write_csv(folder / "cohort.csv")
    train(recipe, folder / "cohort.csv", folder / learner)
    cohort = read_cohort(recipe, folder / "cohort.csv")
    candidates = candidates_for(recipe, len(cohort.rows))
    pipeline = fit_pipeline(cohort, cohort.rows, recipe, candidates, recipe.validation.seed)
    at_zero, at_one = pipeline.head.curve(np.array([0.0, 1.0]))
    fitted = {"background": cohort.values, "calibration": (at_one - at_zero, at_zero)}
    if learner == "logistic":
        intercept, *unit_scores = pipeline.score(np.eye(len(INPUTS) + 1, len(INPUTS), k=-1))
        fitted |= {"intercept": intercept, "weights": np.array(unit_scores) - intercept}
    else:
        scorer = pipeline.scorer
        _split_on_raw_values(scorer)
        trees = [tree._asdict() for tree in scorer.trees]
        fitted |= {"estimator": scorer.estimator, "intercept": scorer.intercept, "trees": trees}
    (folder / f"{learner}.pickle").write_bytes(pickle.dumps(fitted))


def _split_on_raw_values(scorer):
    """Our trees split on standardised bins. Moving their thresholds spares the peers that step."""
    edges = scorer.columns.bins.edges
    for tree in scorer.trees:
        for node in np.flatnonzero(np.logical_not(tree.is_leaf)):
            column = tree.column[node]
            bins = scorer.columns.of_bins(np.arange(len(edges[column]))[:, None].repeat(len(INPUTS), 1) * 1.0)
            last_bin = np.flatnonzero(bins[:, column] <= tree.threshold[node])[-1]
            # Midway between two simulated values, where single precision cannot move either across.
            tree.threshold[node] = HUNDREDTHS[edges[column][last_bin] > HUNDREDTHS][-1] + 0.005


def start(python):
    """One process for each side, so that imports are paid for once."""
    return subprocess.Popen(
        [python, "-m", "bench.screening_tools"],
        cwd=HERE.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def tidy_file(folder, rows):
    source = folder / f"{rows}.csv"
    if not source.exists():
        simulate(rows, seed=2).drop("outcome").write_csv(source)
    return source


def cpu_seconds(workers, tool, model, source):
    worker = workers["ours" if tool == OURS else "peers"]
    print(
        json.dumps([tool, str(model), str(source), str(model.with_name(f"{tool}.csv"))]),
        file=worker.stdin,
        flush=True,
    )
    return float(worker.stdout.readline())


def check_answers(model, tool):
    theirs, ours = (pl.read_csv(model.with_name(f"{name}.csv"), n_rows=1_000) for name in (tool, OURS))
    if tool.endswith(OUR_WORK):
        assert_frame_equal(theirs, ours, abs_tol=TOLERANCE)
    elif model.name == "logistic":
        assert_frame_equal(theirs, ours[theirs.columns], abs_tol=TOLERANCE)
    else:
        np.testing.assert_allclose(theirs["probability"], ours["probability"], atol=TOLERANCE)
        # For trees the bare peers run in their fastest mode, whose background differs a little from ours.
        parts = [frame.select("^contribution_.*$").to_numpy().ravel() for frame in (theirs, ours)]
        assert np.corrcoef(*parts)[0, 1] > 0.98, f"{tool} explains another model"


def check_refusals(workers, model):
    """A peer that does our work must refuse, warn and flag a repeated id as we do."""
    table = simulate(1_000, seed=3).drop("outcome").cast(pl.String)
    for row, cell in enumerate(["3.5", "700", None, "high"]):
        table[row, "x3"] = cell
    table[11, "id"] = table[10, "id"]
    table.write_csv(source := model.with_name("untidy.csv"))
    cpu_seconds(workers, OURS, model, source)
    for tool in ROWS[model.name]:
        if tool.endswith(OUR_WORK):
            cpu_seconds(workers, tool, model, source)
            check_answers(model, tool)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--learners", nargs="+", default=list(LEARNERS))
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-screening-peers")
    options = parser.parse_args()
    python = peers_python(
        options.peers,
        same=["numpy", "polars", "scikit-learn"],
        others=["pandas", "shap", "xgboost-cpu", "woodelf-explainer"],
    )
    print("| Model | Tool | CPU µs per row | Times ours |\n| --- | --- | ---: | ---: |")
    with (
        tempfile.TemporaryDirectory() as scratch,
        start(sys.executable) as ours,
        start(python) as peers,
    ):
        folder, workers = Path(scratch), {"ours": ours, "peers": peers}
        for learner in options.learners:
            fit(learner, folder)
            check_refusals(workers, model := folder / learner)
            costs = {tool: [] for tool in ROWS[learner]}
            for turn in range(options.rounds):
                for tool, rows in ROWS[learner].items():
                    few = rows // 10
                    sources = [tidy_file(folder, count) for count in [few] * (turn == 0) + [few, rows]]
                    *_, short, long = (cpu_seconds(workers, tool, model, source) for source in sources)
                    costs[tool].append(1e6 * (long - short) / (rows - few))
                    check_answers(model, tool)
            for tool, cost in costs.items():
                ratio = statistics.median(cost) / statistics.median(costs[OURS])
                print(f"| {learner} | {tool} | {statistics.median(cost):.2f} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
