"""Converts a measurement between the UCUM units that its code set lists."""

import re
from collections.abc import Mapping
from functools import lru_cache

_ANNOTATION = re.compile(r"\{[^{}]*\}")


def unit_factors(amounts: Mapping[str, float], wanted: str | None) -> dict[str, float]:
    """What to divide by to reach the wanted unit (by default the first), by `unit_key`. Empty if unlisted."""
    listed = {unit_key(unit): amount for unit, amount in amounts.items()}
    target = listed.get(unit_key(wanted or next(iter(amounts), None)))
    return {unit: amount / target for unit, amount in listed.items()} if target else {}


@lru_cache(maxsize=256)
def unit_key(unit: str | None) -> str:
    """UCUM gives annotations no meaning, so {score} and no unit at all are both the unit 1."""
    return _ANNOTATION.sub("", unit or "").strip().lower() or "1"
