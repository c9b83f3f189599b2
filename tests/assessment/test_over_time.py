"""Risk by age and over time, as the summary, the card and files present it."""

import json
from datetime import date

import polars as pl
import pytest

from dementia_risk.assessment.assessment import Assessments
from dementia_risk.assessment.interruption import calls_for_card
from dementia_risk.outputs.risk_assessment import risk_assessment
from dementia_risk.records.assessment import assess
from dementia_risk.records.populations import open_population
from tests.charts.fhir import models
from tests.model.patients import THIN


def assessed(**inputs):
    return assess(models().values(), inputs=inputs)


def test_the_average_leads_only_where_no_other_five_year_model_scores():
    summary = assessed(age=85, sex="female").summary
    assert (summary["state"], summary["lead"], summary["band"]) == ("risk", "age-sex", None)
    assert summary["findings"][0]["code"] == "population_average"
    assert "supplying MMSE" in summary["next_steps"][0]["text"]
    assert assessed(age=85, sex="female", mmse=30).summary["lead"] == "paquid-mmse-5y"
    assert assessed(**THIN).summary["lead"] == "thin"


@pytest.mark.parametrize(("mmse", "has_card"), [(None, False), (29, False), (24, True)])
def test_a_card_needs_a_risk_above_the_average_for_the_age(mmse, has_card):
    assessment = assessed(age=87, sex="female", mmse=mmse)
    assert assessment.lead["probability"] > 0.05
    assert calls_for_card(assessment, "raised") == has_card


def test_files_and_fhir_hold_the_curve_of_the_result():
    model, patient = models()["paquid-mmse-5y"], {"age": 77, "sex": "male", "mmse": 26}
    result = model.score(patient)
    (row,) = model.score_table(pl.DataFrame([patient])).to_dicts()
    assert row["average"] == result["average"]
    assert [(row[f"probability_{n}y"], row[f"death_{n}y"]) for n in range(1, 11)] == [
        (point["probability"], point["death"]) for point in result["curve"]
    ]
    (prediction,) = risk_assessment(model, result, None)["prediction"]
    points = [each["extension"] for each in prediction["extension"] if each["url"].endswith("/curve")]
    assert [[member["valueDecimal"] for member in point] for point in points] == [
        pytest.approx([each["years"], 100 * each["probability"], 100 * each["death"]])
        for each in result["curve"]
    ]


@pytest.mark.parametrize(
    "folder", ["fhir/synthea-fhir-r4", "fhir/bulk-fhir-synthea", "omop/omop-synthea27nj"]
)
def test_every_living_synthea_patient_from_65_gets_a_five_year_figure_or_a_graver_state(shared, folder):
    figures = 0
    for day in (date(2010, 1, 1), date(2021, 4, 1), date(2027, 1, 1)):
        (batch,) = open_population(shared / "data" / folder, day).batches()
        assessments = Assessments(list(models().values()), batch.checked).in_full(batch.references)
        for timeline, assessment in zip(batch.timelines, assessments, strict=True):
            summary = assessment.summary
            if timeline.birth > day.replace(year=day.year - 65).isoformat():
                continue
            if summary["state"] == "risk":
                assert assessment.lead["horizon_years"] == 5
                figures += 1
            else:
                assert summary["reason"] in (None, "deceased", "figures_mislead"), json.dumps(summary)
    assert figures
