"""The wording of every next step. Each is an option for the clinician, and none promises an effect."""

from collections.abc import Sequence
from typing import TypedDict

from dementia_risk.clinical.checks import Check, when_at_least, when_equal
from dementia_risk.clinical.findings import finding
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.clinical.vocabulary import vocabulary


class NextStep(TypedDict):
    code: str
    text: str


# The steps before a referral follow NICE guideline NG97.
_STEPS = {
    "check_death_record": "Nothing more is needed. If the patient is alive, correct the record.",
    "review_care_plan": "Consider reviewing the care plan, the medicines and the support for carers.",
    "check_indication": "Consider finding out why the medicine was started, and recording any diagnosis.",
    "check_record": "Consider checking the original record, or repeating the test.",
    "retest_once_recovered": "Consider testing cognition again once the patient has recovered.",
    "take_history": (
        "Consider asking the patient, and someone who knows them, about changes in memory and daily function."
    ),
    "look_for_causes": (
        "Consider looking for reversible causes: blood tests, delirium, mood, hearing and sight, and "
        "anticholinergic medicines."
    ),
    "review_urgently_if_sudden": "If the decline is sudden, consider urgent review.",
    "consider_referral": "If concern remains, consider referral to a memory service.",
    "follow_up_referral": "Consider following up the referral that was made.",
    "compare_with_baseline": (
        "Consider asking someone who knows the patient about any change from their usual abilities, and "
        "specialist advice if there is one."
    ),
    "follow_goals_of_care": "Consider assessing cognition only where it would serve the goals of care.",
    "complete_chart": "Consider fetching the chart again, or reading the missing part in the EHR.",
    "correct_value": "Consider checking what was given for: {inputs}.",
    "correct_record": "Consider correcting the record, and assessing it again.",
    "supply_missing": "For this patient's own estimate, consider supplying {inputs}.",
    "ask_about_memory": "Consider asking about memory and daily function.",
    "test_cognition": "Consider offering a short cognitive test.",
    "repeat_test": "Consider repeating the cognitive test later, or sooner if there is a concern.",
    "test_if_concerned": "Consider a cognitive test if the patient or family has a concern.",
    "review_later": "Consider reviewing the risk at a later visit.",
}

# By code: the input, the answer or the lowest value that counts, and the option. These are the treatable
# factors of the Lancet Commission (Livingston 2024) for which the vocabulary has an input.
_TREATABLE: list[tuple[str, str, Value, str]] = [
    ("review_smoking", "smoking", "current", "Consider offering help to stop smoking."),
    ("review_blood_pressure", "hypertension", True, "Consider reviewing blood pressure control."),
    ("review_blood_pressure", "systolic_bp", 140, "Consider reviewing blood pressure control."),
    ("review_diabetes", "diabetes", True, "Consider reviewing diabetes care."),
    ("review_cholesterol", "high_cholesterol", True, "Consider reviewing cholesterol."),
    ("review_cholesterol", "total_cholesterol_mmol_l", 6.5, "Consider reviewing cholesterol."),
    ("review_weight", "bmi", 30, "Consider offering help with weight."),
    ("review_alcohol", "alcohol_problem", True, "Consider offering help with alcohol."),
    ("review_activity", "physically_inactive", True, "Consider discussing physical activity."),
    ("review_mood", "depression", True, "Consider reviewing mood."),
    ("review_hearing", "hearing_loss", True, "Consider reviewing hearing and hearing aids."),
]
RISK_FACTORS = tuple(name for _, name, _, _ in _TREATABLE)


def next_step(code: str, **details: str) -> NextStep:
    """Words the step of this code."""
    return {"code": code, "text": _STEPS[code].format(**details)}


def risk_factor_checks(inputs: Sequence[Input]) -> list[Check]:
    """A check for each treatable risk factor that the inputs hold in the vocabulary's own terms."""
    by_name = {rule.name: rule for rule in inputs}
    checks = []
    for code, name, value, option in _TREATABLE:
        rule, shared = by_name[name], vocabulary()[name]
        if (rule.type, rule.unit, set(rule.values)) != (shared.type, shared.unit, set(shared.values)):
            continue
        found = finding("treatable", name, option=option)._replace(code=code)
        when = when_at_least if rule.is_numeric else when_equal
        checks.append(when(name, rule.encode(value), found))
    return checks
