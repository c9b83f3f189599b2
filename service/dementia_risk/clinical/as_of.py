"""The day of an assessment."""

import os
import re
from contextlib import suppress
from datetime import date
from typing import Literal

from dementia_risk.errors import DataError

AsOf = date | Literal["last"]


def parse_as_of(text: object) -> AsOf:
    if text is None or text == "":
        text = os.environ.get("DEMENTIA_RISK_AS_OF") or date.today()
    if type(text) is date:
        return text
    if text == "last":
        return "last"
    if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise DataError("as_of must be a date such as 2026-03-31, or `last` for each patient's latest event.")
