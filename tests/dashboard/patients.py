"""Made-up patients: as typed into the form, as a FHIR chart, and as a simulated list."""

import random

AS_OF = "2026-06-01"
MARKUP = "<img src=x onerror=alert(1)>"

# The same patient as tests.web.patients.THIN, by label.
THIN_ANSWERS = {
    "Age": 72,
    "Sex": "Female",
    "Body mass index": 27.5,
    "Diabetes": "Yes",
    "Depression in the past year": "No",
    "Stroke or TIA": "No",
    "Atrial fibrillation": "No",
    "Alcohol problem": "No",
    "Takes aspirin": "No",
    "Takes antihypertensives": "Yes",
    "Smoking": "Former",
    "Deprivation fifth": 3,
}
DIGIT_SYMBOL = "Digit symbol score (90 seconds)"
CAIDE_ANSWERS = {
    "Age": 55,
    "Sex": "Male",
    "Education": 6,
    "Systolic blood pressure": 150,
    "Body mass index": 31,
    "Total cholesterol": 5.1,
    "Physically inactive": "No",
}


def _coded(system, code):
    return {"coding": [{"system": system, "code": code}]}


def chart_resources(family="Example", mmse=25, patient_id="p1"):
    """A woman of 73 with diabetes and a stroke, whose depression ended years ago."""
    subject = {"subject": {"reference": f"Patient/{patient_id}"}}

    def condition(code, onset, **more):
        code_of = _coded("http://snomed.info/sct", code)
        return {"resourceType": "Condition", "id": code, "code": code_of, "onsetDateTime": onset, **more}

    def observation(code, value, unit, day):
        return {
            "resourceType": "Observation",
            "id": code,
            "status": "final",
            "code": _coded("http://loinc.org", code),
            "effectiveDateTime": day,
            "valueQuantity": {"value": value, "system": "http://unitsofmeasure.org", "code": unit},
        }

    records = [
        condition("44054006", "2015-03-09"),
        condition("230690007", "2023-11-20"),
        condition("370143000", "2009-02-01", abatementDateTime="2010-02-01"),
        observation("39156-5", 24.2, "kg/m2", "2026-01-12"),
        observation("72106-8", mmse, "{score}", "2026-04-03"),
        {
            "resourceType": "MedicationRequest",
            "id": "aspirin",
            "status": "active",
            "intent": "order",
            "authoredOn": "2026-02-02",
            "medicationCodeableConcept": _coded("http://www.nlm.nih.gov/research/umls/rxnorm", "1191"),
        },
    ]
    patient = {
        "resourceType": "Patient",
        "id": patient_id,
        "name": [{"given": ["Test"], "family": family}],
        "gender": "female",
        "birthDate": "1952-09-14",
    }
    return [patient, *(record | subject for record in records)]


def bundle_of(resources, kind="collection"):
    return {"resourceType": "Bundle", "type": kind, "entry": [{"resource": each} for each in resources]}


def chart(**options):
    return bundle_of(chart_resources(**options))


def simulated_list(rows, seed=1):
    """CSV that both `thin` and `paquid-5y` can score, with some rows that each must refuse."""
    draw = random.Random(seed)
    shares = {
        "diabetes": 0.15,
        "depression": 0.1,
        "stroke_or_tia": 0.08,
        "atrial_fibrillation": 0.07,
        "alcohol_problem": 0.03,
        "aspirin": 0.2,
        "antihypertensives": 0.4,
    }
    lines = [",".join(["id", "age", "sex", "bmi", "mmse", "dsst_90s", *shares])]
    for row in range(1, rows + 1):
        mmse = max(10, 30 - int(draw.expovariate(1 / 2.6)))
        digit_symbol = min(75, max(1, round(draw.gauss(2 * mmse - 26, 8)))) if row % 40 else ""
        bmi = round(max(16, draw.gauss(27, 4)), 1) if row % 90 else "heavy"
        answers = ["yes" if draw.random() < share else "no" for share in shares.values()]
        cells = [f"P{row}", draw.randint(64, 80), draw.choice(["female", "male"]), bmi, mmse, digit_symbol]
        lines.append(",".join(map(str, cells + answers)))
    return "\n".join(lines) + "\n"
