import gzip
import json

import pytest

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.errors import SettingsError
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.terminology.units import written_number
from tests.charts.fhir import ICD9, ICD10, LOINC, RXNORM, SNOMED, coded, condition, observation, value


def sets(domain, codes=(), names=()):
    return " ".join(code_sets().match(domain, codes, names).sets)


@pytest.mark.parametrize(
    ("system", "code", "expected"),
    [
        (ICD10, "E11.9", "diabetes"),
        (ICD10, "e119", "diabetes"),
        (ICD10, "R73.03", ""),  # prediabetes
        (ICD10, "O24.410", ""),  # gestational diabetes
        (ICD10, "Z83.3", ""),  # family history of diabetes
        (ICD10, "Z86.73", "stroke_or_tia"),
        (ICD10, "G45.4", ""),  # transient global amnesia
        (ICD10, "F03.A0", "dementia"),
        (ICD10, "G31.84", "memory_complaint"),
        (ICD10, "F10.27", "alcohol_problem dementia"),
        (ICD10, "F10.920", ""),  # one intoxication
        (ICD10, "I27.20", ""),  # pulmonary hypertension
        (ICD9, "25000", "diabetes"),
        (ICD9, "433.10", ""),  # carotid stenosis without infarction
        (ICD9, "433.11", "stroke_or_tia"),
        (ICD9, "E1100", ""),
        (SNOMED, "44054006", "diabetes"),
        (SNOMED, "714628002", ""),  # prediabetes
        (SNOMED, "25000", ""),
        ("urn:oid:2.16.840.1.113883.6.96", "26929004", "dementia"),
        ("http://example.org/local", "E11", ""),
        (ICD10, "Q90.9", "learning_disability"),
        (ICD10, "F81.0", ""),  # dyslexia
        (ICD10, "G20.A1", "parkinsons_disease"),
        (ICD10, "G21.11", ""),  # neuroleptic-induced parkinsonism
        (ICD10, "Z51.5", "palliative_care"),
        (ICD10, "H91.13", "hearing_loss"),
        (ICD9, "3320", "parkinsons_disease"),
        (ICD9, "V60.6", "care_home"),
        (SNOMED, "41040004", "learning_disability"),
        (SNOMED, "160734000", "care_home"),
        (SNOMED, "74390002", ""),  # Wolff-Parkinson-White
    ],
)
def test_diagnosis_codes(system, code, expected):
    assert sets("condition", [(system, code)]) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Dementia without behavioural disturbance", "dementia"),
        ("Non-insulin-dependent diabetes mellitus", "diabetes"),
        ("Alzheimer's dementia, high fall risk", "dementia"),
        ("Alzheimer's disease screening", ""),
        ("History of stroke", "stroke_or_tia"),
        ("Suspected dementia", "memory_complaint"),
        ("Subjective memory complaints", "memory_complaint"),
        ("Prediabetes", ""),
        ("Pre-diabetes", ""),
        ("Diabetes insipidus", ""),
        ("Gestational diabetes mellitus", ""),
        ("No dementia", ""),
        ("Family history of Alzheimer's disease", ""),
        ("FH: stroke", ""),
        ("Dementia in mother", ""),
        ("Stroke (father)", ""),
        ("Depression screening", ""),
        ("At risk of stroke", ""),
        ("Stroke ruled out", ""),
        ("Possible TIA", ""),
        ("Heat stroke", ""),
        ("ST depression", ""),
        ("Pulmonary hypertension", ""),
        ("Nonalcoholic steatohepatitis", ""),
        ("Non-alcoholic fatty liver", ""),
        ("Elevated blood pressure without diagnosis of hypertension", ""),
        ("Transient global amnesia", ""),
        ("Mild cognitive impairment, dementia ruled out", "memory_complaint"),
        ("Memory loss, family history of dementia", "memory_complaint"),
        ("Memory loss and family history of dementia", "memory_complaint"),
        ("Wife reports memory loss", "memory_complaint"),
        ("Family concerned about memory loss", "memory_complaint"),
        ("Daughter worried about dementia", "memory_complaint"),
        ("Memory loss (wife reports)", "memory_complaint"),
        ("Memory loss - wife concerned", "memory_complaint"),
        ("Memory problems noticed by family", "memory_complaint"),
        ("No dementia, mild cognitive impairment", "memory_complaint"),
        ("MCI (dementia ruled out)", "memory_complaint"),
        ("Dementia, suspected", "memory_complaint"),
        ("Dementia?", "memory_complaint"),
        ("Family history of dementia; memory loss", "memory_complaint"),
        ("Cognitive testing shows mild cognitive impairment", "memory_complaint"),
        ("Dementia with fall risk", "dementia"),
        ("Parkinson's disease without dyskinesia, with dementia", "dementia parkinsons_disease"),
        ("No longer driving due to dementia", "dementia"),
        ("Dementia, possible urinary infection", "dementia"),
        ("Vascular dementia, family aware", "dementia"),
        ("Dementia, wife is carer", "dementia"),
        ("Dementia without psychosis; delirium ruled out", "dementia"),
        ("Dementia, risk of wandering", "dementia"),
        ("Mother with dementia", ""),
        ("Dementia (mother, at 80)", ""),
        ("Dementia, ruled out", ""),
        ("Dementia, family history", ""),
        ("Dementia: no", ""),
        ("Dementia - not present", ""),
        ("Dementia, screening", ""),
        ("Family history of stroke, diabetes and dementia", ""),
        ("No stroke, diabetes or dementia", ""),
        ("Denies memory loss, depression", ""),
        ("Wife reports no memory loss", ""),
        ("Not diagnosed with dementia", ""),
        ("Mother died due to dementia", ""),
        ("Dementia screening negative", ""),
        ("Fear of dementia", ""),
        ("Caregiver of person with dementia", ""),
        ("Down's syndrome", "learning_disability"),
        ("Mild learning disability", "learning_disability"),
        ("Specific learning disability", ""),
        ("Learning disability in reading", ""),
        ("Dyslexia", ""),
        ("Son with Down syndrome", ""),
        ("Parkinson's", "parkinsons_disease"),
        ("Parkinson's disease with drug-induced dyskinesia", "parkinsons_disease"),
        ("Drug-induced parkinsonism", ""),
        ("Wolff-Parkinson-White syndrome", ""),
        ("Lives in a care home", "care_home"),
        ("Nursing home resident", "care_home"),
        ("Works in a care home", ""),
        ("Husband lives in a nursing home", ""),
        ("Under hospice care", "palliative_care"),
        ("Palliative care declined", ""),
        ("Bilateral sensorineural hearing loss", "hearing_loss"),
    ],
)
def test_diagnosis_names(name, expected):
    assert sets("condition", [(SNOMED, "999999001")], [name]) == expected


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        ("R41.89", "Cognitive impairment", "memory_complaint"),
        ("G31.9", "Mild cognitive impairment", "memory_complaint"),
        ("F09", "Cognitive disorder", "memory_complaint"),
        ("G20", "Dementia due to Parkinson's disease", "dementia parkinsons_disease"),
        ("G31.84", "Mild cognitive impairment due to Alzheimer's disease", "memory_complaint"),
        ("Z82.0", "Alzheimer's disease", ""),  # family history
        ("P70.1", "Syndrome of infant with maternal diabetes", ""),
    ],
)
def test_a_name_adds_to_an_icd_code_that_does_not_contradict_it(code, name, expected):
    assert sets("condition", [(ICD10, code)], [name]) == expected


