import json
import re

import msgspec
import pytest

from dementia_risk.records.tables.opening import MOST_UPLOAD_BYTES
from dementia_risk.web import limits, problems
from dementia_risk.web.settings import Settings
from tests.documentation import ROOT, code_blocks, run_shell


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


@pytest.fixture
def answers(server, tmp_path):
    def run(name):
        examples = code_blocks(f"docs/{name}.md", "sh")
        scripts = (example.replace("http://127.0.0.1:8000", server.url) for example in examples)
        return [run_shell(script, tmp_path) for script in scripts]

    return run


def statuses(answer):
    return [result["status"] for result in json.loads(answer)["results"]]


def test_the_api_examples(answers):
    every, one, many, file, proposed, assessed, opened, corrected, error = answers("api")
    assert all(f"`{field}`" in page("api") for field in json.loads(one))
    assert json.loads(one)["status"] == "scored"
    assert statuses(many) == ["scored", "ineligible"]
    assert file.count(",scored,") == 2
    assert statuses(every) == ["scored", "scored"]
    assert (json.loads(proposed)["ready"], json.loads(proposed)["match"]["id"]) == (True, "Patient No")
    assert [line.split(",")[:2] for line in assessed.splitlines()[1:]] == [
        ["007", "risk"],
        ["008", "needs_assessment"],
    ]
    assert json.loads(opened)["summary"]["state"] == "needs_assessment"
    assert [row["inputs"]["mmse"] for row in json.loads(corrected)["rows"]] == [26, 20]
    assert json.loads(code_blocks("docs/api.md", "json")[0]).items() <= json.loads(error).items()


def test_the_integration_examples(answers):
    chart, with_inputs, as_fhir, discovery = answers("integration")
    assert statuses(chart) == statuses(with_inputs) == ["scored"]
    assert json.loads(as_fhir)["entry"][0]["resource"]["resourceType"] == "RiskAssessment"
    assert all(
        f"| `{re.sub(r'[0-9]+', 'N', key)}` |" in page("integration")
        for key in json.loads(discovery)["services"][0]["prefetch"]
    )


def test_the_example_of_a_guard():
    names = {}
    exec(code_blocks("docs/operations.md", "python")[0], names)
    client = names["app"].test_client()
    assert client.get("/v1/models").status_code == 403
    assert client.get("/v1/models", headers={"X-Ward": "A"}).status_code == 200


def test_every_limit_setting_error_and_metric_is_documented(client):
    table = page("operations").partition("## Limits")[2].partition("\n## ")[0]
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", table)}
    enforced = {value for name, value in vars(limits).items() if name.isupper() and name not in ("KB", "MB")}
    assert enforced | {MOST_UPLOAD_BYTES} <= stated
    for field in msgspec.structs.fields(Settings):
        assert f"`{field.name.upper()}`" in page("operations") + page("integration")
    for code, (status, _) in problems.CODES.items():
        assert f"| {status} | `{code}` |" in page("api")
    for name in re.findall(r"^# TYPE dementia_risk_(\w+)", client.get("/metrics").text, re.MULTILINE):
        assert name.endswith("_created") or f"| `{name}` |" in page("operations")


def test_the_assessment_example(answers):
    (answer,) = answers("assessment")
    shown = json.loads(code_blocks("docs/assessment.md", "json")[0])["summary"]
    assert shown.items() <= json.loads(answer)["summary"].items()
