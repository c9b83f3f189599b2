"""The models view, and models that analysts trained themselves."""

import json
import re
import shutil

import pytest

import dementia_risk
from dementia_risk.model.catalog import bundled_dir, open_models
from tests.dashboard.page import expect
from tests.dashboard.patients import MARKUP
from tests.tables.conftest import continuous_model  # noqa: F401
from tests.web.server import serve


@pytest.fixture(scope="module")
def own_models(continuous_model, tmp_path_factory):  # noqa: F811
    """A continuous model, and a risk model whose every text is markup."""
    folder = tmp_path_factory.mktemp("models")
    shutil.copytree(continuous_model, folder / "recall")
    path = shutil.copytree(bundled_dir() / "paquid-mmse-5y", folder / "marked") / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest |= {"title": MARKUP, "question": MARKUP, "limits": [MARKUP], "cautions": [MARKUP], "bands": None}
    manifest["family"] = MARKUP
    mmse = next(rule for rule in manifest["inputs"] if rule["name"] == "mmse")
    mmse |= {"label": MARKUP, "help": MARKUP, "unit": MARKUP}
    next(rule for rule in manifest["inputs"] if rule["name"] == "memory_complaint")["unseen"] = [True]
    path.write_text(json.dumps(manifest))
    with serve(models=folder) as service:
        yield service


def test_every_model_stands_beside_those_of_its_question(dashboard):
    page = dashboard.page
    dashboard.go_to("Models")
    expect(page.locator(".comparison h2").first).to_have_text("Dementia within 5 years")
    for model in open_models().values():
        manifest = model.manifest
        # A family stands once, under its shortest horizon.
        question = "Dementia within 5 years" if manifest.family else manifest.question
        card = page.get_by_role("region", name=question)
        at = [text.split("\n")[0] for text in card.locator("thead th").all_inner_texts()].index(
            manifest.family or manifest.title
        )
        own = " ".join(card.locator(f"tbody td:nth-of-type({at + 1})").all_inner_texts())
        auc = manifest.validation.metrics.get("auc")
        assert (f"{auc.value:.2f}" if auc else "No figures") in own
        assert all(text in own for text in (manifest.population.description, manifest.validation.summary))
    with page.expect_popup() as report:
        page.get_by_role("link", name="Validation report for THIN").click()
    expect(report.value.get_by_role("heading", level=1)).to_contain_text("THIN")


def test_a_continuous_model_and_markup_in_a_manifest(visit, own_models, continuous_model):  # noqa: F811
    dashboard = visit(own_models.url).open()
    page, expected = dashboard.page, dementia_risk.load(continuous_model).score({"age": 70})
    dashboard.enter({"Age": 70})
    low, high = (f"{bound:.4g}" for bound in expected["interval"].values())
    expect(dashboard.risk).to_have_count(0)  # a continuous outcome never leads
    page.locator(".folded > summary").click()
    expect(page.locator("[data-model=recall]")).to_contain_text(f"{expected['estimate']:.4g}")
    expect(page.locator(".observed")).to_contain_text(f"interval {low} to {high}")
    expect(dashboard.results).to_contain_text("Trained on simulated data")
    expect(dashboard.results).to_contain_text("By kind of data: clinical +")
    expect(page.locator(".icon-array")).to_have_count(0)

    dashboard.enter({MARKUP: 25})
    expect(page.locator(".by")).to_have_text(MARKUP)
    expect(page.locator(".contributions")).to_contain_text(f"{MARKUP}: 25 {MARKUP}")
    expect(dashboard.results.locator(".band")).to_have_count(0)

    dashboard.open_list("id,age\nold,90\nyoung,70\n", "recall")
    expect(dashboard.rows.first).to_contain_text(f"young{expected['estimate']:.4g}")
    expect(page.locator("main img")).to_have_count(0)


def test_an_answer_that_training_never_met_is_named_as_the_form_names_it(visit, own_models):
    dashboard = visit(own_models.url).open()
    dashboard.enter({"Age": 70, MARKUP: 25, "Memory complaint or MCI": "Yes"})
    expect(dashboard.results).to_contain_text("training data had memory complaint or MCI as")


def test_a_sequence_models_codes_are_named_and_a_large_remainder_keeps_its_own_bar(dashboard):
    code = {"input": "condition/1", "label": "Gout", "value": 2, "dates": ["2025-03-01", "2024-01-05"]}
    remainder = {"input": "interaction", "label": "Taken together", "value": None, "probability": -0.3}

    def with_codes(route):
        answer = route.fetch().json()
        for result in answer["results"]:
            result.get("contributions", []).extend([*[code | {"probability": 0.001}] * 12, remainder])
        route.fulfill(json=answer)

    dashboard.page.route("**/v1/assess*", with_codes)
    bars = dashboard.enter({"Age": 72, "MMSE": 25}).page.locator(".contributions tr:not(.total)")
    expect(bars.first).to_have_text("Taken together\N{MINUS SIGN}30.0")
    expect(bars.nth(3)).to_have_text("Gout: 2 visitslatest 1 Mar 2025+0.1")
    expect(bars.last).to_have_text(re.compile(r"^\d smaller inputs\+0\.\d"))


def test_every_limit_is_in_view_and_prints_at_nine_points(dashboard):
    page = dashboard.page
    dashboard.go_to("Models")
    manifests = [model.manifest for model in open_models().values()]
    stated = {text for manifest in manifests for text in (*manifest.cautions, *manifest.limits)}
    assert dashboard.accessibility_faults() == []
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        shown = page.locator("#catalogue").inner_text()
        assert [text for text in stated if text not in shown] == []
    smallest = page.locator("#catalogue *").evaluate_all(
        """(all) => Math.min(...all.filter((part) => part.checkVisibility() && !part.children.length)
            .map((part) => parseFloat(getComputedStyle(part).fontSize) * part.currentCSSZoom))"""
    )
    assert smallest >= 12  # pixels, which are 9 points


def test_a_report_says_where_the_sites_bands_differ(visit):
    bands = {"thin": {"raised": 0.08, "high": 0.2, "reason": "Clinic capacity."}, "paquid-5y": {"high": 0.1}}
    with serve(env={"DEMENTIA_RISK_BANDS": json.dumps(bands)}) as service:
        dashboard = visit(service.url).open()
        page = dashboard.page
        dashboard.go_to("Models")
        expect(page.locator("#catalogue")).to_contain_text("Raised from 8%. Clinic capacity.")
        with page.expect_popup() as report:
            page.get_by_role("link", name="Validation report for THIN").click()
        notice = report.value.get_by_role("note").first
        expect(notice).to_be_in_viewport()
        expect(notice).to_contain_text("Results here are raised from 8% and high from 20%.")
        expect(notice).to_contain_text("are for raised from 5% and high from 10%.")
        assert "other bands" not in page.request.get(f"{service.url}/v1/models/paquid-5y/report").text()
