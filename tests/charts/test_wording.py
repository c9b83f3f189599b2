"""Doubt is never "no". The right answers are model-labelled."""

import time

import pytest

from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.terminology.observations import Label, ObservationRule
from dementia_risk.records.terminology.units import unit_factors
from tests.charts.fhir import ICD10, LOINC, SNOMED

KNOWN = """
Lives with daughter, has dementia|Dementia (wife is carer)|No longer driving because of dementia
Dementia vs pseudodementia; vascular dementia|Démence vasculaire|DEMENCE A CORPS DE LEWY|Maladie d'Alzheimer
Vaskuläre Demenz|Multiinfarktdemenz|Demenz ohne Verhaltensstörung|Demencia senil|Demência mista
Demenza vascolare|Vasculaire dementie|Blanddemens|Demenssjukdom|Otępienie naczyniowe|Choroba Alzheimera
Muistisairaus|Démence sans trouble du comportement|Far advanced dementia|Non-Alzheimer dementia
Review of patient with dementia
Trouble neurocognitif majeur|Major neurocognitive disorder|No falls\\nDementia
"""
DOUBTFUL = """
Assessment for dementia|Referral to dementia clinic|Dementia assessment|Dementia not ruled out
Dementia cannot be excluded|Dementia screening positive|Screening positive for dementia|Tested for dementia
No improvement in memory loss|Not coping at home with dementia|Daughter thinks she has dementia
Seen with daughter with memory loss|Family history of dementia, now forgetful|Memory loss (wife)
Family history of dementia, memory loss|Memory loss after transient ischaemic attack|Driving: no - dementia
Dementia (mother also)|Denies pain, has dementia|Depressive pseudodementia|Trouble with her memory
No dementia medication|Son has seen confusion and memory loss|DLB
Patient denies memory loss but wife disagrees|Dementia education given to family|Major cognitive impairment
Troubles de la mémoire|Trouble cognitif léger|Suspicion de démence|Gedächtnisstörung|V.a. Demenz
Leichte kognitive Störung|Demenzabklärung|Demenz nicht ausgeschlossen|Deterioro cognitivo leve
Pérdida de memoria|Sospecha de demencia|Disturbi di memoria|Queixas de memória|Geheugenklachten
Minnesproblem|Hukommelsesbesvær|Kognitiv svikt|Zaburzenia pamięci|Podejrzenie otępienia|Muistihäiriö
"""
RULED_OUT = """
No evidence of dementia|No history of dementia|Does not have dementia|No memory loss or dementia
Mother had vascular dementia|Mother: Alzheimer's disease|Lives with husband who has dementia
Family history of Alzheimer's dementia|Family history of stroke, dementia|FHx dementia|Dementia in husband
Screening for dementia|At increased risk of dementia|Dementia was excluded|Dissociative amnesia
Pas de démence|Absence de troubles de la mémoire|Antécédents familiaux de démence|Mère atteinte de démence
Keine Demenz|Kein Hinweis auf Demenz|Demenz ausgeschlossen|Demenz bei der Mutter|Familienanamnese: Demenz
Sin demencia|Antecedentes familiares de demencia|Madre con demencia|Assenza di demenza|Familiarità per demenza
Senza demenza|Sem demência|Mãe com demência|Geen dementie|Dementie in de familie|Ingen demens
Mor har demens|Bez otępienia|Otępienie u matki|Ei dementiaa
"""


def each(texts):
    return [text.replace("\\n", "\n") for line in texts.strip().splitlines() for text in line.split("|")]


def sets(domain, name="", *codes):
    return set(code_sets().match(domain, codes, [name]).sets)


def cognition(name):
    return sets("condition", name) & {"dementia", "memory_complaint"}


@pytest.mark.parametrize("name", each(KNOWN))
def test_dementia_is_known(name):
    assert "dementia" in cognition(name)


@pytest.mark.parametrize("name", each(DOUBTFUL))
def test_an_unclear_mention_or_a_complaint_is_a_doubt(name):
    assert cognition(name) == {"memory_complaint"}


@pytest.mark.parametrize("name", each(RULED_OUT))
def test_plain_wording_rules_a_mention_out(name):
    assert not cognition(name)


@pytest.mark.parametrize(
    "piece", ["no a, ", "mother had a b, ", "fh a b c, ", "no of ", "dementia, no ", "a"]
)
def test_a_long_name_is_judged_quickly(piece):
    cognition("dementia")
    start = time.process_time()
    cognition((piece * 500)[:440] + " x dementia" * 5)
    assert time.process_time() - start < 0.5


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("R41.89", {"memory_complaint"}),
        ("R41.8", {"memory_complaint"}),
        ("R41.82", {"delirium"}),  # altered mental status
        ("F05", {"delirium"}),
        ("F17.210", {"smoker_now"}),
        ("F17.211", {"smoker_before"}),
        ("F17.220", set()),  # chewing tobacco
        ("Z87.891", {"smoker_before"}),
    ],
)
def test_icd_codes(code, expected):
    assert sets("condition", "", (ICD10, code)) == expected


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        ("196381000000100", "Depression resolved", "depression_resolved"),
        ("315051004", "Diabetes resolved", "diabetes_resolved"),
        ("8517006", "Ex-smoker", "smoker_before"),
        ("77176002", "Smoker", "smoker_now"),
        ("266919005", "Never smoked tobacco", "smoker_never"),
    ],
)
def test_a_statement_counts_by_code_or_name_as_a_condition_or_an_observation(code, name, expected):
    rule = ObservationRule(code_sets())
    for label in Label(((SNOMED, code),)), Label(names=(name,)):
        assert code_sets().match("condition", *label).sets == (expected,)
        assert rule.findings(rule.question(label), None) == (expected,)


def test_only_the_present_size_of_the_body_counts():
    assert sets("observation", "O/E - weight") == {"weight"}
    assert sets("observation", "Standing height") == {"height"}
    assert sets("observation", "", (SNOMED, "60621009")) == {"bmi"}
    assert not sets("observation", "Ideal body weight", (LOINC, "29463-7"))
    assert not sets("observation", "Birth weight") | sets("observation", "BMI percentile")
    weight, height = (unit_factors(code_sets().sets[name].units, None) for name in ("weight", "height"))
    assert 1 / weight["[lb_av]"] == pytest.approx(0.45359237)
    assert 1 / weight["st"] == pytest.approx(14 * 0.45359237)
    assert 1 / height["[ft_i]"] == pytest.approx(12 / height["in"]) == pytest.approx(30.48)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Alzest 9.5mg/24hours transdermal patches", "dementia_drugs"),
        ("Donépézil 10 mg", "dementia_drugs"),
        ("Lustral 50mg tablets", "antidepressants"),
        ("Nu-Seals 75 gastro-resistant tablets", "aspirin"),
        ("Inegy 10mg/20mg tablets", "statins"),
        ("Istin 5mg tablets", "antihypertensives"),
    ],
)
def test_brands(name, expected):
    assert sets("drug", name) == {expected}
