"""The match between a table's columns and the inputs, as people and programs are shown it."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.table_columns import ColumnMap
from dementia_risk.records.tables import File


class ColumnMatch(msgspec.Struct):
    """What one column is taken for. A column appears once for each input that it feeds."""

    header: str
    input: str | None
    certainty: Literal["given", "sure", "likely", "none", "ignored"]
    needs_answer: bool
    why: str
    samples: list[str]


class TableMatch(msgspec.Struct):
    """How a table is read."""

    sheet: str | None
    sheets: list[str]
    id: str | None
    columns: list[ColumnMatch]
    notes: list[str]


class UnsettledColumns(DataError):
    """Some columns must be mapped or ignored before anyone is scored."""

    def __init__(self, match: TableMatch) -> None:
        super().__init__(" ".join(column.why for column in match.columns if column.needs_answer))
        self.match = match


def propose_match(
    file: File,
    wanted: Sequence[InputChecks],
    mapped: ColumnMap,
    sheet: str | None = None,
    as_of: date | None = None,
) -> TableMatch:
    """How the table would be read."""
    return TableMatch(sheet, [], None, [], [])
