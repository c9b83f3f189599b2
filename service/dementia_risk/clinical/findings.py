"""Findings: what sources and checks report, each with a code, an effect and its one wording."""

import re
from enum import IntEnum, auto
from typing import NamedTuple, TypedDict

from dementia_risk.clinical.inputs import Input


class Effect(IntEnum):
    """What a finding means for the assessment."""

    # These are facts about the patient, and so bear on every model.
    DECEASED = auto()
    DEMENTIA = auto()
    DEMENTIA_MEDICINE = auto()
    SIGN = auto()  # a sign of impairment, or doubt about one
    BORDERLINE_SIGN = auto()  # the same, but too often a false alarm to interrupt a clinician
    MISLEADS = auto()  # general figures do not apply to this patient
    INCOMPLETE = auto()  # records are known to be missing
    SUSPECT = auto()  # a value may be a slip, so that a small risk is no comfort
    # These are about one model's inputs.
    INVALID = auto()
    UNSUPPORTED = auto()
    REQUIRED = auto()
    OMITTED = auto()
    WARNING = auto()
    # These change no result, and are read by the summary alone.
    NOTE = auto()
    TREATABLE = auto()


SIGNS = frozenset({Effect.SIGN, Effect.BORDERLINE_SIGN})
# The codes of those signs that are only doubt.
DOUBTS = frozenset({"unreadable_test", "unreadable_answer", "test_without_cutoff", "other_test", "mentioned"})
# The codes of those that illness may explain, and that call for a test after recovery.
DURING_ILLNESS = frozenset({"delirium", "low_in_hospital"})
# The codes by which one value rules a model out.
RULES_OUT = frozenset({"invalid_value", "out_of_range", "unseen_value"})
ADVICE = SIGNS | {Effect.DEMENTIA_MEDICINE}
ABOUT_THE_PATIENT = ADVICE | {
    Effect.DECEASED,
    Effect.DEMENTIA,
    Effect.MISLEADS,
    Effect.INCOMPLETE,
    Effect.SUSPECT,
}

