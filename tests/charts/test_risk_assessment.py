import gzip
import json
from datetime import date

import pytest
from fhir.resources.R4B.bundle import Bundle

from dementia_risk.outputs.risk_assessment import outcome_of, result_bundle, risk_assessment
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart
from tests.charts.fhir import AS_OF, assessed, bmi, mmse, models, patient, result


def leaves(node):
    if node and isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from leaves(child)
    else:
        yield node


def check(assessment):
    """The library's checks, and those that it lacks. Gives the number of RiskAssessments."""
    written = result_bundle(models().values(), assessment)
    Bundle.model_validate_json(json.dumps(written, allow_nan=False))
    assert not [leaf for leaf in leaves(written) if leaf in (None, "", [], {})]
    resources = [entry["resource"] for entry in written["entry"]]
    for resource, answer in zip(resources, assessment.results, strict=True):
        if answer["status"] == "scored":
            assert resource["status"] == "final"
            assert resource["prediction"][0]["probabilityDecimal"] == pytest.approx(
                100 * answer["probability"]
            )
        else:
            assert {issue["severity"] for issue in resource["issue"]} <= {"error", "warning"}
            assert {issue["code"] for issue in resource["issue"]} <= {
                "value",
                "business-rule",
                "required",
                "informational",
            }
    return sum(resource["resourceType"] == "RiskAssessment" for resource in resources)


def test_every_model_writes_valid_fhir():
    inputs = {"age": 72, "dsst_90s": 30, "education_years": 12, "apoe_e4_carrier": False}
    inputs |= {"parent_with_dementia": False, "lives_alone": True}
    assert check(assessed(bmi(), mmse(28), inputs=inputs)) >= 7
    assert check(assess(models().values(), None, AS_OF, inputs | {"mmse": 28})) >= 4
    assert check(assessed(bmi(900), patient(birthDate=None))) == 0


def test_synthea_patients_give_valid_fhir(shared):
    files = (shared / "data/fhir/synthea-fhir-r4").glob("*.gz")
    timelines = [read_chart([gzip.decompress(file.read_bytes())]) for file in files]
    assert sum(check(assess(models().values(), timeline, AS_OF)) for timeline in timelines) >= 3


def test_it_carries_basis_period_evidence_and_contributions():
    model = models()["paquid-mmse-5y"]
    answer = result(mmse(26, "2020-01-01", id="m"), model=model.manifest.id, as_of=date(2020, 2, 29))
    written = risk_assessment(model, answer, "Patient/p")
    [prediction] = written["prediction"]
    assert written["basis"] == [{"reference": "Patient/p"}, {"reference": "Observation/m"}]
    assert prediction["whenPeriod"] == {"start": "2020-02-29", "end": "2025-03-01"}
    assert f"{answer['calibration']['observed']:.1%}" in prediction["rationale"]
    parts = [part for each in written["extension"] for part in each["extension"] if part["url"] == "percent"]
    assert sum(part["valueDecimal"] for part in parts) == pytest.approx(prediction["probabilityDecimal"])


def test_a_refusal_leads_with_its_advice():
    assert "diagnostic assessment" in outcome_of(result(mmse(20)))["issue"][0]["details"]["text"]
