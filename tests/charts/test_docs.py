import json
import re
from pathlib import Path

from dementia_risk.records.terminology.code_sets import code_sets
from tests.charts.fhir import bmi, bundle, condition, order, patient, values

PAGE = (Path(__file__).parents[2] / "docs/charts.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_documented_code_runs_with_the_documented_site_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("codes.yaml").write_text(example("yaml"))
    monkeypatch.setenv("DEMENTIA_RISK_CODES", str(tmp_path / "codes.yaml"))
    chart = bundle(patient(), bmi(), condition("0123", "http://hospital.example/problems"), order("Aspirine"))
    Path("bundle.json").write_text(json.dumps(chart))
    names = {}
    exec(example("python"), names)
    assert names["result"]["status"] == "scored"
    assert values(names["result"]).items() >= {"diabetes": True, "aspirin": True}.items()
    assert code_sets().match("condition", [("http://hospital.example/icd", "H91.1")]).sets == (
        "hearing_loss",
    )
