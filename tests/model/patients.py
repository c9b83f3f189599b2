"""Worked examples of the published scores."""

THIN = {
    "age": 75,
    "sex": "female",
    "bmi": 24,
    "diabetes": True,
    "stroke_or_tia": True,
    **dict.fromkeys(
        ("depression", "atrial_fibrillation", "alcohol_problem", "aspirin", "antihypertensives"), False
    ),
}
CAIDE = {
    "age": 50,
    "sex": "female",
    "education_years": 8,
    "systolic_bp": 150,
    "bmi": 27,
    "total_cholesterol_mmol_l": 7.0,
    "physically_inactive": True,
}
UKBDRS = {
    "age": 60,
    "sex": "female",
    "education_years": 14,
    **dict.fromkeys(("diabetes", "depression", "hypertension"), True),
    **dict.fromkeys(("parent_with_dementia", "stroke_or_tia", "high_cholesterol", "lives_alone"), False),
}
PAQUID = {"age": 72, "mmse": 27, "dsst_90s": 30}
