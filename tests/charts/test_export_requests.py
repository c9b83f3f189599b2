"""An export whose request asked for only a part of each chart gives no risk."""

import json

import pytest

from dementia_risk.records.populations import open_population
from tests.charts.fhir import AS_OF, bmi, models, patient, results_in

EXPORT = "https://ehr.example/fhir/$export"


def write_log(folder, detail):
    events = [{"eventId": "kickoff", "eventDetail": detail}, {"eventId": "export_complete", "eventDetail": 3}]
    (folder / "log.ndjson").write_text("\n".join(map(json.dumps, events)))


def status_of(folder):
    (folder / "all.ndjson").write_text("\n".join(map(json.dumps, [patient(), bmi()])))
    (batch,) = open_population(folder, AS_OF, complete=True).batches()
    return results_in(batch, models()["thin"])[0]["status"]


@pytest.mark.parametrize("told_by", ["manifest", "log"])
@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("_type=Patient,Observation", "scored"),
        ("_typeFilter=Immunization%3Fstatus%3Dcompleted", "scored"),
        ("_typeFilter=Immunization%3Fa%3Db,Condition%3Fclinical-status%3Dactive", "insufficient_data"),
        ("_since=2020-01-01T00:00:00Z", "insufficient_data"),
        ("_until=2020-01-01T00:00:00Z", "insufficient_data"),
    ],
)
def test_the_request(tmp_path, told_by, query, status):
    if told_by == "manifest":
        (tmp_path / "manifest.json").write_text(json.dumps({"request": f"{EXPORT}?{query}"}))
    else:
        write_log(tmp_path, {"exportUrl": f"{EXPORT}?{query}"})
    assert status_of(tmp_path) == status


def test_parameters_that_a_log_lists_apart(tmp_path):
    write_log(tmp_path, {"exportUrl": EXPORT, "requestParameters": {"_since": "2020-01-01"}})
    assert status_of(tmp_path) == "insufficient_data"
