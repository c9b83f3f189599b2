"""The day of an assessment."""

import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from dementia_risk.errors import DataError

# None is now. Then nothing that is already recorded lies in the future, whatever clock dated it.
AsOf = date | Literal["last"] | None

_LATEST_TIME_ZONE = timedelta(hours=14)


def parse_as_of(text: object) -> AsOf:
    """Reads a caller's `as_of`, or else DEMENTIA_RISK_AS_OF. Gives None if neither is set."""
    if text is None or text == "":
        text = os.environ.get("DEMENTIA_RISK_AS_OF") or None
    if text is None or type(text) is date:
        return text
    if text == "last":
        return "last"
    if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise DataError("as_of must be a date such as 2026-03-31, or `last` for each patient's latest event.")


def latest_date_on_earth() -> date:
    """Today's date in the time zone that is furthest ahead."""
    return (datetime.now(UTC) + _LATEST_TIME_ZONE).date()
