"""Reads columns that bear on cognition but hold no input: a bedside screen, a test's part, or a verdict.

None gives a value to a model. A cell that is filled and not plainly normal gives its patient advice.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.batch.free_text import mentions_in
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.column_names import column_names, header_is, named_screen, words_of
from dementia_risk.clinical.screens import SCREENS
from dementia_risk.model.cells import is_blank
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_readings import holds


class ScreenScore(NamedTuple):
    """The score of a bedside screen, such as the AMTS."""

    header: str
    screen: str

    @property
    def why(self) -> str:
        low, high = SCREENS[self.screen].normal or (0, 0)
        return f"It is a bedside screen. Anything but {low:g} to {high:g} gives advice."

    def doubtful(self, frame: pl.DataFrame) -> Rows:
        """The rows whose score is abnormal, or cannot be read."""
        cells, screen = frame[self.header], SCREENS[self.screen]
        low, high = screen.normal or (0, 0)
        text = cells.cast(pl.String).str.strip_chars().str.replace(rf" ?/ ?{screen.top}$", "")
        is_normal = text.cast(pl.Float64, strict=False).is_between(low, high).fill_null(False)
        return ~is_blank(cells) & ~is_normal.to_numpy()


class PartOfTest(NamedTuple):
    """An item or section of a test whose total is in another column."""

    header: str
    total_header: str

    @property
    def why(self) -> str:
        return f'It is part of the total in "{self.total_header}". A part without its total gives advice.'

    def doubtful(self, frame: pl.DataFrame) -> Rows:
        """The rows that have this part and no total, as when a patient could not finish."""
        return ~is_blank(frame[self.header]) & is_blank(frame[self.total_header])


class Verdict(NamedTuple):
    """A result in words, such as "Normal" or "Positive screen"."""

    header: str
    why: str = "It holds results in words. Any that is not plainly normal gives advice."

    def doubtful(self, frame: pl.DataFrame) -> Rows:
        """The rows that say anything but that all is well."""
        cells = frame[self.header]
        return ~is_blank(cells) & ~_says(cells, "normal")


SignColumn = ScreenScore | PartOfTest | Verdict


def sign_column(cells: pl.Series, total_headers: Mapping[str, str]) -> SignColumn | None:
    """How to read a column, given its first cells and the header of each test's total.

    None means that only the user can say what it holds.
    """
    if screen := named_screen(cells.name):
        return ScreenScore(cells.name, screen)
    words = words_of(cells.name)
    for name, total_header in total_headers.items():
        names_the_test = re.search(rf"\b({'|'.join(cognitive_tests()[name].names)})", words)
        if names_the_test and header_is("part_of_a_test", cells.name):
            return PartOfTest(cells.name, total_header)
    return Verdict(cells.name) if _holds_verdicts(cells) else None


def _holds_verdicts(cells: pl.Series) -> bool:
    """Yes, no and numbers are no verdicts: "Memory: yes" could be good news or bad."""
    is_understood = is_blank(cells) | _says(cells, "normal") | _says(cells, "abnormal")
    for _, _, rows in mentions_in(cells.to_frame(), [cells.name]):
        is_understood |= rows
    # A column that only names the test that was used would alarm everyone.
    return bool(np.all(is_understood)) and not header_is("names_a_test", cells.name)


def _says(cells: pl.Series, verdict: str) -> Rows:
    return holds(cells, rf"^\s*({column_names().verdicts[verdict]})[\s.]*$")
