"""No result of a cognitive test is dropped for its name. The day of assessment is 2021-04-01."""

import pytest

from dementia_risk.clinical.cognitive_tests import OTHER_TESTS
from dementia_risk.records.omop.vocabulary import Concept
from tests.charts.fhir import LOINC, assessed, bmi, resource
from tests.charts.test_cognitive_history import score
from tests.charts.test_same_record import as_fhir, as_omop

NAMES = {
    "moca": [
        "MoCA Score (Calculated)", "MoCA 8.1", "R MOCA TOTAL SCORE", "MOCA_TOTAL", "MoCATotal",
        "Montreal Cognitive Assessment version 8.1 score", Concept(LOINC, "72172-0", "MoCA by the nurse"),
    ],
    "mmse": ["MMSE Total Score (max 30)", "MMSE Gesamtpunktzahl", "MMST", "Folstein", "mini_mental_score"],
    "mini_cog": ["Mini-Cog Total Score (0-5)"],
    "gpcog": ["GPCOG patient examination"],
    "bims": ["BIMS Summary Score", Concept(LOINC, "52491-8", "")],
    "amts": ["AMTS", "Abbreviated Mental Test Score"],
    "mini_ace": ["Mini-ACE", "M-ACE score"],
    "four_at": ["4AT total score"],
    "clock_drawing": ["Clock drawing test"],
    OTHER_TESTS: [
        "MoCA-BLIND total", "ACE-R", "Addenbrooke's cognitive examination revised - score",
        "MoCA (0-22)", "MoCA by the nurse", "MoCA after stroke", "Repeat MMSE", "MoCA Spanish version",
        "MoCA score (language: Spanish)", "Mini-Cog recall and clock total", "IQCODE 16-item",
        "GPCOG informant interview", "BIMS by the nurse", "AMT4", "DemTect", "FAST stage", "CDR_GLOBAL",
        "Functional Assessment Staging Tool (FAST)", "Clinical Dementia Rating",
        "Six-item screener", "Cognitive screening [MoCA]",
    ],
    "": [
        "MOCA_RECALL", "MMSE orientation total", "MoCA total recall", "MoCA - Clock drawing", "MMSE item 3",
        "MoCA serial 7s", "MoCA version", "Close your eyes [MMSE]", "BIMS recall", "ACE-III memory",
        "Fast glucose", "Acid fast stain", "FAST alcohol screening test", "FAST exam", "CDR left eye",
        "Feeding amts", "Pain 4 at rest", "ACE level", "MOCA [Mass/volume] in Urine", "Mocha intake",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("name", "expected"), [(name, key) for key in NAMES for name in NAMES[key]])
def test_a_name_is_a_total_a_result_to_check_or_neither(name, expected):
    assert " ".join(as_fhir(name, 3).events) == expected
    assert " ".join(as_omop(name, 3, "measurement").events) == expected


def test_another_version_is_checked_even_under_the_code_of_the_usual_one():
    assert OTHER_TESTS in as_fhir(Concept(LOINC, "72172-0", "MoCA-BLIND"), 20).events


def test_a_diagnosis_is_not_lost_by_mentioning_a_test():
    name = "Alzheimer's dementia, FAST stage 6"
    assert list(as_fhir(name, "Yes").events) == list(as_omop(name, "Yes").events) == ["dementia"]


def demtect(day, **value):
    fields = value or {"valueInteger": 6}
    return resource("Observation", code={"text": "DemTect"}, effectiveDateTime=day, **fields)


@pytest.mark.parametrize(
    ("chart", "is_checked"),
    [
        ([demtect("2019-04-01")], True),
        ([demtect("2019-03-31")], False),
        ([demtect(None)], True),
        ([demtect("2021-01-01", valueString="Not done")], False),
        ([demtect("2021-01-01"), score("moca", 28, "2021-02-01")], False),
        ([demtect("2021-01-01"), score("moca", 28, "2021-01-01")], True),
        ([demtect("2021-01-01"), score("mmse", 25, "2021-02-01")], True),
        ([demtect("2021-01-01"), score("mini_cog", 5, "2021-02-01")], True),
    ],
)
def test_another_test_is_checked_for_two_years_or_until_a_clearly_normal_one(chart, is_checked):
    summary = assessed(bmi(), *chart).summary
    assert summary["state"] == ("needs_assessment" if is_checked else "risk")
    assert ("other_test" in [each["code"] for each in summary["findings"]]) is is_checked
    assert ("needs checking" in summary["headline"]) is is_checked
