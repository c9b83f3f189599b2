"""Finds which rows belong to one person, since a person on both sides of a split inflates every figure."""

from collections.abc import Iterator
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.headers import header_key
from dementia_risk.model.graph import Floats
from dementia_risk.model.table_ids import find_id
from dementia_training.cohort.cohort import Rows
from dementia_training.cohort.columns import Columns
from dementia_training.cohort.groups import Read, required_labels
from dementia_training.cohort.likeness import (
    FEWEST_PAIRS,
    SAME_OUTCOME,
    fixed_traits,
    has_near_copies,
    likeness,
    pairs_by_key,
    standardised,
)
from dementia_training.errors import CohortError, some_of
from dementia_training.recipe import Recipe

# A column with fewer values, or with more rows to each, is a site or a category.
FEWEST_IDS = 20
MOST_ROWS_PER_ID = 100
# These bound the work on a table of thousands of genes.
MOST_COLUMNS_TRIED = 200
MOST_INPUTS_COMPARED = 200
# How alike the rows with one id must be: in a single input, or else over all of them.
ALIKE = 0.2
ALIKE_ON_AVERAGE = 0.15
# An id that repeats on a smaller share of rows may be an id of visits, with slips.
STRAY_REPEATS = 0.02
# Below this, the rows that share a value are of both sexes, as in a household or a practice.
SAME_SEX = 0.6


class People(NamedTuple):
    """Each row's person as a number, and how that is known."""

    person: Rows
    # False where no column identifies people, so that each row had to stand for one.
    are_identified: bool
    notes: list[str]
    # The evidence that people repeat although the recipe's `person` says otherwise.
    doubt: str | None = None


class Traits(NamedTuple):
    """What the rows of one person would have in common. Inputs are standardised, as [rows, inputs]."""

    names: list[str]
    inputs: Floats
    outcome: Floats
    sex: Floats | None
    # The inputs less what the outcome explains of them: strangers with one diagnosis are alike in that much.
    apart_from_outcome: Floats

    @classmethod
    def of(cls, inputs: Read, demographics: Read, outcome: Floats, kept: NDArray[np.bool_]) -> "Traits":
        """The traits of the rows that are kept."""
        named = {rule.name: values for rule, values in (*demographics.values(), *inputs.values())}
        names = list(named)[:MOST_INPUTS_COMPARED]
        values = standardised(np.column_stack([np.empty((kept.sum(), 0)), *(named[n][kept] for n in names)]))
        varies = np.count_nonzero(values, axis=0) > 0
        sex = standardised(demographics["sex"][1][kept, None]) if "sex" in demographics else None
        if sex is not None and not sex.any():
            sex = None
        values, scaled = values[:, varies], standardised(outcome[kept, None])
        apart_from_outcome = values - scaled * (scaled * values).mean(axis=0)
        return cls(list(compress(names, varies)), values, outcome[kept], sex, apart_from_outcome)


class _IdColumn(NamedTuple):
    header: str
    person: Rows
    alike_in: list[str]
    shares_outcome: bool
    strength: float
    # A value with decimals, such as the age at entry, betrays repeats but is too rough to go by.
    is_measurement: bool


def find_people(
    columns: Columns, recipe: Recipe, traits: Traits, input_columns: list[str], *, is_training: bool
) -> People:
    """Who each row is: by the recipe's `person`, a usual id, or any column that behaves like an id.

    In training, raises `CohortError` where people seem to repeat and no column says who they are.
    """
    frame = columns.frame
    usual = None if recipe.person else find_id(frame.columns, {})
    person = np.arange(len(frame))
    if recipe.person:
        person = np.unique(required_labels(columns, recipe.person, "a person"), return_inverse=True)[1]
    elif usual:
        person = _by_usual_id(frame[usual])
    notes = []
    if usual and person.max() + 1 < len(frame):
        notes = [f"Rows that share a {usual} were taken as one person. `person` names another column."]
    if person.max() + 1 < len(frame) * (1 - STRAY_REPEATS):
        return People(person, True, notes)

    found = _best_id_column(frame, traits, [*recipe.design_columns, *input_columns])
    if found and not found.is_measurement and not recipe.person:
        note = (
            f"Rows that share a {found.header} were taken as one person, since they are alike in "
            f"{some_of(found.alike_in)}. `person` names another column."
        )
        return People(found.person, True, [note])

    evidence: str | None
    if found and found.shares_outcome:
        evidence = f"rows that share a {found.header} are alike in {some_of(found.alike_in)}"
    else:
        evidence = _evidence_of_copies(traits)
    if evidence is None:
        return People(person, bool(recipe.person or (usual and not _is_blank(frame[usual]))), notes)
    finding = f"Some people seem to have several rows: {evidence}."
    if not is_training:
        return People(person, False, [f"{finding} If so, the intervals are too narrow: set `person`."])
    if recipe.person:
        return People(person, False, [], f"{finding} The column {recipe.person} does not show it.")
    raise CohortError(
        f"{finding} A person on both sides of a split makes any model look good. Add a column that says "
        "who each row is, and name it as `person` in the recipe; or keep one row for each person."
    )


