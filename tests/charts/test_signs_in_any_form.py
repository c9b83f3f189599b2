"""Signs of dementia are found however a chart words or codes them, and their look-alikes are not."""

import pytest

from dementia_risk.records.omop.vocabulary import Concept
from dementia_risk.records.terminology.code_sets import code_sets
from tests.charts.fhir import ICD10, LOINC, SNOMED, coded, encounter
from tests.charts.test_same_record import (
    DAY,
    DEMENTIA,
    NO,
    SUSPECTED,
    YES,
    as_fhir,
    as_omop,
    as_omop_measurement,
    from_fhir,
    from_omop,
    sets,
)

NAMES = {
    ("condition", SUSPECTED): """
        Positive dementia screening|Cognitive impairment screen: MoCA 18|Screening for dementia; MMSE 19/30
        Dementia screen, abnormal|Concerned about memory|Daughter concerned about memory|STML|Lewy body
        Abnormal cognitive screen|Memory test: failed|Mixed AD/VaD|Posterior cortical atrophy|Wandering
        Huntington's disease|Progressive supranuclear palsy""",
    ("condition", ""): """
        Dementia screening|Dementia screening 2024-03-01|Dementia screen negative, MoCA 28
        Normal cognitive screen
        Not concerned about memory|Positive depression screening|Wandering atrial pacemaker|VAD in place
        Family history of Huntington's disease|Works in memory care unit
        Diabète gestationnel|Diabète insipide""",
    ("condition", "dementia"): "SDAT|Lewy body dementia|Dementia with Lewy bodies",
    ("condition", "parkinsons_disease"): "Morbus Parkinson|Maladie de Parkinson|Ziekte van Parkinson",
    ("condition", "care_home"): "Lives in memory care unit|SNF resident",
    ("condition", "palliative_care"): "Comfort measures only",
    ("condition", "diabetes"): "Diabète de type 2|Cukrzyca typu 2",
    ("condition", "stroke_or_tia"): "Schlaganfall|AVC ischémique|Ictus cerebrale|Herseninfarct",
    ("drug", "dementia_drugs"): "Donepezilhydrochlorid Heumann 10 mg|Rivastigminpflaster|Memantinhydroklorid",
    ("drug", "aspirin"): "ASA 81 mg|ASA EC 325mg|ASS 100",
    ("drug", ""): "5-ASA 400 mg|5-ASA 100 mg|Amantadine",
}


@pytest.mark.parametrize(("domain", "expected"), NAMES)
def test_names(domain, expected):
    names = [
        name for line in NAMES[domain, expected].strip().splitlines() for name in line.strip().split("|")
    ]
    found = {name: " ".join(code_sets().match(domain, (), [name]).sets) for name in names}
    assert found == dict.fromkeys(names, expected)


@pytest.mark.parametrize(
    ("system", "code", "expected"),
    [
        ("http://hl7.org/fhir/sid/icpc-1-nl", "P70.01", "dementia"),
        ("http://hl7.org/fhir/sid/icpc-2", "P20", SUSPECTED),
        ("http://read.info/readv2", "Eu00.", "dementia"),
        ("http://read.info/readv2", "E00..11", "dementia"),
        ("http://read.info/ctv3", "X002w", "dementia"),
        ("http://read.info/ctv3", "X002W", ""),
        ("http://id.who.int/icd/release/11/mms", "6D8Z", "dementia"),
        ("urn:oid:1.2.752.116.1.1.1.1.3", "F039", "dementia"),
        ("https://fhir.hl7.org.uk/CodeSystem/ICD-10", "F03", "dementia"),
        ("ICD10PCS", "F00ZDZZ", ""),
        ("http://www.cms.gov/Medicare/Coding/ICD10", "F00ZDZZ", ""),
        ("http://fhir.de/CodeSystem/bfarm/icd-10-gm", "U51.22", SUSPECTED),
        *[(ICD10, code, SUSPECTED) for code in ("G10", "A81.00", "G23.1", "G31.85", "Z91.83")],
    ],
)
def test_codes_with_no_name(system, code, expected):
    assert " ".join(code_sets().match("condition", [(system, code)]).sets) == expected


def test_a_system_that_is_only_partly_listed_leaves_its_other_codes_unmapped():
    assert code_sets().match("drug", [("http://www.whocc.no/atc", "N06DA02")]) == (("dementia_drugs",), True)
    assert code_sets().match("condition", [("http://read.info/readv2", "C10F.")]) == ((), False)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *[(code, "dementia") for code in ("Eu00.", "E00..", "F110.00", "E004100", "XE1Xs")],
        *[(code, "") for code in ("E00.0", "E001.0", "E0010", "F11.0", "F110")],
    ],
)
def test_read_codes_as_source_values(source, expected):
    row = {"condition_concept_id": 0, "condition_start_date": DAY, "condition_source_value": source}
    assert sets(from_omop("condition_occurrence", row)) == expected


@pytest.mark.parametrize("read", [as_fhir, as_omop, as_omop_measurement])
@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Chief complaint", "memory loss", SUSPECTED),
        ("Family concerns", "memory loss", SUSPECTED),
        (Concept(LOINC, "75275-8", ""), Concept(SNOMED, "386806002", ""), SUSPECTED),
        (Concept("http://terminology.hl7.org/CodeSystem/v3-ActCode", "ASSERTION", ""), DEMENTIA, SUSPECTED),
        ("Cognitive status", "Impaired", SUSPECTED),
        ("Short-term memory", "Moderately impaired", SUSPECTED),
        (Concept(LOINC, "69858-9", ""), YES, SUSPECTED),
        (Concept(LOINC, "69858-9", ""), NO, ""),
        (Concept(LOINC, "69858-9", ""), None, ""),
        ("Cognitive status", "Intact", ""),
        ("Mobility", "Impaired", ""),
        ("Memory B cells", "Abnormal", ""),
        ("Chief complaint", "Denies memory loss", ""),
        ("Chief complaint", "Mother had dementia", ""),
        ("Chief complaint", "stroke", ""),
        ("Mother's cause of death", DEMENTIA, ""),
        (Concept(LOINC, "10157-6", ""), DEMENTIA, ""),
        ("Dose given", "10 mCi", ""),
    ],
)
def test_an_answer_that_is_the_finding(read, question, answer, expected):
    assert sets(read(question, answer)) == expected


def test_a_nursing_facility_visit():
    visit = encounter("AMB", DAY, DAY, type=[coded("http://www.ama-assn.org/go/cpt", "99309")])
    row = {"procedure_concept_id": 1, "procedure_date": DAY}
    omop = from_omop("procedure_occurrence", row, {1: Concept("CPT4", "99309", "")})
    assert sets(from_fhir(visit)) == sets(omop) == "care_home_services"