def test_a_denying_name_does_not_veto_another():
    assert sets("condition", names=["Vascular dementia", "Not safe alone with dementia"]) == "dementia"


@pytest.mark.parametrize(
    ("domain", "codes", "name", "expected"),
    [
        ("observation", [(LOINC, "72107-6")], "", "mmse"),
        ("observation", [(SNOMED, "447316007")], "", "mmse"),
        ("observation", [(LOINC, "72133-2")], "", "moca"),
        ("observation", [], "Mini-Mental State Examination (MMSE)", "mmse"),
        ("observation", [], "Total score [MMSE]", "mmse"),
        ("observation", [], "Montreal Cognitive Assessment [MoCA]", "moca"),
        ("observation", [], "What is the year [MMSE]", ""),
        ("observation", [], "MoCA 5-minute", "other_cognitive_test"),
        ("observation", [(LOINC, "72107-6")], "MMSE - Orientation", ""),
        ("observation", [(LOINC, "72106-8")], "MMSE total (language: Spanish)", "mmse"),
        ("observation", [], "Folstein Mini Mental Status Exam score /30", "mmse"),
        ("observation", [], "Mini-Cog total score", "mini_cog"),
        ("observation", [], "Mini-Cog word recall", ""),
        ("observation", [(LOINC, "72233-0")], "Mini-Cog clock drawing", ""),
        ("observation", [], "AD8 Dementia Screening Interview", "ad8"),
        ("observation", [], "ACE-III", "ace_iii"),
        ("observation", [], "ACE-III memory subscore", ""),
        ("observation", [], "Six Item Cognitive Impairment Test (6CIT)", "six_cit"),
        ("observation", [(LOINC, "72173-8")], "Blessed Orientation-Memory-Concentration test", "blessed"),
        ("observation", [], "mini mental state " * 27 + "x", "other_cognitive_test"),
        ("service", [(SNOMED, "305336008")], "", "palliative_services"),
        ("service", [], "Referral to palliative care", "palliative_services"),
        ("service", [], "Hospice referral declined", ""),
        ("service", [], "Palliative treatment of dental pain", ""),
        ("answer", [], "Never", "never_smoker"),
        ("answer", [], "Never smoked tobacco", "never_smoker"),
        ("answer", [], "Never Assessed", ""),
        ("answer", [], "Smoker status unknown", ""),
        ("service", [], "Memory assessment service", "memory_referral"),
        ("service", [], "Referral for memory assessment", "memory_referral"),
        ("service", [], "Memory clinic referral for cognitive decline", "memory_referral"),
        ("service", [], "Annual wellness visit with memory assessment", ""),
        ("service", [], "Memory clinic referral declined", ""),
    ],
)
def test_tests_answers_and_referrals(domain, codes, name, expected):
    assert sets(domain, codes, [name]) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("amlodipine 5 MG / atorvastatin 10 MG Oral Tablet", "antihypertensives statins"),
        ("Caduet", "antihypertensives statins"),
        ("ASPIRIN81MG", "aspirin"),
        ("aspirin 25 MG / dipyridamole 200 MG", "aspirin"),
        ("Aspirin-free pain reliever", ""),
        ("nystatin", ""),
        ("betaxolol 5 MG/ML Ophthalmic Solution", ""),
        ("minoxidil 50 MG/ML Topical Foam", ""),
        ("Namzaric", "dementia_drugs"),
        ("esCITALopram", "antidepressants"),
    ],
)
def test_drug_names(name, expected):
    assert sets("drug", names=[name]) == expected