# By code, the effect and the wording. `input` and `allowed` are filled in from the input's rule.
_KINDS: dict[str, tuple[Effect, str]] = {
    "deceased": (Effect.DECEASED, "The patient has died."),
    "known_dementia": (Effect.DEMENTIA, "A diagnosis of dementia is recorded."),
    "dementia_medicine": (
        Effect.DEMENTIA_MEDICINE,
        "A dementia medicine is recorded, with no diagnosis of dementia. Check its indication.",
    ),
    "memory_complaint": (Effect.SIGN, "A memory complaint or mild cognitive impairment is recorded."),
    "memory_referral": (Effect.SIGN, "The patient was referred to a memory service within the year."),
    "low_test": (Effect.SIGN, "The {test} is under {cutoff:g}."),
    "low_for_schooling": (Effect.SIGN, "The {test} is under {cutoff:g}, or {less:g} without high school."),
    "high_test": (Effect.SIGN, "The {test} is over {cutoff:g}."),
    "borderline_test": (
        Effect.BORDERLINE_SIGN,
        "The {test} is under {cutoff:g}, though only just. "
        "Little schooling or another language lowers scores.",
    ),
    "test_decline": (Effect.SIGN, "The {test} has fallen from {before:g} on {date} to {now:g}."),
    "low_in_hospital": (
        Effect.SIGN,
        "The {test} was impaired in hospital on {date}, and no test has followed.",
    ),
    "dementia_care": (Effect.SIGN, "Care for dementia or impairment is recorded, with no diagnosis."),
    "mentioned": (Effect.SIGN, "{where} may speak of dementia or impairment, with no diagnosis: read it."),
    "delirium": (Effect.SIGN, "Delirium or confusion is recorded, and no cognitive test has followed it."),
    "sign_not_cleared": (Effect.WARNING, "The {test} of {date} has had no clearly normal test after it."),
    "earlier_sign": (
        Effect.WARNING,
        "The {test} of {date} suggested impairment, but a later test has replaced it.",
    ),
    "earlier_complaint": (
        Effect.WARNING,
        "A memory complaint was resolved, and a clearly normal test followed.",
    ),
    "sign_since_referral": (Effect.NOTE, "There is a newer sign than the referral."),
    "test_without_cutoff": (Effect.SIGN, "The {test} was recorded, and has no cut-off here: check it."),
    "other_test": (
        Effect.SIGN,
        "A cognitive test that cannot be judged here was recorded {when}: check its result.",
    ),
    "unconfirmed_cutoff": (
        Effect.WARNING,
        "The {test} was recorded. It is normal by a cut-off that is not confirmed: check it.",
    ),
    "unreadable_test": (Effect.SIGN, "The {test} result cannot be read, and may show impairment."),
    "unreadable_answer": (Effect.SIGN, "The answer for {input} cannot be read, and may be yes."),
    "learning_disability": (
        Effect.MISLEADS,
        "Down syndrome or a learning disability is recorded. Dementia is then commoner and starts earlier "
        "than general figures show.",
    ),
    "parkinsons_disease": (
        Effect.MISLEADS,
        "Parkinson's disease is recorded. Dementia is then far commoner than general figures show.",
    ),
    "care_home": (
        Effect.MISLEADS,
        "The patient lives in a care home, where dementia is far commoner than general figures show.",
    ),
    "palliative_care": (
        Effect.MISLEADS,
        "Palliative care is recorded, in which a risk over years has little meaning.",
    ),
    "search_incomplete": (Effect.INCOMPLETE, "The chart is incomplete. {why}"),
    "implausible_value": (Effect.SUSPECT, "{input} is outside the usual {bounds}. {hint}"),
    "bmi_disagrees": (
        Effect.SUSPECT,
        "The body mass index was used as given, but height and weight give {bmi:g}. Correct or clear it.",
    ),
    "depression_disagrees": (
        Effect.SUSPECT,
        "Depression is answered no, but yes for the past year. Correct one of the two.",
    ),
    "half_of_bmi": (Effect.WARNING, "{input} is needed as well, or the {other} is not used."),
    "invalid_value": (Effect.INVALID, "{input} must be {allowed}. {hint}"),
    "invalid_record": (Effect.INVALID, "{why}"),
    "out_of_range": (Effect.UNSUPPORTED, "This model supports {input} from {bounds} only."),
    "unseen_value": (Effect.UNSUPPORTED, "Nobody in this model's training data had {input} as {value}."),
    "excludes_dementia": (Effect.UNSUPPORTED, "This model is for people without known dementia."),
    "excludes_dementia_medicine": (
        Effect.UNSUPPORTED,
        "This model is for people without known dementia, and a dementia medicine is recorded.",
    ),
    "excludes_signs": (Effect.UNSUPPORTED, "{sign} This model is for people without signs of impairment."),
    "outcome_recorded": (
        Effect.UNSUPPORTED,
        "The record already holds the diagnosis that this model predicts.",
    ),
    "no_entry_code": (
        Effect.UNSUPPORTED,
        "This model is for people with an earlier MCI-type code, and there is none.",
    ),
    "missing_input": (Effect.REQUIRED, "{input} is required: give {allowed}. {why}"),
    "too_many_missing": (
        Effect.REQUIRED,
        "Too many inputs are missing: this model scores with at most {most} of its {total} absent. "
        "Give more of them.",
    ),
    "missing_events": (Effect.REQUIRED, "{why}"),
    "too_few_visits": (
        Effect.REQUIRED,
        "This model needs {fewest} or more visits with a coded {domains} in the {days} days up to as_of.",
    ),
    "too_few_known_codes": (
        Effect.REQUIRED,
        "Under {share:.0%} of the events have a code that this model knows. "
        "Code them as the site that trained it does, with standard OMOP concepts.",
    ),
    "omitted_input": (Effect.OMITTED, "{input} was not given."),
    "default_taken": (Effect.WARNING, "{input} was not given and was taken as {value}."),
    "beyond_training": (
        Effect.WARNING,
        "{input} is outside the range that this model was trained on ({bounds}), so the risk is less sure.",
    ),
    "caution": (Effect.WARNING, "{caution}"),
    "simulated_data": (Effect.WARNING, "Trained on simulated data: not for the care of patients."),
    "rough_contributions": (
        Effect.WARNING,
        "The contributions are rough: in a test they were out by {error:.0%}.",
    ),
    "site_bands": (
        Effect.WARNING,
        "The bands are this site's own: raised from {raised:g}% and high from {high:g}%. {reason}",
    ),
    "repeated_id": (Effect.WARNING, "Another row has the same id. Check which of them is this patient's."),
    "chart_note": (Effect.WARNING, "{note}"),
    "input_note": (Effect.WARNING, "{input}: {note}"),
    "input_unknown": (Effect.WARNING, "{input} is unknown. {note}"),
    "unknown_codes": (
        Effect.WARNING,
        "{percent:.0f}% of the events have a code that this model does not know, and counted only as part "
        "of a visit.",
    ),
    "visits_left_out": (Effect.WARNING, "Only the latest {most} visits were read."),
    "all_ages_pooled": (
        Effect.WARNING,
        "This risk is for all ages pooled. At ages {rate.ages} the rate seen was {rate.observed:.1%} "
        "(95% interval {rate.low:.1%} to {rate.high:.1%}).",
    ),
    "low_withheld_for_age": (
        Effect.WARNING,
        "No low band is given from age {age:g}: this model understates risk at that age.",
    ),
    "low_withheld": (
        Effect.WARNING,
        "No low band is given: other findings about this patient mean that a small figure is no comfort.",
    ),
    "beyond_calibration": (
        Effect.WARNING,
        "Too few people were given risks outside {lowest:.1%} to {highest:.1%} to check this one. "
        "The observed rate shown is for the nearest risk that was checked.",
    ),
    "dementia_unanswered": (Effect.NOTE, "It is not known whether dementia has been diagnosed."),
    "memory_unanswered": (Effect.NOTE, "It is not known whether there is a memory complaint."),
    "cognition_untested": (Effect.NOTE, "There is no recent cognitive test, so impairment is not ruled out."),
    "population_average": (
        Effect.NOTE,
        "This is the average for people of this age and sex. It uses nothing else about the patient.",
    ),
    "models_disagree": (
        Effect.NOTE,
        "The models disagree on the band, and the higher leads. {model} gives {figure} ({band}).",
    ),
    "higher_band": (Effect.NOTE, "{outcome} is in the {band} band: {figure} ({model})."),
    "no_model_may_lead": (
        Effect.NOTE,
        "None of these models gives a risk over years that is meant for clinical use.",
    ),
    "treatable": (Effect.TREATABLE, "{option}"),
}


