"""Converts a measurement between the UCUM units that its code set lists."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_ANNOTATION = re.compile(r"\{[^{}]*\}")
_WRITTEN_NUMBER = re.compile(r"\s*(<=|>=|<|>)?\s*(\d{1,9}(?:\.\d+)?)\s*(.*)", re.ASCII)
_OUT_OF = re.compile(r"^(?:/|(?:out )?of)\s*(\d+)( points| pts)?\s*$", re.IGNORECASE)


class WrittenNumber(NamedTuple):
    """A measurement as the chart gives it. A score "out of 30" has the unit "/30"."""

    value: float
    unit: str = ""
    comparator: str | None = None


def written_number(text: str) -> WrittenNumber | None:
    """The number in text such as ">200" or "18 out of 30", or None if it does not start with one."""
    written = _WRITTEN_NUMBER.fullmatch(text[:80])
    if not written:
        return None
    comparator, digits, unit = written.groups()
    return WrittenNumber(float(digits), _OUT_OF.sub(r"/\1", unit), comparator)


def unit_factors(amounts: Mapping[str, float], wanted: str | None) -> dict[str, float]:
    """What to divide by to reach the wanted unit (by default the first), by `unit_key`. Empty if unlisted."""
    listed = {unit_key(unit): amount for unit, amount in amounts.items()}
    target = listed.get(unit_key(wanted or next(iter(amounts), None)))
    return {unit: amount / target for unit, amount in listed.items()} if target else {}


@lru_cache(maxsize=256)
def unit_key(unit: str | None) -> str:
    """UCUM gives annotations no meaning, so {score} and no unit at all are both the unit 1."""
    return _ANNOTATION.sub("", unit or "").strip().lower() or "1"