@pytest.mark.parametrize("test", cognitive_tests().values(), ids=lambda test: test.name)
def test_each_cognitive_test_is_known_by_its_names_and_scored_out_of_its_own_total(test):
    assert sets("observation", names=[test.label]) == sets("observation", names=[test.title]) == test.name
    units = code_sets().sets[test.name].units
    assert written_number(f"2 out of {test.scale[1]:g}")[1] in units
    assert written_number("2/3")[1] not in units


def test_every_input_has_its_code_sets():
    rules = [each.chart for each in vocabulary().values()]
    needed = {name for rule in rules for name in getattr(rule, "code_sets", ())}
    needed |= {rule.code_set for rule in rules if hasattr(rule, "code_set")}
    assert "care_home" in needed and needed <= code_sets().sets.keys()


@pytest.mark.parametrize("code", ["997223", "310436", "1599803", "135447"])
def test_dementia_products_need_no_name(code):
    assert sets("drug", [(RXNORM, code)]) == "dementia_drugs"


def test_every_snomed_code_has_its_check_digit():
    """Verhoeff's check catches a mistyped digit, and two digits swapped."""

    def times(a, b):
        return (a + b if a < 5 else a - b) % 5 + 5 * ((a < 5) != (b < 5))

    def is_valid(code):
        check = 0
        for position, digit in enumerate(map(int, reversed(code))):
            for _ in range(position % 8):
                digit = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4][digit]
            check = times(check, digit)
        return check == 0

    codes = [code for each in code_sets().sets.values() for code in each.codes.get("snomed", "").split()]
    assert len(codes) > 1000 and not is_valid("44054007")
    assert [code for code in codes if not is_valid(code)] == []


def test_names_and_icd_codes_agree_on_real_diagnoses(shared):
    """Two independent routes to a set, compared on the titles of MIMIC's diagnoses."""
    with gzip.open(shared / "data/fhir/mimic-iv-demo-fhir/MimicCondition.ndjson.gz") as lines:
        codings = {tuple(json.loads(line)["code"]["coding"][0].values()) for line in lines}
    named = {(title, name) for _, _, title in codings for name in sets("condition", names=[title]).split()}
    listed = {
        (title, name) for code, at, title in codings for name in sets("condition", [(at, code)]).split()
    }
    assert len(named & listed) > 80
    assert named <= listed


def test_a_site_adds_codes_units_and_aliases(tmp_path, monkeypatch):
    chart = [
        condition("0123", "http://example.org/dx"),
        condition("I48.0", "http://example.org/icd"),
        observation("39156-5", 28, "bmi-units"),
        observation("x", 22, None) | {"code": coded("http://example.org/flowsheet", "77")},
    ]
    names = ["diabetes", "atrial_fibrillation", "bmi", "mmse"]
    assert [value(name, *chart) for name in names] == [False, False, None, None]
    file = tmp_path / "codes.yaml"
    file.write_text(
        "systems: {icd10: 'http://example.org/icd'}\n"
        "diabetes: {codes: {'http://example.org/dx': 0123}}\n"
        "bmi: {units: {bmi-units: 1}}\n"
        "mmse: {codes: {'http://example.org/flowsheet': 77}}\n"
    )
    monkeypatch.setenv("DEMENTIA_RISK_CODES", str(file))
    assert [value(name, *chart) for name in names] == [True, True, 28, 22]
    assert sets("observation", [(LOINC, "72106-8")]) == "mmse"


@pytest.mark.parametrize(
    "text",
    ["diabetis: {codes: {snomed: 1}}", "diabetes: {code: {}}", "diabetes: {terms: ['(']}", "[", "text"],
)
def test_a_mistaken_site_file_is_refused(text, tmp_path, monkeypatch):
    (tmp_path / "codes.yaml").write_text(text)
    monkeypatch.setenv("DEMENTIA_RISK_CODES", str(tmp_path / "codes.yaml"))
    with pytest.raises(SettingsError, match=r"codes\.yaml"):
        code_sets()
