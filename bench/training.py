"""The default recipe on 100,000 simulated rows by 30 inputs, beside the same protocol in plain scikit-learn.

Both run as a fresh process on every core. Only ours also computes intervals, exports and writes a report.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

ROWS, INPUTS = 100_000, 30
RECIPE = """
outcome: {description: Impaired now, column: impaired, event: 1}
inputs: {"x*": {type: number}}
data: {source: Simulated., simulated: true}
"""


def simulate(path):
    random = np.random.default_rng(0)
    values = random.normal(size=(ROWS, INPUTS)) + 0.5 * random.normal(size=(ROWS, 1))
    log_odds = values @ random.normal(0, 0.2, INPUTS) + 0.2 * values[:, 0] ** 2 - 2.8
    table = pl.DataFrame(values.round(3), schema=[f"x{column}" for column in range(INPUTS)], orient="row")
    table.with_columns(impaired=(random.logistic(size=ROWS) < log_odds).astype(int)).write_csv(path)


def plain_scikit_learn(path):
    """Five outer folds and a final fit, each with three inner folds to choose a learner and calibrate."""
    from joblib import Parallel, delayed
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss, roc_auc_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer, StandardScaler

    table = pl.read_csv(path)
    values, outcome = table.drop("impaired").to_numpy(), table["impaired"].to_numpy()

    def fit_and_predict(train, test):
        tried = []
        for step in (StandardScaler(), SplineTransformer(4, 2, knots="quantile", extrapolation="linear")):
            model = make_pipeline(step, LogisticRegression(max_iter=1000))
            score = cross_val_predict(model, values[train], outcome[train], cv=3, method="decision_function")
            calibrator = LogisticRegression().fit(score[:, None], outcome[train])
            tried.append(
                (log_loss(outcome[train], calibrator.predict_proba(score[:, None])), model, calibrator)
            )
        _, model, calibrator = min(tried, key=lambda each: each[0])
        model.fit(values[train], outcome[train])
        return calibrator.predict_proba(model.decision_function(values[test])[:, None])[:, 1]

    splits = list(StratifiedKFold(5, shuffle=True, random_state=1).split(values, outcome))
    final = (np.arange(ROWS), np.arange(1))
    _, *predicted = Parallel(-1)(delayed(fit_and_predict)(*split) for split in [final, *splits])
    print(roc_auc_score(np.concatenate([outcome[test] for _, test in splits]), np.concatenate(predicted)))


def timed(*arguments):
    start = time.perf_counter()
    printed = subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, printed


def main():
    with tempfile.TemporaryDirectory() as scratch:
        table, recipe, model = (Path(scratch, name) for name in ("cohort.csv", "recipe.yaml", "model"))
        simulate(table)
        recipe.write_text(RECIPE)
        ours_s, _ = timed("-m", "dementia_risk", "train", recipe, "--data", table, "-o", model)
        peer_s, peer_auc = timed(__file__, table)
        auc = json.loads((model / "validation.json").read_text())["auc"]["value"]
    print("| 100,000 rows by 30 inputs | Seconds | AUC | Ratio |\n| --- | --- | --- | --- |")
    print(f"| `dementia-risk train`, with export and report | {ours_s:.1f} | {auc:.3f} | |")
    print(f"| scikit-learn, validation only | {peer_s:.1f} | {float(peer_auc):.3f} | {peer_s / ours_s:.1f} |")


if __name__ == "__main__":
    plain_scikit_learn(sys.argv[1]) if sys.argv[1:] else main()
