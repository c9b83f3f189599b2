import dataclasses
import json
import re
import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.special import expit, logit

from dementia_risk.model.catalog import open_model
from dementia_risk.model.manifest import Credit
from dementia_training.report import Run, Table, write_report
from dementia_training.report.behaviour import Probe
from tests.evaluation.simulated import simulated_run

MARKUP = '<script>alert(1)</script><img src="x">'


@pytest.fixture(scope="module")
def run():
    return simulated_run()


def written(run, folder):
    write_report(run, folder)
    return (folder / "report.html").read_text("utf-8"), json.loads((folder / "validation.json").read_bytes())


def states(verdict):
    return {finding.topic: finding.state for finding in verdict.findings}


def test_the_report_is_whole_small_and_the_same_each_time(run, tmp_path):
    html, figures = written(run, tmp_path / "first")
    assert (html, figures) == written(simulated_run(), tmp_path / "second")
    assert len(html) < 60_000
    assert re.findall("<h2>(.*?)</h2>", html)[0] == "Verdict"
    for part in (
        *(
            "Calibration curve",
            "Spread of predictions",
            "ROC curve",
            "Precision and recall",
            "Decision curve",
        ),
        *(
            "Suppressed",
            "Importance",
            "Partial dependence",
            "Learning curve",
            "Profile 2",
            "TRIPOD+AI",
            "PROBAST",
        ),
    ):
        assert part in html
    assert not re.search(r"\bnan\b|\binf\b|None<", html)
    for name in ("auc", "brier", "calibration_slope"):
        estimate = run.evaluation.metrics[name]
        expected = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
        assert figures[name] == pytest.approx(expected)


def test_a_continuous_outcome(tmp_path):
    html, figures = written(simulated_run(kind="continuous"), tmp_path)
    assert "Estimated and observed" in html
    assert "ROC curve" not in html
    assert figures["auc"] == {"value": None, "low": None, "high": None}
    assert figures["interval_coverage"]["low"] < 0.9 < figures["interval_coverage"]["high"]


def test_a_published_score_shows_only_its_sources_figures(tmp_path):
    html, figures = written(Run.of_published(open_model("caide").manifest), tmp_path)
    assert figures["auc"] == {"value": 0.77, "low": 0.71, "high": 0.83}
    assert figures["brier"]["value"] is None
    assert "not tested here" in html
    assert "16.4% (no interval published)" in html


@pytest.mark.parametrize(
    ("distort", "topic", "words"),
    [
        (lambda risk: risk / 2, "Calibration", "Risks are too low"),
        (lambda risk: risk**0.6, "Calibration", "Risks are too high"),
        (lambda risk: expit(2.5 * logit(risk) + 2), "Calibration", "too extreme"),
        (np.random.default_rng(0).permutation, "Discrimination", "not shown to be better than chance"),
    ],
)
def test_the_verdict_fails_a_faulty_model(distort, topic, words, tmp_path):
    verdict = write_report(simulated_run(distort=distort, behaviour=None), tmp_path)
    assert verdict.state == states(verdict)[topic] == "failed"
    assert any(words in finding.text for finding in verdict.findings)


def test_the_verdict_fails_a_shifted_estimate(tmp_path):
    verdict = write_report(simulated_run(kind="continuous", distort=lambda value: value + 1), tmp_path)
    assert states(verdict)["Calibration"] == "failed"


def test_the_verdict_passes_true_risks_and_says_what_is_open(run, tmp_path):
    found = states(write_report(run, tmp_path))
    assert {
        found[topic] for topic in ("Discrimination", "Against age and sex", "Calibration", "Sample size")
    } == {"met"}
    assert found["External validation"] == "open"


def test_a_refusal_comes_first(run, tmp_path):
    verdict = write_report(dataclasses.replace(run, refusals=["It leaks."]), tmp_path)
    assert verdict.headline.startswith("Not fit to serve")
    assert verdict.findings[0].text == "It leaks."


def test_one_persons_outlying_value_never_shows(run, tmp_path):
    """A person with many rows is still one person."""
    values, person = run.behaviour.values.copy(), np.arange(1500)
    values[:80, 0], person[:80] = 7777, 0
    behaviour = dataclasses.replace(run.behaviour, values=values, person=person)
    html, _ = written(dataclasses.replace(run, behaviour=behaviour), tmp_path)
    assert not re.search(r">7,?[5-9]\d\d<|>8,000<", html)


def test_importance_and_partial_dependence_recover_a_known_model(run):
    behaviour = dataclasses.replace(run.behaviour, predict=lambda rows: 2 * rows[:, 1] + 0.001 * rows[:, 0])
    importance, _, dependence = Probe(behaviour, False, 1).reliance()
    assert list(importance.items[0].y.ticks.values())[:2] == ["MMSE", "Age"]
    line = dependence.items[0].marks[0]
    assert np.diff(line.y) / np.diff(line.x) == pytest.approx(2)


def test_in_a_browser_text_stays_text_and_nothing_is_fetched(run, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    inputs = [replace(rule, label=MARKUP, unit=MARKUP) for rule in run.behaviour.inputs]
    hostile = dataclasses.replace(
        run,
        title=MARKUP,
        data=Credit(source=MARKUP),
        cautions=[MARKUP],
        baselines={MARKUP: run.predictions},
        behaviour=dataclasses.replace(run.behaviour, inputs=inputs),
        tables=[Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP)],
    )
    write_report(hostile, tmp_path)
    address, requests = (tmp_path / "report.html").as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 390, "height": 800}
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.locator("h1").inner_text() == MARKUP
        assert page.locator("script, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert requests == [address]
