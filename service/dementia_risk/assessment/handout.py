"""What an assessment says to the patient. It follows the summary, and so never says more than that does."""

from typing import TypedDict

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.assessment.summary import Summary
from dementia_risk.clinical.bands import in_100
from dementia_risk.clinical.plain_words import EVENTS, FACTORS, SENTENCES, STEPS
from dementia_risk.model.result import Result

# By the code of a finding or a next step, the sentence that must then stand beside the figure.
_PROVISOS = {
    "simulated_data": "simulated",
    "correct_value": "to_check",
    "higher_band": "higher_elsewhere",
    "population_average": "only_the_average",
    "cognition_untested": "untested",
}


class RiskFactor(TypedDict):
    """Something that can be changed. `applies` is true where the patient is known to have it."""

    code: str
    name: str
    text: str
    applies: bool


class Handout(TypedDict):
    """A page for the patient, in plain language. It has a figure only in the state `risk`."""

    title: str
    message: str
    explanation: list[str]
    next_steps: list[str]
    factors: list[RiskFactor]
    # To be shown wherever the factors are.
    about_factors: str
    seek_help: str


def handout_for(assessment: Assessment) -> Handout | None:
    """The patient's page. There is none after death, with known dementia or in palliative care."""
    summary = assessment.summary
    steps = [step["code"] for step in summary["next_steps"]]
    if summary["state"] == "known_dementia" or summary["reason"] == "deceased":
        return None
    if "follow_goals_of_care" in steps:
        return None

    if lead := assessment.lead:
        title, message = SENTENCES["risk_title"], _risk_in_words(summary, lead)
        explanation = _beside_the_risk(summary, lead)
    elif summary["state"] == "needs_assessment":
        title, message = SENTENCES["advice_title"], SENTENCES["advice"]
        explanation = [SENTENCES["advice_why"], SENTENCES["advice_meaning"]]
    else:
        title, message = SENTENCES["no_risk_title"], SENTENCES["no_risk"]
        explanation = [SENTENCES["no_risk_meaning"]]
    return Handout(
        title=title,
        message=message,
        explanation=explanation,
        next_steps=[STEPS[code] for code in steps if code in STEPS],
        factors=_factors(summary, steps),
        about_factors=SENTENCES["no_promise"],
        seek_help=SENTENCES["seek_help"],
    )


def _codes(summary: Summary) -> set[str]:
    return {found["code"] for found in summary["findings"]} | {step["code"] for step in summary["next_steps"]}


def _risk_in_words(summary: Summary, lead: Result) -> str:
    outcome, figure = lead["outcome"], lead["figure"]
    years = f"{lead['horizon_years'] or 0:g}"
    events = {known.format(years=years): event.format(years=years) for known, event in EVENTS.items()}
    # A site's own model may predict something else, which only its own words can name.
    if outcome not in events:
        return SENTENCES["other_risk"].format(outcome=outcome, figure=figure)
    people = figure.removesuffix(" in 100")
    if people[0].isdigit():
        people = f"about {people}"
    sentence = SENTENCES["average_risk" if "population_average" in _codes(summary) else "risk"]
    return sentence.format(people=people, event=events[outcome])


def _beside_the_risk(summary: Summary, lead: Result) -> list[str]:
    codes = _codes(summary)
    sentences = []
    if "average" in lead and "population_average" not in codes:
        sentences.append(SENTENCES["average"].format(figure=in_100(lead["average"])))
    sentences += [SENTENCES[name] for code, name in _PROVISOS.items() if code in codes]
    return [*sentences, SENTENCES["estimate"]]


def _factors(summary: Summary, steps: list[str]) -> list[RiskFactor]:
    """The patient's own come first. Beside advice, tips on healthy living would read as an all-clear."""
    codes = [code for code in steps if code in FACTORS]
    if summary["state"] != "needs_assessment" and summary["reason"] != "figures_mislead":
        codes += [code for code in FACTORS if code not in steps]
    return [
        RiskFactor(code=code, name=FACTORS[code][0], text=FACTORS[code][1], applies=code in steps)
        for code in codes
    ]
