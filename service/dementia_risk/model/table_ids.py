"""Finds the column that identifies patients, and the ids that it repeats."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.column_names import column_names, listed, own_words
from dementia_risk.clinical.headers import ambiguous_columns
from dementia_risk.model.cells import is_blank
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_map import ColumnMap, entries_of, header_of, ignored_headers, mapped_header

# As in "Patient Details' NHS Number", which a header of two rows gives.
_GROUP = re.compile(r"^(patient (details|demographics)|demographics|identifiers|identification) (?=.)")


def id_names() -> list[str]:
    """The usual headers of an id, in order of preference."""
    return [*listed(column_names().ids["numbers"]), *listed(column_names().ids["names"])]


def id_candidates(headers: Collection[str], names: Collection[str]) -> list[str]:
    """The headers that have one of the names, in the order of the names."""
    ranks = {_id_key(name): rank for rank, name in reversed(list(enumerate(names)))}
    return sorted((header for header in headers if _id_key(header) in ranks), key=lambda h: ranks[_id_key(h)])


def find_id(headers: Collection[str], mapped: ColumnMap, sample: pl.DataFrame | None = None) -> str | None:
    """The header of the column that identifies patients, or None if there is none.

    Given a `sample` of the rows, it passes over an empty column, a count of rows and a name for a better id.
    """
    if given := entries_of(mapped, "id"):
        return mapped_header("id", header_of(given[0]), headers)
    ignored = ignored_headers(mapped, headers)
    names = listed(column_names().ids["numbers"]) if sample is None else id_names()
    candidates = id_candidates([header for header in headers if header not in ignored], names)
    if sample is not None and len(candidates) > 1:
        candidates.sort(key=lambda header: _drawback(sample[header]))
    if not candidates:
        return None
    if len(twins := [header for header in candidates if _id_key(header) == _id_key(candidates[0])]) > 1:
        raise ambiguous_columns("id", twins)
    return candidates[0]


class SeenIds:
    """Remembers each id in eight bytes, to find those that come again."""

    def __init__(self) -> None:
        # Sorted hashes. Runs of like size are merged, so there are few to search.
        self._runs: list[NDArray[np.uint64]] = []
        self.repeats = 0

    def add(self, ids: pl.Series) -> Rows:
        """Which of these rows share their id with another of them, or with an earlier row."""
        if ids.dtype == pl.String:
            ids = ids.str.strip_chars()
        has_id = ids.is_not_null().to_numpy()
        hashes = ids.drop_nulls().hash().to_numpy()
        distinct, position, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        was_seen = np.zeros(len(distinct), bool)
        for run in self._runs:
            was_seen |= run[np.searchsorted(run, distinct).clip(max=len(run) - 1)] == distinct
        new = distinct[~was_seen]
        self.repeats += len(hashes) - len(new)
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.sort(np.concatenate([self._runs.pop(), new]), kind="stable")
        if len(new):
            self._runs.append(new)
        is_repeated = np.zeros(len(ids), bool)
        is_repeated[has_id] = (was_seen | (counts > 1))[position]
        return is_repeated


def _id_key(header: str) -> str:
    return _GROUP.sub("", own_words(header.replace("#", " no "))).replace(" ", "")


def _drawback(cells: pl.Series) -> int:
    """From 0, for a sound id, to 3, for an empty column."""
    if cells.dtype != pl.String and not cells.dtype.is_numeric():
        return 0
    if is_blank(cells.head(1_000)).all():
        return 3
    texts = cells.head(1_000).drop_nulls().cast(pl.String)
    # A column called `id` is the user's own choice, whatever it holds.
    if cells.name == "id":
        return 0
    is_name = _id_key(cells.name) in map(_id_key, listed(column_names().ids["names"]))
    if is_name or not texts.str.contains(r"\d").any():
        return 2
    counts_rows = len(texts) > 1 and texts.to_list() == list(map(str, range(1, len(texts) + 1)))
    return (
        1 if counts_rows and _id_key(cells.name) in ("id", "idno", "recordnumber", "caseno", "patient") else 0
    )
