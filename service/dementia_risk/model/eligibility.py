"""Who a model is not for, and which signs of impairment call for advice.

Each test reads encoded values, and works alike on one number and on a column. NaN (missing) meets none.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from dementia_risk.model.inputs import Input
from dementia_risk.model.manifest import Exclusion

# Folstein's conventional cut-off: 23 and under suggests impairment.
MMSE_CUTOFF = 24

_CONSIDER = "Consider diagnostic assessment for cognitive impairment, whatever the predicted risk."


class Finding(NamedTuple):
    """Something to say when an input falls outside `low` to `high`."""

    input: str
    low: float
    high: float
    message: str

    def applies(self, encoded: Any) -> Any:
        return (encoded < self.low) | (encoded > self.high)


def _signs(inputs: Sequence[Input], moca_cutoff: int) -> list[Finding]:
    signs = [
        Finding("mmse", MMSE_CUTOFF, math.inf, f"The MMSE is under {MMSE_CUTOFF}."),
        Finding("moca", moca_cutoff, math.inf, f"The MoCA is under {moca_cutoff}."),
        Finding("memory_complaint", 0, 0, "A memory complaint or mild cognitive impairment is recorded."),
    ]
    # A category is encoded by position, which says nothing about impairment.
    names = {rule.name for rule in inputs if rule.type != "category"}
    return [sign for sign in signs if sign.input in names]


def advice_findings(inputs: Sequence[Input], moca_cutoff: int) -> list[Finding]:
    return [sign._replace(message=f"{sign.message} {_CONSIDER}") for sign in _signs(inputs, moca_cutoff)]


def ineligibility_findings(
    inputs: Sequence[Input], excludes: Sequence[Exclusion], moca_cutoff: int
) -> list[Finding]:
    findings = []
    if "dementia" in excludes and any(rule.name == "dementia" for rule in inputs):
        findings.append(Finding("dementia", 0, 0, "This model is for people without known dementia."))
    for rule in inputs:
        if rule.supported:
            low, high = rule.supported
            if rule.completed_years:
                high = math.nextafter(math.floor(high) + 1, 0)
            message = f"This model supports {rule.name} from {rule.describe_range(rule.supported)} only."
            findings.append(Finding(rule.name, low, high, message))
    if "signs_of_impairment" in excludes:
        findings += [
            sign._replace(message=f"{sign.message} This model is for people without signs of impairment.")
            for sign in _signs(inputs, moca_cutoff)
        ]
    return findings