class ShownFinding(TypedDict):
    """A finding as answers give it. Programs branch on `code`, and people read `text`."""

    code: str
    input: str | None
    text: str


class Finding(NamedTuple):
    code: str
    input: str | None
    effect: Effect
    # For clinicians, with the input's label.
    text: str
    # The same for engineers, with the name that they send.
    message: str

    def shown(self) -> ShownFinding:
        """The finding as an answer gives it."""
        return {"code": self.code, "input": self.input, "text": self.text}


def finding(code: str, about: Input | str | None = None, **details: object) -> Finding:
    """Words the finding of this code. `about` is the input that it concerns, as its rule or its name."""
    effect, wording = _KINDS[code]
    if not isinstance(about, Input):
        text = wording.format(**details).strip()
        return Finding(code, about, effect, text, text)
    label = about.label if wording.startswith("{input}") else in_a_sentence(about.label)
    answers = "yes or no" if about.type == "boolean" else about.allowed
    text = wording.format(input=label, allowed=answers, **details).strip()
    message = wording.format(input=about.name, allowed=about.allowed, **details).strip()
    return Finding(code, about.name, effect, text, message)


def in_a_sentence(label: str) -> str:
    """A label as it reads after the first word. "MMSE" and "MoCA" keep their capitals."""
    is_plain_word = re.match(r"[A-Z][a-z]+(\s|$)", label)
    return label[0].lower() + label[1:] if is_plain_word else label
