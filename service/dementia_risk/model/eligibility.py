"""Who a model is not for, and which signs of impairment call for advice.

Each test reads encoded values, and works alike on one number and on a column. NaN (missing) meets none.
"""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.headers import header_key
from dementia_risk.model.manifest import Exclusion

# Folstein's conventional cut-off: 23 and under suggests impairment.
MMSE_CUTOFF = 24

_CONSIDER = "Consider diagnostic assessment for cognitive impairment, whatever the predicted risk."


class Finding(NamedTuple):
    """Something to say when an input falls outside `low` to `high`, or else `inside`."""

    input: str
    low: float
    high: float
    message: str
    inside: bool = False

    @property
    def spared(self) -> tuple[float, float]:
        """A range of values that it does not apply to, which is quicker to test than a call."""
        return (math.inf, math.inf) if self.inside else (float(self.low), float(self.high))

    def applies(self, encoded: Any) -> Any:
        if self.inside:
            return (encoded >= self.low) & (encoded <= self.high)
        return (encoded < self.low) | (encoded > self.high)


def inputs_meaning(name: str, inputs: Sequence[Input]) -> list[str]:
    """The inputs that hold a shared one such as `mmse`: by their own name, or by their column's."""
    return [
        rule.name
        for rule in inputs
        # A category is encoded by position, which says nothing about impairment.
        if rule.type != "category"
        and header_key(name) in (header_key(rule.name), rule.coding and header_key(rule.coding.column))
    ]


def _signs(inputs: Sequence[Input], moca_cutoff: int) -> list[Finding]:
    signs = [
        Finding("mmse", MMSE_CUTOFF, math.inf, f"The MMSE is under {MMSE_CUTOFF}."),
        Finding("moca", moca_cutoff, math.inf, f"The MoCA is under {moca_cutoff}."),
        Finding("memory_complaint", 0, 0, "A memory complaint or mild cognitive impairment is recorded."),
    ]
    return [sign._replace(input=name) for sign in signs for name in inputs_meaning(sign.input, inputs)]


def advice_findings(inputs: Sequence[Input], moca_cutoff: int) -> list[Finding]:
    return [sign._replace(message=f"{sign.message} {_CONSIDER}") for sign in _signs(inputs, moca_cutoff)]


def ineligibility_findings(
    inputs: Sequence[Input], excludes: Sequence[Exclusion], moca_cutoff: int
) -> list[Finding]:
    findings = []
    if "dementia" in excludes:
        message = "This model is for people without known dementia."
        findings += [Finding(name, 0, 0, message) for name in inputs_meaning("dementia", inputs)]
    for rule in inputs:
        if rule.supported:
            low, high = rule.supported
            if rule.completed_years:
                high = math.nextafter(math.floor(high) + 1, 0)
            message = f"This model supports {rule.name} from {rule.describe_range(rule.supported)} only."
            findings.append(Finding(rule.name, low, high, message))
        for value in rule.unseen:
            message = f"Nobody in this model's training data had {rule.name} as {json.dumps(value)}."
            findings.append(Finding(rule.name, rule.encode(value), rule.encode(value), message, inside=True))
    if "signs_of_impairment" in excludes:
        findings += [
            sign._replace(message=f"{sign.message} This model is for people without signs of impairment.")
            for sign in _signs(inputs, moca_cutoff)
        ]
    return findings
