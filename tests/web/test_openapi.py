import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from tests.web.patients import BATCH, SCORE, THIN, bundle, chart

COMMITTED = Path(__file__).parents[2] / "openapi.yaml"


@pytest.fixture(scope="module")
def document():
    return yaml.safe_load(COMMITTED.read_text())


def test_the_committed_description_is_current(client):
    assert client.get("/openapi.yaml").text == COMMITTED.read_text(), "run `make openapi`"


def test_every_reference_leads_somewhere(document):
    references = re.findall(r"#/components/(\w+)/([\w.-]+)", COMMITTED.read_text())
    assert references
    assert [name for kind, name in references if name not in document["components"][kind]] == []


def test_every_route_is_described(client, document):
    rules = [
        rule for rule in client.application.url_map.iter_rules() if not rule.endpoint.startswith("dashboard.")
    ]
    assert {rule.rule.replace("<model_id>", "{id}") for rule in rules} <= document["paths"].keys()


@pytest.mark.parametrize(
    ("route", "described_as", "body"),
    [
        (SCORE, SCORE, {"id": 1, "inputs": THIN}),
        (BATCH, "/v1/models/{id}/batch", {"records": [{"inputs": THIN}, {"inputs": {}}]}),
        ("/v1/assess?complete=true", "/v1/assess", {"bundle": bundle(chart()), "inputs": {"mmse": 27}}),
    ],
)
def test_scored_answers_fit_their_schemas(client, document, route, described_as, body):
    """Generated requests seldom describe a patient who can be scored."""
    operation = document["paths"][described_as]["post"]
    answer = client.post(route, json=body)
    assert b'"scored"' in answer.data
    for part, value in ((operation["requestBody"], body), (operation["responses"]["200"], answer.json)):
        jsonschema_rs.validate(
            part["content"]["application/json"]["schema"] | {"components": document["components"]}, value
        )


def test_schemathesis_finds_nothing(server, tmp_path):
    pytest.importorskip("schemathesis")
    # A well-formed record may still be ineligible, and a well-formed Bundle may hold no patient.
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", "404", "412", "422"]\n'
    )
    # The other models' own paths reach the same view, and would take most of the time.
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.yaml",
        "--seed",
        "1",
    ]
    command += ["--max-examples", "10", "--exclude-operation-id-regex", "^score-(?!paquid-5y)"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
