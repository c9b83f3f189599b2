"""Finds the columns of a table that hold wanted names, however the headers were typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from dementia_risk.errors import DataError

# A mark between digits or a final sign has meaning: A1.1 is not A11, and CD4- is not CD4.
_SPACING = re.compile(r"[\s()\[\]]|(?<!\d)[_./-](?=.)|[_./-](?=\D)")


def header_key(header: str) -> str:
    """The same for "Systolic BP", "systolic_bp" and "systolicBP"."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", header).casefold())


def match_headers(wanted: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """The header that holds each wanted name. Names that no header holds are left out."""
    names = dict.fromkeys(wanted)
    alike = defaultdict(list)
    for header in headers:
        alike[header_key(header)].append(header)
    found = {}
    for name in names:
        # A header that is exactly another wanted name belongs to that name.
        rivals = [h for h in alike.get(header_key(name), ()) if h == name or h not in names]
        if len(rivals) > 1:
            raise ambiguous_columns(name, rivals)
        if rivals:
            found[name] = rivals[0]
    return found


def ambiguous_columns(name: str, headers: Iterable[str]) -> DataError:
    """The error for several columns that could each hold one input."""
    listed = " and ".join(f'"{header.strip()}"' for header in headers)
    return DataError(f"The columns {listed} could each hold {name}. Rename or remove all but one.")
