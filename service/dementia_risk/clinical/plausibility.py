"""Values that a person can have, but that are more often a slip of the hand or of the unit."""

from collections.abc import Sequence

from dementia_risk.clinical.checks import Check, when_outside
from dementia_risk.clinical.findings import finding
from dementia_risk.clinical.inputs import Input, Range
from dementia_risk.clinical.vocabulary import vocabulary

# By input, the usual range and the likeliest slip.
_USUAL: dict[str, tuple[Range, str]] = {
    "bmi": ((14, 55), "Is it a weight?"),
    "systolic_bp": ((80, 240), "Is it the diastolic pressure, or mistyped?"),
    "total_cholesterol_mmol_l": ((2, 15), "Is it another lipid, or in another unit?"),
    "education_years": ((0, 30), "Is it mistyped?"),
}


def plausibility_checks(inputs: Sequence[Input]) -> list[Check]:
    """A check for each of these inputs that has a usual range, in the vocabulary's own unit."""
    checks = []
    for rule in inputs:
        if rule.name in _USUAL and rule.is_numeric and rule.unit == vocabulary()[rule.name].unit:
            bounds, hint = _USUAL[rule.name]
            found = finding("implausible_value", rule, bounds=rule.describe_range(bounds), hint=hint)
            checks.append(when_outside(rule.name, *bounds, found))
    return checks
