"""Simulated patients with known inputs, each also written as FHIR resources and as OMOP rows."""

import random
from datetime import date, timedelta

from tests.charts import fhir

TODAY = date.today()

# For each input, the ways in which a chart may show it: a kind of record, a SNOMED code if any, and a name.
RISK_FACTORS = {
    "diabetes": [("condition", "44054006", "Type 2 diabetes mellitus"), ("yes", None, "Diabetes")],
    "depression": [("condition", "35489007", "Depressive disorder"), ("drug", None, "sertraline 50 MG")],
    "stroke_or_tia": [("condition", "230690007", "Cerebrovascular accident"), ("condition", None, "TIA")],
    "atrial_fibrillation": [("condition", "49436004", "Atrial fibrillation")],
    "alcohol_problem": [("condition", "7200002", "Alcoholism")],
    "hypertension": [("condition", "59621000", "Essential hypertension")],
    "high_cholesterol": [("condition", "55822004", "Hyperlipidemia"), ("drug", None, "atorvastatin 20 MG")],
    "hearing_loss": [("condition", "15188001", "Hearing loss")],
    "aspirin": [("drug", None, "aspirin 81 MG")],
    "antihypertensives": [("drug", None, "lisinopril 10 MG")],
}
CIRCUMSTANCES = {
    "learning_disability": [("condition", "41040004", "Complete trisomy 21 syndrome")],
    "parkinsons_disease": [("condition", "49049000", "Parkinson's disease"), ("yes", None, "Parkinson's")],
    "care_home": [("condition", "160734000", "Lives in nursing home"), ("yes", None, "Lives in a care home")],
    "palliative_care": [
        ("condition", "170935008", "Full care by hospice"),
        ("referral", "306237005", "Referral to palliative care service"),
        ("visit", None, "Hospice"),
    ],
}
COGNITION = {
    "dementia": [("condition", "26929004", "Alzheimer's disease"), ("yes", "52448006", "Dementia")],
    "dementia_medicine": [("drug", None, "donepezil 5 MG")],
    "memory_complaint": [("condition", "386807006", "Memory impairment"), ("yes", None, "Memory problems")],
    "memory_referral": [("referral", None, "Referral to memory clinic"), ("visit", None, "Memory clinic")],
}
SHOWN_BY = RISK_FACTORS | CIRCUMSTANCES | COGNITION
# Records that must change nothing.
DECOYS = [
    ("no", "52448006", "Dementia"),
    ("no", None, "Hospice care"),
    ("yes", None, "Family history of dementia"),
    ("yes", None, "Dementia screening"),
    ("condition", None, "Drug-induced parkinsonism"),
    ("condition", None, "Dyslexia"),
    ("drug", None, "nystatin 100 MG"),
]
# Each test's name and LOINC code, its last normal score and its first impaired one.
TESTS = {
    "mmse": ("MMSE", "72106-8", 24, 23),
    "moca": ("MoCA", "72172-0", 26, 25),
    "mini_cog": ("Mini-Cog", "72233-0", 3, 2),
    "ad8": ("AD8", "71722-3", 1, 2),
    "slums": ("SLUMS", "71492-3", 27, 26),
    "ace_iii": ("ACE-III", None, 89, 88),
    "six_cit": ("6CIT", None, 7, 8),
    "rudas": ("RUDAS", "98094-6", 25, 24),
    "gpcog": ("GPCOG", None, 9, 8),
}
# No score on these is known to be normal.
TESTS_WITHOUT_CUTOFF = {"iqcode": ("IQCODE", "71493-1", 3.5), "blessed": ("Blessed test", "72173-8", 4)}
SMOKING = {"never": "Never smoked tobacco", "former": "Ex-smoker", "current": "Smokes tobacco daily"}


