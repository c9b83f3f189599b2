"""Reads the columns that a recipe names, stopping at any cell that it would have to guess."""

import difflib
from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from dementia_risk.clinical.headers import header_key, match_headers
from dementia_risk.clinical.inputs import Coding, Input, Range, Value
from dementia_risk.model.cells import MISSING_WORDS, distinct_codes, encode_column
from dementia_risk.model.graph import Floats
from dementia_risk.model.table_columns import ColumnFinder
from dementia_risk.model.table_dates import holds_dates
from dementia_training.cohort.cohort import Rows
from dementia_training.errors import CohortError, RecipeError
from dementia_training.recipe.inputs import Codes


def as_codes(codes: Codes | None) -> tuple[str, ...]:
    """A recipe's one code, several or none, as text."""
    if codes is None:
        return ()
    return tuple(map(str, codes)) if isinstance(codes, tuple) else (str(codes),)


class Columns:
    def __init__(self, frame: pl.DataFrame, names: Sequence[str], table_rows: Rows | None = None) -> None:
        self.table_rows = np.arange(len(frame)) if table_rows is None else table_rows
        self.frame = frame
        self.headers = match_headers(names, frame.columns)
        # The inputs that were found under other names, for the report.
        self.notes: list[str] = []

    def cells(self, name: str) -> pl.Series:
        if name not in self.headers:
            close = difflib.get_close_matches(name, self.frame.columns, 5, 0)
            raise RecipeError(
                f"The table has no column {name}; the nearest are {', '.join(close)}. "
                "Correct the recipe, where an input's `column` can name another header."
            )
        return self.frame[self.headers[name]]

    def encoded(self, name: str, rule: Input) -> Floats:
        """The column as a graph takes it. Raises `CohortError` at a cell that breaks `rule`."""
        values, invalid = encode_column(self.cells(name), rule)
        self.refuse_any(
            name,
            invalid,
            f"must be {rule.allowed}",
            "Correct the table, or give such codes under `missing_codes` or `map` in the recipe.",
        )
        return values

    def by_usual_name(self, rule: Input, other_uses: Sequence[str]) -> Floats | None:
        """An input under a usual name such as Gender, or worked out as BMI is. None if the table has neither.

        The date of a diagnosis may lie after baseline, so here it is never taken for "yes".
        """
        taken = set(map(header_key, other_uses))
        free = self.frame.drop(header for header in self.frame.columns if header_key(header) in taken)
        if rule.type == "boolean":
            free = free.drop(cells.name for cells in free if holds_dates(cells))
        finder = ColumnFinder(free, {}, as_of=None)
        reading = finder.reading(rule)
        if rival := next(iter(finder.rivals.values()), None):
            named = " and ".join(finder.rivals)
            raise RecipeError(f"inputs: {named} could each hold {rival.rule.name}. Name one with `column`.")
        if reading is None:
            return None
        values, invalid, _ = reading.read(free)
        headers = " and ".join(column.header for column in reading.columns)
        for hint, rows in invalid:
            if rows.any():
                raise CohortError(
                    f"{rule.name} is read from {headers}, and must be {rule.allowed}, but in data row "
                    f"{self.table_rows[rows.argmax()] + 1} it is not ({rows.sum()} such rows in all). "
                    + (hint or "Correct the table, or give `column` and its codes in the recipe.")
                )
        self.notes.append(f"{rule.name} was read from {headers}.")
        return values

    def numbers(self, name: str, valid: Range | None, missing_codes: Sequence[Value] = ()) -> Floats:
        coding = Coding(name, missing_codes=as_codes(tuple(missing_codes)))
        return self.encoded(name, Input(name=name, type="number", label=name, valid=valid, coding=coding))

    def holds(self, name: str, codes: Sequence[str]) -> NDArray[np.bool_]:
        """Which cells hold one of the codes, however it is spelt: 1 and 1.0, or yes, Y and TRUE."""
        if not codes:
            return np.zeros(len(self.frame), dtype=bool)
        cells, flag = self.cells(name), Input(name=name, type="boolean", label=name)
        listed = encode_column(cells, replace(flag, type="category", values=distinct_codes(codes))).values
        answers = encode_column(pl.Series(codes), flag).values
        return ~np.isnan(listed) | np.isin(encode_column(cells, flag).values, answers)

    def labels(self, name: str) -> NDArray[np.str_]:
        """Trimmed text; empty where missing."""
        text = self.cells(name).cast(pl.String).str.strip_chars()
        text = text.set(text.str.to_lowercase().is_in(MISSING_WORDS), None)
        return text.fill_null("").to_numpy().astype(str)

    def refuse_any(self, name: str, faulty: NDArray[np.bool_], cause: str, remedy: str) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            cell = self.cells(name)[row]
            shown = "nothing" if cell is None else repr(cell)
            raise CohortError(
                f"Column {name} {cause}, but data row {self.table_rows[row] + 1} holds {shown} "
                f"({faulty.sum()} such rows in all). {remedy}"
            )
