"""Runs the commands as a user would, and reads what they wrote."""

import json

from click.testing import CliRunner

from dementia_risk.cli import main
from dementia_training.simulated_charts.people import INDEX_DATE

FROM_2015 = ("--index-date", INDEX_DATE)


def run(*arguments, exit_code=0):
    """What the command printed."""
    done = CliRunner().invoke(
        main, list(map(str, arguments)), env={"DEMENTIA_RISK_JOBS": "1"}, catch_exceptions=False
    )
    assert done.exit_code == exit_code, done.output
    return done.output


def validated(model, data, folder, *options):
    """The figures of `validate`."""
    run("validate", model, "--data", data, "-o", folder, *options)
    return json.loads((folder / "validation.json").read_text())


def performance(figures):
    """The figures, without the wording that names the source."""
    names = ("people", "events", "auc", "brier", "observed_expected", "calibration", "subgroups", "baselines")
    return {name: figures[name] for name in names}


def covers(figure, truth):
    return figure["low"] < truth < figure["high"]
