"""Reads what happened to each person."""

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import ANY_NUMBER
from dementia_risk.model.graph import Floats
from dementia_training.cohort.cohort import FollowUp
from dementia_training.cohort.columns import Columns, as_codes
from dementia_training.errors import CohortError
from dementia_training.recipe.inputs import Codes
from dementia_training.recipe.spec import OutcomeSpec

# Longer than a life, so the column must be in days or months.
LONGEST_FOLLOW_UP_YEARS = 110


def read_outcome(columns: Columns, spec: OutcomeSpec) -> tuple[Floats, FollowUp | None]:
    """Each row's outcome, NaN where it is not recorded or not one of those studied."""
    if spec.column and spec.kind == "continuous":
        if spec.change_from:
            after, before = (
                columns.numbers(name, None, spec.missing_codes) for name in (spec.column, spec.change_from)
            )
            low, high = spec.valid or ANY_NUMBER
            is_beyond = (after - before < low) | (after - before > high)
            cause = f"less {spec.change_from} must be within `valid`"
            columns.refuse_any(
                spec.column, is_beyond, cause, "Correct the table, or list its `missing_codes`."
            )
            return after - before, None
        return columns.numbers(spec.column, spec.valid, spec.missing_codes), None
    if spec.column:
        event = columns.holds(spec.column, as_codes(spec.event))
        rest = _recorded(columns, spec.column, spec) & ~event
        non_event = _among_rest(columns, spec.column, rest, spec.non_event, "non_event")
        return np.where(event | non_event, event, np.nan), None

    assert spec.time and spec.status and spec.horizon_years
    years = columns.numbers(spec.time, (0, 1e9), spec.missing_codes) / spec.per_year
    columns.refuse_any(
        spec.time,
        years > LONGEST_FOLLOW_UP_YEARS,
        f"must be {spec.time_unit} of follow-up",
        "If it is in another unit, set `time_unit` under `outcome` to days, months or years.",
    )
    event = columns.holds(spec.status, as_codes(spec.event))
    recorded = _recorded(columns, spec.status, spec)
    rest = recorded & ~event & ~columns.holds(spec.status, as_codes(spec.competing))
    censored = _among_rest(
        columns, spec.status, rest, spec.censored, "censored", "`competing` (such as death)"
    )
    columns.refuse_any(
        spec.status,
        rest & ~censored,
        "must hold a code listed under `event`, `competing` or `censored`",
        "List that code under `outcome` in the recipe.",
    )
    outcome = np.where(recorded & ~np.isnan(years), event & (years <= spec.horizon_years), np.nan)
    return outcome, FollowUp(years, censored, spec.horizon_years, died=recorded & ~event & ~rest)


def _recorded(columns: Columns, name: str, spec: OutcomeSpec) -> NDArray[np.bool_]:
    return (columns.labels(name) != "") & ~columns.holds(name, as_codes(spec.missing_codes))


def _among_rest(
    columns: Columns,
    name: str,
    rest: NDArray[np.bool_],
    stated: Codes | None,
    key: str,
    other: str = "`event`",
) -> NDArray[np.bool_]:
    """The rows with the `stated` codes. Unstated, they are the one code left; a second would be a guess."""
    if stated is not None:
        return rest & columns.holds(name, as_codes(stated))
    left = np.unique(columns.labels(name)[rest]).tolist()
    if (rest & ~columns.holds(name, left[:1])).any():
        raise CohortError(
            f"Column {name} holds several codes that the recipe does not explain: {', '.join(left[:8])}. "
            f"Under `outcome`, list each under `{key}`, {other} or `missing_codes`."
        )
    return rest