class Patient:
    """`inputs` is the truth that `resources` and `rows` both show."""

    def __init__(self, number, rng, concepts):
        self.id, self._rng, self._concepts = str(number), rng, concepts
        age, sex = rng.choice([rng.randint(40, 95), rng.randint(60, 85)]), rng.choice(["female", "male"])
        born = TODAY - timedelta(round(age * 365.25) + rng.randint(5, 360))
        self.inputs = {"age": age, "sex": sex} | dict.fromkeys(SHOWN_BY, False)
        self.is_impaired = False
        # Flat inputs cannot say which record came first, so all are of one day, within every look-back.
        self._day = str(TODAY - timedelta(rng.randint(2, 300)))
        self.resources = [fhir.patient(id=self.id, gender=sex, birthDate=str(born))]
        birth = {"year_of_birth": born.year, "month_of_birth": born.month, "day_of_birth": born.day}
        gender = 8507 if sex == "male" else 8532
        self.rows = [("person", {"person_id": self.id, "gender_concept_id": gender} | birth)]

    def has(self, name):
        self.inputs[name] = True
        self.record(*self._rng.choice(SHOWN_BY[name]))

    def record(self, kind, code, name):
        label = (fhir.SNOMED, code, name)
        if kind == "condition":
            self._add("Condition", "code", "onsetDateTime", label)
            self._add_row("condition_occurrence", "condition", "condition_start_date", label)
        elif kind == "drug":
            self._add("MedicationRequest", "medicationCodeableConcept", "authoredOn", label, intent="order")
            self._add_row("drug_exposure", "drug", "drug_exposure_start_date", label)
        elif kind == "referral":
            self._add("ServiceRequest", "code", "authoredOn", label, intent="order")
            self._add_row("procedure_occurrence", "procedure", "procedure_date", label)
        elif kind == "visit":
            self._add("Encounter", None, None, label)
            self.resources[-1] |= {"type": [{"text": name}], "period": {"start": self._day}}
            self._add_row("visit_occurrence", "visit", "visit_start_date", label)
        else:
            self._add("Observation", "code", "effectiveDateTime", label, valueBoolean=kind == "yes")
            answer = 4188539 if kind == "yes" else 4188540
            self._add_row("observation", "observation", "observation_date", label, value_as_concept_id=answer)

    def measure(self, name, text, code, value, unit="{score}"):
        self.inputs[name], label = value, (fhir.LOINC, code, text)
        self._add("Observation", "code", "effectiveDateTime", label, valueQuantity=fhir.quantity(value, unit))
        cells = {"value_as_number": value, "unit_source_value": unit}
        self._add_row("measurement", "measurement", "measurement_date", label, **cells)

    def smokes(self, answer):
        self.inputs["smoking"], label, text = answer, (fhir.LOINC, "72166-2", "Smoking"), SMOKING[answer]
        self._add("Observation", "code", "effectiveDateTime", label, valueCodeableConcept={"text": text})
        self._add_row("observation", "observation", "observation_date", label, value_as_string=text)

    def _add(self, kind, code_field, date_field, label, **fields):
        if code_field:
            fields |= {
                code_field: fhir.coded(*label) if label[1] else {"text": label[2]},
                date_field: self._day,
            }
        about = {"id": f"{self.id}-{len(self.resources)}", "subject": {"reference": f"Patient/{self.id}"}}
        self.resources.append(fhir.resource(kind, **about, **fields))

    def _add_row(self, table, prefix, date_column, label, **cells):
        """The row for the resource that was added last. A coded record gets a concept of the site's own."""
        concept = self._concepts.setdefault(label, 2_000_000_001 + len(self._concepts)) if label[1] else 0
        cells |= {f"{prefix}_concept_id": concept, f"{prefix}_source_value": label[1] or label[2]}
        cells |= {f"{table}_id": len(self.rows), "person_id": self.id, date_column: self._day}
        self.rows.append((table, cells))


def generate(count, seed):
    """The patients, and the rows of their concept table.

    Each sign, circumstance and side of a cut-off first has a patient to itself. The rest mix them by chance.
    """
    rng, concepts = random.Random(seed), {}
    scores = [(name, text, code, normal, False) for name, (text, code, normal, _) in TESTS.items()]
    scores += [(name, text, code, impaired, True) for name, (text, code, _, impaired) in TESTS.items()]
    scores += [(name, *test, True) for name, test in TESTS_WITHOUT_CUTOFF.items()]
    features = [*scores, *CIRCUMSTANCES, *COGNITION]
    patients = []
    for number in range(count):
        patient = Patient(number + 1, rng, concepts)
        own = features[number : number + 1] or rng.sample(features, rng.choice([0, 0, 0, 1, 2, 3]))
        for feature in own:
            if isinstance(feature, str):
                patient.has(feature)
            elif feature[0] not in patient.inputs:
                patient.measure(*feature[:4])
                patient.is_impaired |= feature[4]
        if "mmse" not in patient.inputs and rng.random() < 0.5:
            patient.measure("mmse", *TESTS["mmse"][:2], rng.randint(24, 30))
        for name in RISK_FACTORS:
            if rng.random() < 0.2:
                patient.has(name)
        if rng.random() < 0.85:
            patient.measure("bmi", "Body mass index", "39156-5", round(rng.uniform(17, 42), 1), "kg/m2")
        if rng.random() < 0.5:
            patient.measure("systolic_bp", "Systolic pressure", "8480-6", rng.randint(100, 180), "mm[Hg]")
        if rng.random() < 0.7:
            patient.smokes(rng.choice(list(SMOKING)))
        for decoy in rng.sample(DECOYS, 2):
            patient.record(*decoy)
        patients.append(patient)
    columns = ("vocabulary_id", "concept_code", "concept_name")
    rows = [{"concept_id": key, **dict(zip(columns, label, strict=True))} for label, key in concepts.items()]
    return patients, rows
