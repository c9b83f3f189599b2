"""The inputs that a summary reads whichever models are loaded, and the checks on them."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from dementia_risk.clinical.checks import Check, is_missing
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.findings import finding
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.next_steps import RISK_FACTORS, risk_factor_checks
from dementia_risk.clinical.plausibility import plausibility_checks
from dementia_risk.clinical.signs import inputs_meaning, optional_input, patient_checks, patient_input_names
from dementia_risk.clinical.site import Site
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.model import Model

# No model id can have brackets.
PATIENT = "(patient)"


@lru_cache(maxsize=32)
def checks_on_the_patient(models: tuple[Model, ...]) -> InputChecks:
    """Where one of the models writes such an input in its own way, its way is followed."""
    own = [rule for model in models for rule in model.checks.rules if rule.name in model.positions]
    rules = {name: optional_input(name) for name in [*patient_input_names(), *RISK_FACTORS]}
    for name, shared in list(rules.items()):
        for rule in [rule for rule in own if rule.name == name] + inputs_meaning(name, own):
            if _form(rule) != _form(shared):
                rules[rule.name] = replace(rule, role="eligibility", optional=True)
    inputs = list(rules.values())
    site = models[0].site if models else Site.from_environment()
    checks = patient_checks(inputs, site.tests()) + risk_factor_checks(inputs) + plausibility_checks(inputs)
    checks += [
        _when_none_given(["dementia"], inputs, "dementia_unanswered"),
        _when_none_given(["memory_complaint"], inputs, "memory_unanswered"),
        _when_none_given(list(cognitive_tests()), inputs, "cognition_untested"),
    ]
    return InputChecks(PATIENT, inputs, checks)


def _form(rule: Input) -> tuple:
    return rule.name, rule.type, rule.values, rule.valid, rule.coding


def _when_none_given(meanings: Sequence[str], inputs: Sequence[Input], code: str) -> Check:
    names = {*meanings, *(rule.name for name in meanings for rule in inputs_meaning(name, inputs))}
    found = finding(code, meanings[0])
    return Check(found, lambda values: sum(is_missing(values[name]) for name in names) == len(names))
