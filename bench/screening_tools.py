"""The tools that screening.py times. Reads a job from each line, and answers with its CPU seconds.

Bare peers write the id, the probability and the contributions; they check no input and give no evidence.
Those that do our work write the file that we do.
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

from bench.peer_work import INPUTS, SIMULATED, Rules, on_probability_scale

REPEATED_ID = "Another row has the same id. Check which of them is this patient's."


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


def equal_peer(explainer, model, source, output):
    import polars as pl

    fitted, rules = pickle.loads(Path(f"{model}.pickle").read_bytes()), Rules(Path(model))
    frame = pl.read_csv(source, infer_schema=False)
    # A cell that is filled and is no number becomes infinity.
    cells = pl.col(INPUTS)
    values = frame.select(
        pl.when(cells.is_not_null()).then(cells.cast(pl.Float64, strict=False).fill_null(np.inf))
    ).to_numpy(writable=True)
    refusals = rules.refusals(values)
    refused = list(refusals)
    values[refused] = 0  # scored with the rest, and then blanked
    figures = explained(fitted | {"is_exact": True}, explainer, values)
    risks = figures.pop("probability")
    evidence = dict(zip(("observed", "observed_low", "observed_high"), rules.evidence(risks), strict=True))
    bands = pl.Series(["low", "raised", "high"]).gather(rules.levels(risks))
    figures = pl.DataFrame({"probability": risks, "band": bands, **evidence, **figures})
    distinct, positions = rules.warnings(values, risks)
    warnings = pl.Series(map(" ".join, distinct)).gather(positions)
    status, reason = pl.repeat("scored", len(frame), eager=True), warnings.clear(len(frame))
    if refused:
        figures = pl.DataFrame([column.scatter(refused, None) for column in figures])
        warnings.scatter(refused, SIMULATED)
        status.scatter(refused, [own for own, _ in refusals.values()])
        reason.scatter(refused, [" ".join(text for _, text in errors) for _, errors in refusals.values()])
    if (is_repeated := frame["id"].is_duplicated()).any():
        warnings = (warnings + f" {REPEATED_ID}").zip_with(is_repeated, warnings)
    figures.select(
        frame["id"],
        pl.lit(rules.manifest["id"]).alias("model"),
        status.alias("status"),
        pl.all(),
        advice=pl.lit(None, pl.String),
        reason=reason,
        model_version=pl.lit(rules.manifest["version"]),
        missing=pl.lit(None, pl.String),
        warnings=warnings,
    ).write_csv(output)


def explained(fitted, explainer, values):
    probability, parts = on_probability_scale(*EXPLAINERS[explainer](fitted, values), fitted["calibration"])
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

    # Given the training rows, it explains against the same background as we do.
    background = pd.DataFrame(fitted["background"]) if fitted.get("is_exact") else None
    parts = WoodelfExplainer(fitted["estimator"], background).shap_values(pd.DataFrame(values), verbose=False)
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


def runner(tool):
    """A peer's name is such as "polars + shap", or "polars + shap, doing our work"."""
    if "+" not in tool:
        return ours
    libraries, _, does_our_work = tool.partition(",")
    library, explainer = libraries.split(" + ")
    return (
        functools.partial(equal_peer, explainer)
        if does_our_work
        else functools.partial(peer, library, explainer)
    )


if __name__ == "__main__":
    for line in sys.stdin:
        tool, *job = json.loads(line)
        run = runner(tool)
        started = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            run(*job)
        print(time.process_time() - started, flush=True)
