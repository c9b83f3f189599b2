"""Converts a measurement between the UCUM units that its code set lists."""

import re
from collections.abc import Mapping
from functools import lru_cache

_ANNOTATION = re.compile(r"\{[^{}]*\}")
_WRITTEN_NUMBER = re.compile(r"\s*(<=|>=|<|>)?\s*(\d{1,9}(?:\.\d+)?)\s*(.*)", re.ASCII)
_OUT_OF = re.compile(r"^(?:/|(?:out )?of)\s*(\d+)( points| pts)?\s*$", re.IGNORECASE)


def written_number(text: str) -> tuple[float, str, str | None] | None:
    """The value, unit and comparator of text such as ">200" or "18 out of 30", whose unit is "/30"."""
    written = _WRITTEN_NUMBER.fullmatch(text[:80])
    return (float(written[2]), _OUT_OF.sub(r"/\1", written[3]), written[1]) if written else None


def unit_factors(amounts: Mapping[str, float], wanted: str | None) -> dict[str, float]:
    """What to divide by to reach the wanted unit (by default the first), by `unit_key`. Empty if unlisted."""
    listed = {unit_key(unit): amount for unit, amount in amounts.items()}
    target = listed.get(unit_key(wanted or next(iter(amounts), None)))
    return {unit: amount / target for unit, amount in listed.items()} if target else {}


@lru_cache(maxsize=256)
def unit_key(unit: str | None) -> str:
    """UCUM gives annotations no meaning, so {score} and no unit at all are both the unit 1."""
    return _ANNOTATION.sub("", unit or "").strip().lower() or "1"
