"""A result says exactly what answered."""

import json
import shutil

import pytest

from dementia_risk import load
from dementia_risk.errors import SettingsError
from tests.model.patients import THIN

STORED = "tests/model/stored/format-1"


def copied(tmp_path, edit):
    folder = shutil.copytree(STORED, tmp_path / "model")
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return load(folder), manifest["version"]


def test_an_untouched_manifest_keeps_its_version_however_it_is_indented(tmp_path):
    model, stored_version = copied(tmp_path, lambda manifest: None)
    assert model.manifest.version == stored_version


def test_an_edited_manifest_gets_a_new_version(tmp_path):
    model, stored_version = copied(tmp_path, lambda manifest: manifest["bands"]["raised"].update(risk=0.001))
    assert model.score({})["model"]["version"] != stored_version
    assert model.manifest.version.startswith("1+")


def test_a_format_1_score_that_warns_against_clinical_use_never_leads(tmp_path):
    cautions = list(load("ukbdrs").manifest.cautions)
    model, _ = copied(tmp_path, lambda manifest: manifest.update(cautions=cautions))
    assert not model.manifest.clinical_use
    assert load(STORED).manifest.clinical_use


def test_a_sites_own_bands_are_named_in_results(monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"thin": {"raised": 0.07, "reason": "Clinic capacity."}}')
    named = "The bands are this site's own: raised from 7% and high from 10%. Clinic capacity."
    assert named in load("thin").score(THIN)["warnings"]
    assert load("caide").manifest.id == "caide"


def test_a_misspelt_id_is_an_error_for_one_model_too(monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"thim": {"raised": 0.07}}')
    with pytest.raises(SettingsError, match="thim"):
        load("thin")
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"clinic-5y": {"raised": 0.01}}')
    monkeypatch.setenv("DEMENTIA_RISK_MODELS", STORED)
    assert load("thin").manifest.id == "thin"
    monkeypatch.setenv("DEMENTIA_RISK_CARD_MODELS", "thinn")
    with pytest.raises(SettingsError, match="CARD_MODELS names thinn"):
        load("thin")
