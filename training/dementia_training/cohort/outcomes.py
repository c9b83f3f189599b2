"""Reads what happened to each person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import ANY_NUMBER
from dementia_risk.model.graph import Floats
from dementia_risk.model.table_dates import holds_dates
from dementia_risk.records.cohort.follow_up import DAYS_PER_YEAR
from dementia_training.cohort.cohort import FollowUp, Rows
from dementia_training.cohort.columns import Columns, as_codes
from dementia_training.cohort.follow_up_checks import LONGEST_FOLLOW_UP_YEARS, UNIT_REMEDY, check_blanks
from dementia_training.cohort.timeline import Mask, Statuses, Timeline, read_timeline
from dementia_training.cohort.visits import ONSET_NOTES, read_visits
from dementia_training.errors import CohortError, RecipeError, some_of
from dementia_training.recipe.inputs import Codes
from dementia_training.recipe.spec import OutcomeSpec, Recipe

EVENT, NO_EVENT = "the outcome", "without the outcome"
COMPETING, CENSORED = "a competing event, such as death", "censored: well when last seen"
# Where this share of those who come near the horizon stop just short of it, the study stopped there.
STOPPED_AT_HORIZON = 0.05


class Outcomes(NamedTuple):
    """What happened to each row, and how the table was understood."""

    # NaN where it is not recorded, or not one of those studied.
    outcome: Floats
    follow_up: FollowUp | None = None
    # Each code, with its meaning and its rows.
    codes: Sequence[tuple[str, str, Mask]] = ()
    # Rows that have no follow-up to study, each with the reason.
    left_out: Sequence[tuple[Mask, str]] = ()
    notes: Sequence[str] = ()

    def status_codes(self, kept: Mask, person: Rows) -> list[tuple[str, str, int]]:
        """Each code among the rows kept, with its meaning and its number of people. `person` is of those."""
        counted = [(code, meaning, len(np.unique(person[rows[kept]]))) for code, meaning, rows in self.codes]
        return [each for each in counted if each[2]]


def read_outcomes(columns: Columns, recipe: Recipe, whole_table: Columns) -> Outcomes:
    """The outcome of each row of `columns`. Later visits are read from the `whole_table`, before `where`."""
    spec = recipe.outcome
    if spec.kind == "continuous":
        return Outcomes(_continuous(columns, spec))
    if spec.column:
        event = columns.holds(spec.column, as_codes(spec.event))
        rest = _recorded(columns, spec.column, spec) & ~event
        non_event = _among_rest(columns, spec.column, rest, spec.non_event, "non_event")
        codes = _codes(columns, spec.column, {EVENT: event, NO_EVENT: non_event})
        return Outcomes(np.where(event | non_event, event, np.nan), codes=codes)
    if spec.visit:
        assert recipe.person
        return _from_visits(whole_table, spec, recipe.person, columns.table_rows)
    return _from_one_row_each(columns, spec)


def _continuous(columns: Columns, spec: OutcomeSpec) -> Floats:
    assert spec.column
    if spec.change_from:
        after, before = (
            columns.numbers(name, None, spec.missing_codes) for name in (spec.column, spec.change_from)
        )
        low, high = spec.valid or ANY_NUMBER
        is_beyond = (after - before < low) | (after - before > high)
        cause = f"less {spec.change_from} must be within `valid`"
        columns.refuse_any(spec.column, is_beyond, cause, "Correct the table, or list its `missing_codes`.")
        return after - before
    return columns.numbers(spec.column, spec.valid, spec.missing_codes)


def _from_one_row_each(columns: Columns, spec: OutcomeSpec) -> Outcomes:
    _suggest_dates(columns, spec)
    timeline = read_timeline(columns, spec, _read_statuses(columns, spec) if spec.status else None)
    columns.refuse_any(
        str(spec.time or spec.end),
        timeline.years > LONGEST_FOLLOW_UP_YEARS,
        f"must be {spec.time_unit} of follow-up",
        UNIT_REMEDY,
    )
    check_blanks(timeline, spec)
    outcomes = _by_horizon(timeline, spec)
    if not spec.status or spec.death or spec.death_at:
        return outcomes
    codes = _codes(columns, spec.status, _meanings(timeline.statuses))
    notes = list(outcomes.notes)
    if {code.removesuffix(".0") for code, _, _ in codes} == {"1", "2"} and as_codes(spec.event) == ("1",):
        notes.append(
            f"In {spec.status}, 1 was taken for the outcome. R's survival package writes 1 for censored and "
            "2 for the event: if this table does too, set `event: 2`."
        )
    return outcomes._replace(codes=codes, notes=notes)


def _from_visits(table: Columns, spec: OutcomeSpec, person: str, rows: Rows) -> Outcomes:
    timeline, is_first = read_visits(table, spec, person, _read_statuses(table, spec))
    statuses = Statuses(*(each[rows] for each in timeline.statuses))
    notes = [*timeline.notes, ONSET_NOTES[spec.onset]]
    outcomes = _by_horizon(Timeline(timeline.years[rows], statuses, notes), spec)
    left_out = [
        (~is_first[rows], "A later visit, which gives only the outcome"),
        *outcomes.left_out,
        (statuses.censored & (timeline.years[rows] == 0), "No later visit"),
    ]
    return outcomes._replace(left_out=left_out)


def _by_horizon(timeline: Timeline, spec: OutcomeSpec) -> Outcomes:
    """The outcome at the horizon. With no single column of codes, they are named for their columns."""
    assert spec.horizon_years
    statuses, horizon = timeline.statuses, spec.horizon_years
    years = _rounded_up_to(horizon, timeline.years, statuses.censored)
    outcome = np.where(statuses.recorded & ~np.isnan(years), statuses.event & (years <= horizon), np.nan)
    sources = {
        EVENT: spec.event_at or spec.status,
        COMPETING: spec.death or spec.death_at or spec.status,
        CENSORED: spec.end or spec.time or spec.visit,
    }
    return Outcomes(
        outcome,
        FollowUp(years.clip(0), statuses.censored, horizon, died=statuses.died),
        [(f"by {sources[meaning]}", meaning, rows) for meaning, rows in _meanings(statuses).items()],
        [(statuses.event & (years < 0), "Had the outcome already at the start")],
        timeline.notes,
    )


def _rounded_up_to(horizon: float, years: Floats, censored: Mask) -> Floats:
    """Five years are 1,826.25 days, but a study that stops at five years writes 1,826 or 1,825."""
    reaches = years >= np.floor(horizon * 365) / DAYS_PER_YEAR
    is_just_short = reaches & censored & (years < horizon)
    if is_just_short.sum() < STOPPED_AT_HORIZON * reaches.sum():
        return years
    return np.where(is_just_short, horizon, years)


def _suggest_dates(columns: Columns, spec: OutcomeSpec) -> None:
    if spec.time and spec.time not in columns.headers:
        dated = [cells.name for cells in columns.frame if holds_dates(cells)]
        if len(dated) >= 2:
            raise RecipeError(
                f"The table has no column {spec.time}, but has dates in {some_of(dated)}. For follow-up from "
                "two dates, name them as `start` and `end` under `outcome`, in place of `time`."
            )


def _read_statuses(columns: Columns, spec: OutcomeSpec) -> Statuses:
    assert spec.status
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
    if spec.blanks == "censored":
        censored = censored | (columns.labels(spec.status) == "")
    return Statuses(recorded & event, recorded & ~event & ~rest, censored)


def _meanings(statuses: Statuses) -> dict[str, Mask]:
    return {EVENT: statuses.event, COMPETING: statuses.died, CENSORED: statuses.censored}


def _codes(columns: Columns, name: str, meanings: dict[str, Mask]) -> list[tuple[str, str, Mask]]:
    labels = columns.labels(name)
    return [
        (code or "blank", meaning, rows & (labels == code))
        for meaning, rows in meanings.items()
        for code in np.unique(labels[rows]).tolist()
    ]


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
