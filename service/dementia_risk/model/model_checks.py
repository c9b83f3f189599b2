"""The checks that a model's own manifest calls for: its ranges, and the inputs that it needs."""

import json
import math
from collections.abc import Sequence

from dementia_risk.clinical.checks import Check, is_missing, when_equal, when_missing, when_outside
from dementia_risk.clinical.findings import finding
from dementia_risk.clinical.inputs import Input, Range
from dementia_risk.clinical.signs import inputs_meaning, patient_checks, with_patient_inputs
from dementia_risk.clinical.site import Site
from dementia_risk.model.manifest import Manifest


def rules_and_checks(manifest: Manifest, site: Site) -> tuple[list[Input], list[Check]]:
    """Every input that a model accepts, its own first, and every check on them."""
    # Training leaves `dementia` out of the inputs only where it is the name of the outcome's column.
    has_dementia_input = bool(inputs_meaning("dementia", manifest.inputs))
    is_outcome = "dementia" in manifest.population.excludes and not has_dementia_input
    rules = with_patient_inputs(manifest.inputs, outcome_is_called_dementia=is_outcome)
    return rules, patient_checks(rules, site.tests()) + support_checks(rules) + absence_checks(manifest)


def support_checks(inputs: Sequence[Input]) -> list[Check]:
    """Finds values that are possible, but for which a model has little or no basis to give a number."""
    checks = []
    for rule in inputs:
        if rule.supported:
            found = finding("out_of_range", rule, bounds=rule.describe_range(rule.supported))
            checks.append(when_outside(rule.name, *_included(rule, rule.supported), found))
        if rule.trained:
            found = finding("beyond_training", rule, bounds=rule.describe_range(rule.trained))
            checks.append(when_outside(rule.name, *_included(rule, rule.trained), found))
        for value in rule.unseen:
            found = finding("unseen_value", rule, value=json.dumps(value))
            checks.append(when_equal(rule.name, rule.encode(value), found))
    return checks


def _included(rule: Input, bounds: Range) -> Range:
    """Ages up to 79 include a patient of 79.9."""
    low, high = bounds
    return low, math.nextafter(math.floor(high) + 1, 0) if rule.completed_years else high


def absence_checks(manifest: Manifest) -> list[Check]:
    """Finds required inputs that are missing, predictors that were left out, and too many of those."""
    checks = []
    for rule in manifest.inputs:
        if not rule.optional:
            checks.append(when_missing(rule.name, finding("missing_input", rule, why="")))
        elif rule.role == "predictor":
            checks.append(when_missing(rule.name, finding("omitted_input", rule)))
            if rule.default is not None:
                checks.append(when_missing(rule.name, finding("default_taken", rule, value=rule.default)))
    optional = [rule.name for rule in manifest.predictors if rule.optional]
    most = manifest.most_missing
    if most is not None and most < len(optional):
        found = finding("too_many_missing", "inputs", most=most, total=len(manifest.predictors))
        checks.append(Check(found, lambda values: sum(is_missing(values[name]) for name in optional) > most))
    return checks
