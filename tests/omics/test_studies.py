"""The study recipes: on the public data against the reference figures, and on a simulated ADNIMERGE."""

import json
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace

import dementia_risk
from dementia_training.cohort import read_cohort
from dementia_training.recipe import read_recipe
from dementia_training.recipe.spec import ValidationSpec
from dementia_training.runs.compare_modalities import compare_modalities
from dementia_training.training import train
from tests.omics.adni import VOLUMES, simulate_adni

STUDIES = Path("training/recipes/studies")
QUICK = ValidationSpec(folds=3, repeats=1, inner_folds=2)


def study(name, data, folder, **changes):
    train(replace(read_recipe(STUDIES / f"{name}.yaml"), **changes), data, folder, study=True)
    return json.loads((folder / "validation.json").read_text())


def auc_by_group(figures):
    return {
        each["label"]: each["figures"]["auc"]["value"] for each in figures["subgroups"] if each["figures"]
    }


def test_bader(shared, tmp_path):
    data = shared / "data/omics/bader2020_csf_proteome/Alzheimer.csv.gz"
    pooled = study("bader-csf", data, tmp_path)
    assert (pooled["people"], pooled["events"]) == (181, 88) and pooled["auc"]["value"] >= 0.888
    by_site = auc_by_group(study("bader-csf-by-site", data, tmp_path))
    assert min(by_site[site] for site in ("Berlin", "Magdeburg", "Sweden")) >= 0.80


def test_bader_with_shuffled_labels_shows_nothing(shared, tmp_path):
    """Choosing the proteins before cross-validation gives 0.80."""
    table = pl.read_csv(shared / "data/omics/bader2020_csf_proteome/Alzheimer.csv.gz", infer_schema=False)
    table.with_columns(pl.col("^_primary.*$").shuffle(seed=1)).write_csv(tmp_path / "shuffled.csv")
    assert study("bader-csf", tmp_path / "shuffled.csv", tmp_path, validation=QUICK)["auc"]["value"] < 0.6


def test_addneuromed_from_each_cohort_to_the_other(shared, tmp_path):
    found = auc_by_group(
        study("addneuromed", shared / "data/omics/addneuromed_479deg/anm_ad_vs_cn_479.csv.gz", tmp_path)
    )
    assert found == {"ANM1": pytest.approx(0.871, abs=0.005), "ANM2": pytest.approx(0.795, abs=0.005)}


def test_apoc1_adds_nothing_to_apoe(shared, tmp_path):
    data = shared / "data/genetics/apoe_case_control_shi2004/apoeapoc.csv"
    figures = study("apoe-case-control", data, tmp_path, validation=QUICK)
    gain = figures["baselines"]["Age, sex and APOE"]["gain"]
    assert (figures["people"], figures["events"]) == (353, 111) and gain["low"] < 0 < gain["high"]


def test_three_stages(shared, tmp_path):
    recipe = replace(read_recipe(STUDIES / "wustl-stages.yaml"), validation=QUICK)
    grid, _ = compare_modalities(recipe, shared / "data/cohorts/wustl_al/wustl_al.csv", tmp_path)
    both = {cell.contrast: cell for cell in grid.cells if len(cell.modalities) == 2}
    assert {name: cell.people for name, cell in both.items()} == {
        "AD/CN": [29, 45],
        "AD/MCI": [29, 44],
        "MCI/CN": [44, 45],
    }
    assert both["AD/CN"].figures["auc"] > max(
        0.95, both["AD/MCI"].figures["auc"], both["MCI/CN"].figures["auc"]
    )


@pytest.fixture(scope="module")
def adni(tmp_path_factory):
    pytest.importorskip("bed_reader")
    return simulate_adni(tmp_path_factory.mktemp("adni"))


def test_dream_decline(adni, tmp_path):
    table = pl.read_csv(adni).filter(pl.col("VISCODE") == "m24", pl.col("PTEDUCAT") > 0)
    cohort = read_cohort(read_recipe(STUDIES / "dream-1-decline.yaml"), adni)
    assert cohort.outcome.tolist() == (table["MMSE"] - table["MMSE_bl"]).to_list()
    figures = study("dream-1-decline", adni, tmp_path, validation=QUICK)
    assert figures["pearson"]["low"] > 0.2
    assert "Age, sex, APOE and the other non-genetic inputs" in figures["baselines"]


def test_dream_resilience(adni, tmp_path):
    table = pl.read_csv(adni).filter(
        pl.col("VISCODE") == "m24", pl.col("PTEDUCAT") > 0, pl.col("AV45_bl") >= 1.11
    )
    figures = study("dream-2-resilience", adni, tmp_path, validation=QUICK)
    assert (figures["people"], figures["events"]) == (len(table), (table["DX"] != "CN").sum())
    assert (
        figures["auc"]["low"] > 0.5
        and "Age, sex, APOE and the other non-genetic inputs" in figures["baselines"]
    )


def test_dream_imaging_adjusts_one_new_patient(adni, tmp_path):
    recipe = replace(read_recipe(STUDIES / "dream-3-imaging.yaml"), validation=QUICK, learners=("linear",))
    assert train(recipe, adni, tmp_path).run.evaluation.metrics["pearson"].value > 0.45
    model = dementia_risk.load(tmp_path)

    def result(site, head, brain):
        person = {"age": 75, "sex": "female", "education_years": 12, "site": site, "head_size": 1.5e6 * head}
        return model.score(person | {name: size * brain for name, size in VOLUMES.items()})

    # One brain, as two scanners see it and in a larger head; then a smaller brain.
    usual = result("1", 1, 0.925)["estimate"]
    assert result("4", 1, 1.075)["estimate"] == pytest.approx(usual, abs=0.3)
    assert result("1", 1.15, 1.075)["estimate"] == pytest.approx(usual, abs=0.3)
    assert result("4", 1, 0.925)["estimate"] < usual - 1
    assert result("9", 1, 1)["status"] == "invalid"
