"""Made-up patients that several tests send."""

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
