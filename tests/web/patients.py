"""Made-up patients that several tests send."""

from datetime import date, timedelta

THIN = {
    "age": 72,
    "sex": "female",
    "bmi": 27.5,
    "diabetes": True,
    "depression": False,
    "stroke_or_tia": False,
    "atrial_fibrillation": False,
    "alcohol_problem": False,
    "aspirin": False,
    "antihypertensives": True,
    "smoking": "former",
    "deprivation_fifth": 3,
}
SCORE = "/v1/models/thin/score"
BATCH = "/v1/models/thin/batch"
HOOK = "/cds-services/dementia-risk"
ASSESS = "/fhir/RiskAssessment/$assess"
SNOMED = "http://snomed.info/sct"


def days_ago(days):
    return (date.today() - timedelta(days)).isoformat()


def coded(system, code):
    return {"coding": [{"system": system, "code": code}]}


def observation(loinc, value, unit):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": coded("http://loinc.org", loinc),
        "effectiveDateTime": days_ago(30),
        "valueQuantity": {"value": value, "system": "http://unitsofmeasure.org", "code": unit},
    }


def condition(snomed):
    return {"resourceType": "Condition", "code": coded(SNOMED, snomed), "onsetDateTime": days_ago(200)}


DEMENTIA_FLAG = {"resourceType": "Flag", "status": "active", "code": {"text": "Dementia"}}
PALLIATIVE_CARE = {
    "resourceType": "Procedure",
    "status": "completed",
    "code": coded(SNOMED, "103735009"),
    "performedDateTime": days_ago(30),
}


def chart(*more, age=78, patient_id="p1", bmi=24):
    """By default a woman with diabetes and a stroke, whose THIN risk is at least raised."""
    patient = {
        "resourceType": "Patient",
        "id": patient_id,
        "gender": "female",
        "birthDate": days_ago(age * 366),
    }
    records = [observation("39156-5", bmi, "kg/m2"), condition("44054006"), condition("230690007"), *more]
    subject = {"reference": f"Patient/{patient_id}"}
    return [patient, *({"id": f"r{n}", "subject": subject, **record} for n, record in enumerate(records))]


def bundle(resources, kind="collection", **more):
    return {
        "resourceType": "Bundle",
        "type": kind,
        "entry": [{"resource": each} for each in resources],
        **more,
    }


PREFETCH_TYPES = {
    "conditions": "Condition",
    "medications": "MedicationRequest",
    "observations": "Observation",
    "encounters": "Encounter",
    "referrals": "ServiceRequest",
    "statements": "MedicationStatement",
    "flags": "Flag",
    "questionnaires": "QuestionnaireResponse",
    "care_plans": "CarePlan",
    "allergies": "AllergyIntolerance",
    "reports": "DiagnosticReport",
    "documents": "DocumentReference",
}


def hook_call(resources, user="Practitioner/1", **more):
    """A patient-view call with everything prefetched but the chart's Procedures, which a test may add."""
    (patient,) = (each for each in resources if each["resourceType"] == "Patient")
    # `observations` is given them all, so the other searches for Observations find nothing more.
    prefetch = dict.fromkeys(["scores", "uncategorized", *(f"findings_{n}" for n in range(1, 20))])
    prefetch["patient"] = patient
    if not any(each["resourceType"] == "Procedure" for each in resources):
        prefetch["procedures"] = None
    for key, kind in PREFETCH_TYPES.items():
        found = [each for each in resources if each["resourceType"] == kind]
        prefetch[key] = bundle(found, "searchset", total=len(found)) if found else None
    return {
        "hook": "patient-view",
        "hookInstance": "d1577c69-dfbe-44ad-ba6d-3e05e953b2ea",
        "context": {"userId": user, "patientId": patient["id"]},
        "prefetch": prefetch,
        **more,
    }
