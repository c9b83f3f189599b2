"""The command on charts gives what each patient's own assessment gives."""

import json

import pytest

import dementia_risk
from dementia_risk.records.populations import open_population
from tests.batch.support import read_scored, score
from tests.charts.fhir import results_in


@pytest.mark.parametrize(
    "source", ["fhir/synthea-fhir-r4", "fhir/bulk-fhir-synthea", "omop/omop-synthea27nj"]
)
def test_charts(source, shared, tmp_path):
    source, names = shared / "data" / source, ["thin", "paquid-mmse-5y"]
    run = score(",".join(names), source, "--as-of", "last", "-o", tmp_path / "out.csv")
    score(",".join(names), source, "--as-of", "last", "-o", tmp_path / "out.ndjson")
    population = open_population(source, "last")
    expected = [
        (patient, result)
        for batch in population.batches()
        for patient, *results in zip(
            batch.ids, *(results_in(batch, dementia_risk.load(n)) for n in names), strict=True
        )
        for result in results
    ]
    resources = map(json.loads, (tmp_path / "out.ndjson").read_text().splitlines())
    rows = read_scored(tmp_path / "out.csv").to_dicts()
    for row, resource, (patient, result) in zip(rows, resources, expected, strict=True):
        assert (row["id"], row["model"], row["status"]) == (patient, result["model"]["id"], result["status"])
        assert (row["probability"] or -1) == pytest.approx(result.get("probability", -1))
        assert (resource["resourceType"] == "RiskAssessment") == (result["status"] == "scored")
    assert (run.exit_code == 0) == any(row["status"] == "scored" for row in rows)
    assert ("Commonest unmapped codes" in run.stdout) == bool(population.unmapped)


def test_a_database_password_is_never_shown(tmp_path):
    run = score("thin", "mysql://user:hunter2@localhost/cdm", "-o", tmp_path / "out.csv")
    assert run.exit_code == 1
    assert "hunter2" not in run.output
