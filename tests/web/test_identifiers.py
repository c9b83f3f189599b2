"""A RiskAssessment's identifier and canonical URLs, from the service and in files."""

import json

import pytest
from click.testing import CliRunner

from dementia_risk.cli import main
from dementia_risk.errors import SettingsError
from dementia_risk.outputs.risk_assessment import risk_assessment
from tests.web.patients import ASSESS, THIN, bundle, chart, condition, days_ago, observation

OWN_BASE = "https://fhir.hospital.example/risk"


def served(client, resources, query="&model=thin", day=0):
    answer = client.post(f"{ASSESS}?complete=true&as_of={days_ago(day)}{query}", json=bundle(resources))
    written = [entry["resource"] for entry in answer.json["entry"]]
    return {each["method"]["coding"][0]["code"]: each for each in written if "method" in each}


def in_a_file(folder, resources, *command):
    (folder / "chart.json").write_text(json.dumps(bundle(resources)))
    options = ["-o", str(folder / "out.ndjson"), "--complete", "--as-of", days_ago(0)]
    done = CliRunner().invoke(main, [*command, str(folder / "chart.json"), *options])
    assert done.exit_code == 0, done.output
    return json.loads((folder / "out.ndjson").read_text())


def test_one_answer_has_one_identifier_through_every_interface(client, tmp_path):
    with_all = served(client, chart(), query="")
    copies = [
        with_all["thin"],
        served(client, chart()[::-1])["thin"],
        in_a_file(tmp_path, chart(), "score", "thin"),
        in_a_file(tmp_path, chart(), "assess"),
    ]
    assert all(copy["identifier"] == copies[0]["identifier"] for copy in copies)
    assert with_all["age-sex"]["identifier"] != copies[0]["identifier"]


def test_another_patient_day_or_answer_has_another_identifier(client):
    written = [
        served(client, chart()),
        served(client, chart(patient_id="p2")),
        served(client, chart(), day=1),
        served(client, chart(bmi=25)),
    ]
    assert len({each["thin"]["identifier"][0]["value"] for each in written}) == len(written)


@pytest.mark.parametrize(
    "change",
    [{"model": {"id": "thin", "version": "2"}}, {"band": None}, {"advice": ["A"]}, {"warnings": ["W"]}],
)
def test_the_same_number_with_another_version_or_meaning_has_another_identifier(models, change):
    result = models["thin"].score(THIN)
    first, second = (risk_assessment(models["thin"], each, "Patient/1") for each in (result, result | change))
    assert first["identifier"] != second["identifier"]


def test_an_assessment_without_a_risk_has_an_identifier_too(tmp_path):
    signs = [condition("386805003"), condition("386805003"), observation("72106-8", 21, "{score}")]
    first, same, other = (in_a_file(tmp_path, chart(sign), "assess")["identifier"] for sign in signs)
    assert first == same != other


def test_an_unnamed_patient_has_no_identifier(client, models):
    assert "identifier" not in risk_assessment(models["thin"], models["thin"].score(THIN), None)
    unnamed = {"resourceType": "Patient", "gender": "female", "birthDate": "1948-02-03"}
    assert "identifier" not in served(client, [unnamed], "&model=age-sex")["age-sex"]


def test_a_site_sets_the_canonical_base_and_keeps_its_identifiers(client_with, monkeypatch, tmp_path):
    before = served(client_with(), chart())["thin"]
    monkeypatch.setenv("DEMENTIA_RISK_CANONICAL_BASE", f"{OWN_BASE}/")
    client = client_with()
    stored = in_a_file(tmp_path, chart(), "assess")
    texts = [client.get(path).text for path in ("/fhir/metadata", "/fhir/OperationDefinition/assess")]
    for text in [*texts, client.post(ASSESS, json=bundle(chart())).text, json.dumps(stored)]:
        assert f"{OWN_BASE}/" in text
        assert f"{OWN_BASE}//" not in text
        assert "dementia-risk.example" not in text
    assert stored["identifier"] == before["identifier"]


@pytest.mark.parametrize("base", ["hospital.example", "https://", "https://a.example/x|1", "https://a b"])
def test_a_malformed_base_stops_start_up(client_with, monkeypatch, base):
    monkeypatch.setenv("DEMENTIA_RISK_CANONICAL_BASE", base)
    with pytest.raises(SettingsError, match="CANONICAL_BASE"):
        client_with()
