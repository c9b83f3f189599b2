"""Runs docs/local-evidence.md from top to bottom, and checks the figures that it quotes."""

import json
import shlex
import shutil

import pytest

from dementia_risk import load
from dementia_training.simulated_charts.people import simulate
from dementia_training.simulated_charts.truth import true_risk
from tests.documentation import ROOT, code_blocks, run_shell
from tests.local_evidence.support import covers, performance, run
from tests.web.server import serve

PAGE = "docs/local-evidence.md"


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "training/recipes/charts-5y.yaml", tmp_path)
    printed = ""
    for line in "".join(code_blocks(PAGE, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        if program == "python":
            printed += run_shell(line, tmp_path)
        elif program == "curl":
            with serve(models=tmp_path / "thin-here") as server:
                served = json.loads(run_shell(line.replace("http://127.0.0.1:8000", server.url), tmp_path))
        elif arguments != ["serve", "--models", "thin-here"]:
            printed += run(*arguments)

    before, again, after = (
        json.loads((tmp_path / folder / "validation.json").read_text())
        for folder in ("checked", "checked-again", "checked-elsewhere")
    )
    page = (ROOT / PAGE).read_text()
    assert "true observed / expected of thin is 1.79" in printed and "**1.79**" in page
    assert covers(before["observed_expected"], 1.79) and covers(after["observed_expected"], 1)
    for figures in (before, after):
        assert "**{value:.2f} ({low:.2f} to {high:.2f})**".format(**figures["observed_expected"]) in page
    # The fresh people's true risks leave no room for luck in what happened to them.
    fresh = [person.traits for person in simulate(10_000, seed=3) if person.suits_thin]
    answers = [rule.name for rule in load("thin").manifest.predictors if rule.type == "boolean"]
    results = load("./thin-here").score_many(
        {"age": age, "sex": sex, "bmi": bmi, "smoking": smoking} | {name: name in has for name in answers}
        for age, sex, bmi, smoking, has in fresh
    )
    assert sum(map(true_risk, fresh)) == pytest.approx(sum(each["probability"] for each in results), rel=0.1)
    assert performance(again) == performance(before)
    assert served["version"] == load(tmp_path / "thin-here").manifest.version
    assert served["data"]["simulated"]

    # The simulation gives these three a risk that `thin` cannot see.
    patient = {rule.name: False for rule in load("./charts-5y").manifest.predictors if rule.type == "boolean"}
    patient |= {"age": 75, "sex": "female", "bmi": 27, "smoking": "never"}
    plain, *others = load("./charts-5y").score_many(
        [patient, *(patient | {name: True} for name in ("hearing_loss", "falls", "delirium"))]
    )
    assert all(other["probability"] > 1.2 * plain["probability"] for other in others)
