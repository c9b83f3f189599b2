"""The tools that screening.py times. Reads a job from each line, and answers with its CPU seconds.

Peers write the id, the probability and the contributions; they check no input and give no evidence.
"""

import contextlib
import functools
import io
import json
import pickle
import sys
import time
from pathlib import Path

import numpy as np


def ours(model, source, output):
    from dementia_risk.cli import main

    main(["score", model, source, "-o", output], standalone_mode=False)


def peer(library, explainer, model, source, output):
    fitted = pickle.loads(Path(f"{model}.pickle").read_bytes())
    if library == "pandas":
        import pandas as pd

        frame = pd.read_csv(source)
        columns = explained(fitted, explainer, frame.drop(columns="id").to_numpy())
        pd.DataFrame({"id": frame["id"]} | columns).to_csv(output, index=False)
    else:
        import polars as pl

        frame = pl.read_csv(source)
        columns = explained(fitted, explainer, frame.drop("id").to_numpy())
        pl.DataFrame({"id": frame["id"]} | columns).write_csv(output)


def explained(fitted, explainer, values):
    """Contributions on the probability scale. Scores come from their sum, which saves a prediction."""
    parts, baseline = EXPLAINERS[explainer](fitted, values)
    slope, intercept = fitted["calibration"]
    gap = parts.sum(axis=1, dtype=float)
    probability, start = (
        1 / (1 + np.exp(-slope * score - intercept)) for score in (baseline + gap, baseline)
    )
    parts = parts * ((probability - start) / gap)[:, None]
    return {"probability": probability} | {f"contribution_x{n}": part for n, part in enumerate(parts.T)}


def with_shap(fitted, values):
    import shap

    if "weights" in fitted:
        masker = shap.maskers.Independent(fitted["background"], max_samples=len(fitted["background"]))
        explainer = shap.LinearExplainer((fitted["weights"], fitted["intercept"]), masker)
        return explainer.shap_values(values), explainer.expected_value
    parts = shap.TreeExplainer(fitted["estimator"]).shap_values(values, check_additivity=False)
    return parts, baseline_of(fitted, values, parts)


def with_woodelf(fitted, values):
    import pandas as pd
    from woodelf import WoodelfExplainer

    parts = WoodelfExplainer(fitted["estimator"]).shap_values(pd.DataFrame(values), verbose=False)
    return parts, baseline_of(fitted, values, parts)


def baseline_of(fitted, values, parts):
    estimator = fitted["estimator"]
    return getattr(estimator, "decision_function", estimator.predict)(values[:1])[0] - parts[0].sum()


def with_xgboost(fitted, values):
    import xgboost

    background = xgboost.DMatrix(fitted["background"], label=np.zeros(len(fitted["background"])))
    stored = json.loads(xgboost.train({"base_score": 0}, background, len(fitted["trees"])).save_raw("json"))
    for slot, tree in zip(
        stored["learner"]["gradient_booster"]["model"]["trees"], fitted["trees"], strict=True
    ):
        slot |= xgboost_tree(tree)
        slot["tree_param"]["num_nodes"] = str(len(tree["value"]))
    booster = xgboost.Booster(model_file=bytearray(json.dumps(stored), "ascii"))
    # Counts the rows that reach each node, which the contributions need, and leaves the leaves alone.
    recount = {"process_type": "update", "updater": "refresh", "refresh_leaf": 0}
    booster = xgboost.train(recount, background, len(fitted["trees"]), xgb_model=booster)
    parts = booster.predict(xgboost.DMatrix(values), pred_contribs=True)
    return parts[:, :-1], parts[0, -1] + fitted["intercept"]


def xgboost_tree(tree):
    """The same tree in XGBoost's JSON format, whose nodes are numbered level by level."""
    order, parents = [0], [2**31 - 1]
    for position, node in enumerate(order):
        if not tree["is_leaf"][node]:
            order += [tree["left"][node], tree["right"][node]]
            parents += [position, position]
    is_leaf, place = tree["is_leaf"][order].astype(bool), np.argsort(order)
    return {
        "parents": parents,
        "left_children": np.where(is_leaf, -1, place[tree["left"][order]]).tolist(),
        "right_children": np.where(is_leaf, -1, place[tree["right"][order]]).tolist(),
        "split_indices": np.where(is_leaf, 0, tree["column"][order]).tolist(),
        "split_conditions": np.where(is_leaf, tree["value"][order], tree["threshold"][order]).tolist(),
        **dict.fromkeys(["default_left", "split_type"], [0] * len(order)),
        **dict.fromkeys(["base_weights", "loss_changes", "sum_hessian"], [0.0] * len(order)),
    }


EXPLAINERS = {"shap": with_shap, "woodelf": with_woodelf, "xgboost": with_xgboost}

if __name__ == "__main__":
    for line in sys.stdin:
        tool, *job = json.loads(line)
        run = functools.partial(peer, *tool.split(" + ")) if "+" in tool else ours
        started = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            run(*job)
        print(time.process_time() - started, flush=True)