def _evidence_of_copies(traits: Traits) -> str | None:
    if has_near_copies(traits.inputs, traits.outcome):
        return "many rows are near-copies of another, with the same outcome"
    if fixed := fixed_traits(traits.inputs, traits.outcome):
        return f"rows with the same {some_of([traits.names[at] for at in fixed])} have the same outcome"
    return None


def _best_id_column(frame: pl.DataFrame, traits: Traits, other_uses: list[str]) -> _IdColumn | None:
    """Where a person's id and their family's both pass, rows are more alike under the person's."""
    if not traits.names:
        return None
    tried = (_as_id(cells, traits) for cells in islice(_possible_ids(frame, other_uses), MOST_COLUMNS_TRIED))
    return max(filter(None, tried), key=lambda each: (not each.is_measurement, each.strength), default=None)


def _possible_ids(frame: pl.DataFrame, other_uses: list[str]) -> Iterator[pl.Series]:
    """Columns that have many values, some of which repeat."""
    taken = set(map(header_key, other_uses))
    for cells in frame:
        if header_key(cells.name) in taken:
            continue
        given = cells.drop_nulls()
        fewest = max(FEWEST_IDS, len(given) / MOST_ROWS_PER_ID)
        if fewest <= given.n_unique() <= len(given) - FEWEST_PAIRS:
            yield cells


def _as_id(cells: pl.Series, traits: Traits) -> _IdColumn | None:
    """None unless rows that share a value are alike as one person's are."""
    person = _numbered(cells)
    pairs = pairs_by_key(person)
    if traits.sex is not None and likeness(traits.sex, *pairs).size[0] < SAME_SEX:
        return None
    inputs = likeness(traits.apart_from_outcome, *pairs)
    alike_in = list(compress(traits.names, inputs.over(ALIKE)))
    shares_outcome = bool(likeness(traits.outcome[:, None], *pairs).over(SAME_OUTCOME)[0])
    if shares_outcome and (alike_in or inputs.size.mean() >= ALIKE_ON_AVERAGE):
        alike_in = ["the outcome", *(alike_in or ["the inputs as a whole"])]
    # Cases and their matched controls are alike in age and sex too, but in little else.
    elif len(alike_in) < max(min(3, len(traits.names)), len(traits.names) / 3):
        return None
    numbers = _as_numbers(cells)
    is_measurement = bool((numbers != numbers.round()).any())
    return _IdColumn(cells.name, person, alike_in, shares_outcome, float(inputs.size.mean()), is_measurement)


def _by_usual_id(cells: pl.Series) -> Rows:
    """People are numbered in the order of the rows, unless an id repeats."""
    labels, rows = _labels(cells), np.arange(len(cells))
    ids = np.where(labels == "", np.char.add("\t", rows.astype(str)), labels)
    distinct, person = np.unique(ids, return_inverse=True)
    return person if len(distinct) < len(ids) else rows


def _numbered(cells: pl.Series) -> Rows:
    """Each row's value as its rank. A row with no value is a person apart."""
    labels = _labels(cells)
    numbers = _as_numbers(pl.Series(labels)).to_numpy()
    is_blank = labels == ""
    distinct, first, rank = np.unique(labels[~is_blank], return_index=True, return_inverse=True)
    # In numeric order where they are numbers, so that consecutive ranks of a measurement are close.
    in_order = np.argsort(np.argsort(numbers[~is_blank][first], kind="stable"))
    person = len(distinct) + is_blank.cumsum() - 1
    person[~is_blank] = in_order[rank]
    return person


def _labels(cells: pl.Series) -> NDArray[np.str_]:
    return Columns(cells.to_frame(), [cells.name]).labels(cells.name)


def _is_blank(cells: pl.Series) -> bool:
    return bool((_labels(cells) == "").all())


def _as_numbers(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).cast(pl.Float64, strict=False)
