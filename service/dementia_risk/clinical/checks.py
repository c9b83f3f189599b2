"""A check is a finding and the test for it. Each test works alike on one patient and on columns of them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dementia_risk.clinical.findings import Finding

# By input name, a number or a column of numbers, as `Input.encode` gives them. NaN is missing, and so
# fails every comparison.
Encoded = Mapping[str, Any]


class Check(NamedTuple):
    finding: Finding
    applies: Callable[[Encoded], Any]


def is_missing(value: Any) -> Any:
    """Whether a number is NaN, or which of a column are. Only NaN differs from itself."""
    return value != value


def when_missing(name: str, finding: Finding) -> Check:
    """Gives the finding where the input is missing."""
    return Check(finding, lambda values: is_missing(values[name]))


def when_equal(name: str, value: float, finding: Finding) -> Check:
    """Gives the finding where the input has this encoded value."""
    return Check(finding, lambda values: values[name] == value)


def when_at_least(name: str, lowest: float, finding: Finding) -> Check:
    """Gives the finding where the input is `lowest` or more."""
    return Check(finding, lambda values: values[name] >= lowest)


def when_outside(name: str, low: float, high: float, finding: Finding) -> Check:
    """Gives the finding where the input is under `low` or over `high`."""
    return Check(finding, lambda values: (values[name] < low) | (values[name] > high))
