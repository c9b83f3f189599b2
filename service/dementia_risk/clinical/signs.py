"""What is asked of every patient, whatever the model: dementia, its signs, and who needs other figures."""

import math
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from dementia_risk.clinical.checks import Check, Encoded, when_at_least, when_outside
from dementia_risk.clinical.cognitive_tests import CognitiveTest, cognitive_tests
from dementia_risk.clinical.derivation import Present
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.headers import header_key
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.vocabulary import vocabulary

# By input, the code of the finding that a "yes" gives.
_DIAGNOSES = {
    "dementia": "known_dementia",
    "dementia_medicine": "dementia_medicine",
    "memory_complaint": "memory_complaint",
    "memory_referral": "memory_referral",
}
CIRCUMSTANCES = ("learning_disability", "parkinsons_disease", "care_home", "palliative_care")
# Schooling moves the cut-off of some tests.
EDUCATION = "education_years"
HIGH_SCHOOL_YEARS = 12
# The name of the diagnosis for a model whose own outcome column was called `dementia`.
KNOWN_DEMENTIA = "known_dementia"


def patient_input_names() -> list[str]:
    """The shared inputs that every model accepts, whether or not it was trained with them."""
    return [*_DIAGNOSES, *cognitive_tests(), *CIRCUMSTANCES, EDUCATION]


def inputs_meaning(name: str, inputs: Iterable[Input]) -> list[Input]:
    """The inputs that hold a shared one such as `mmse`: by their own name, or by their column's."""
    keys = {header_key(name), header_key(KNOWN_DEMENTIA)} if name == "dementia" else {header_key(name)}
    return [
        rule
        for rule in inputs
        # A category is encoded by position, which says nothing about impairment.
        if rule.type != "category"
        and (header_key(rule.name) in keys or (rule.coding and header_key(rule.coding.column) in keys))
    ]


def optional_input(name: str) -> Input:
    """A shared input as one that may be left out, and that never reaches a graph."""
    return replace(vocabulary()[name], role="eligibility", optional=True)


def with_patient_inputs(own: Sequence[Input], *, outcome_is_called_dementia: bool = False) -> list[Input]:
    """A model's own inputs, in order, followed by each patient input that it lacks."""
    rules = [_without_medicines(rule) for rule in own]
    taken = {header_key(rule.name) for rule in own}
    for name in patient_input_names():
        if header_key(name) in taken or inputs_meaning(name, own):
            continue
        rule = optional_input(name)
        if name == "dementia" and outcome_is_called_dementia:
            rule = replace(rule, name=KNOWN_DEMENTIA)
        rules.append(rule)
    return rules


def _without_medicines(rule: Input) -> Input:
    """Format 1 folders count a medicine as the diagnosis. `dementia_medicine` now tells them apart."""
    if rule.role == "eligibility" and rule.chart == Present(("dementia", "dementia_drugs")):
        return replace(rule, chart=Present(("dementia",)))
    return rule


def patient_checks(inputs: Sequence[Input], tests: Mapping[str, CognitiveTest]) -> list[Check]:
    """The checks for dementia, signs of impairment and circumstances, on those inputs that hold them."""
    has_education = any(rule.name == EDUCATION and rule.is_numeric for rule in inputs)
    checks = [
        check
        for test in tests.values()
        for rule in inputs_meaning(test.name, inputs)
        for check in _test_checks(test, rule.name, has_education)
    ]
    for name, code in (_DIAGNOSES | {name: name for name in CIRCUMSTANCES}).items():
        for rule in inputs_meaning(name, inputs):
            checks.append(when_outside(rule.name, 0, 0, finding(code, rule.name)))
    return checks


def doubts(inputs: Sequence[Input]) -> dict[str, Finding]:
    """By input name, the advice for a value that cannot be read. Doubt is never taken for "no"."""
    found = {}
    for test in cognitive_tests().values():
        for rule in inputs_meaning(test.name, inputs):
            found[rule.name] = finding("unreadable_test", rule.name, test=test.label)
    for name in _DIAGNOSES:
        for rule in inputs_meaning(name, inputs):
            found[rule.name] = finding("unreadable_answer", rule)
    return found


def _test_checks(test: CognitiveTest, name: str, has_education: bool) -> list[Check]:
    def worded(kind: str, cutoff: float) -> Finding:
        found = finding(f"{kind}_test", name, test=test.label, cutoff=cutoff)
        if allowance := test.points_allowed_without_high_school:
            found = finding(
                "low_for_schooling", name, test=test.label, cutoff=cutoff, less=cutoff - allowance
            )
        return found._replace(code=f"{kind}_{test.name}")

    if test.lowest_normal is None and test.highest_normal is None:
        return [when_at_least(name, -math.inf, finding("test_without_cutoff", name, test=test.label))]
    if test.highest_normal is not None:
        return [when_outside(name, -math.inf, test.highest_normal, worded("high", test.highest_normal))]

    assert test.lowest_normal is not None
    normal_from = test.lowest_normal
    borderline_from = min(test.borderline_from or normal_from, normal_from)

    def score(values: Encoded) -> float:
        if has_education and test.points_allowed_without_high_school:
            left_school_early = values[EDUCATION] < HIGH_SCHOOL_YEARS
            return values[name] + test.points_allowed_without_high_school * left_school_early
        return values[name]

    def is_borderline(values: Encoded) -> bool:
        return (score(values) >= borderline_from) & (score(values) < normal_from)

    checks = [Check(worded("low", normal_from), lambda values: score(values) < borderline_from)]
    if borderline_from < normal_from:
        checks.append(Check(worded("borderline", normal_from), is_borderline))
    if not test.confirmed:
        checks.append(when_at_least(name, normal_from, finding("unconfirmed_cutoff", name, test=test.label)))
    return checks
