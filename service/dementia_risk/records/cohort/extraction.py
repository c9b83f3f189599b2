"""Draws a cohort from OMOP or FHIR, a batch of charts at a time."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.assessment.verdict import having
from dementia_risk.clinical.findings import Effect
from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.graph import Floats
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.sequence.visits import Ints
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.cohort.courses import LAPSE_DAYS, began_before, courses_of, hindsight_of, last_seen
from dementia_risk.records.cohort.design import Design
from dementia_risk.records.cohort.eligibility import criteria, eligibility_checks
from dementia_risk.records.cohort.follow_up import (
    CENSORED,
    DAYS_PER_YEAR,
    DEATH,
    DEMENTIA,
    Courses,
    end_of_data,
    is_in_future,
    real_ends,
)
from dementia_risk.records.populations import open_population
from dementia_risk.records.side_table import SideTable
from dementia_risk.records.timeline import Timeline

EVERYONE = "People in the charts"
# A cohort of fewer gets a note on which criterion cost most.
FEW_PEOPLE = 100
_OWN_COLUMNS = ("id", "years", "status")
_TYPES = {"number": pl.Float64, "integer": pl.Int64, "boolean": pl.Boolean, "category": pl.String}


class Extracted(NamedTuple):
    """A cohort, how it was reached, and what its user should know."""

    # `id`, each input, `years` from the index date, and `status`: 0 censored, 1 dementia or 2 death.
    frame: pl.DataFrame
    # Each reason for leaving people out, with how many were left after it. The first step is everyone.
    flow: list[tuple[str, int]]
    notes: list[str]


def extract_cohort(
    source: str | Path,
    checks: InputChecks,
    design: Design,
    *,
    complete: bool = False,
    side_table: Path | None = None,
) -> Extracted:
    """Reads the inputs of `checks` as of the day before the index date, and follows each person from it.

    `source` is OMOP (a folder, a zip or a postgresql:// URL) or FHIR. `complete` declares FHIR charts whole,
    and `side_table` adds inputs by id. Someone who lacks an input is kept, with a null. If nobody is left,
    a DataError names the criterion that did it.
    """
    _check_inputs(checks)
    population = open_population(source, design.index_date - timedelta(1), complete=complete)
    if population is None:
        raise DataError(
            f"{source} holds no charts, and an index date is for charts only. Give a folder of OMOP tables, "
            "a postgresql:// URL, a Bulk FHIR export or a folder of Bundles."
        )
    entrants = _Entrants(checks, design)
    if side_table:
        population.side_table = SideTable(side_table, [checks, entrants.eligibility_checks])
    for batch in population.batches(index_date=design.index_date):
        entrants.add(batch)
    frame, notes = entrants.followed()
    flow = entrants.flow()
    if len(flow) > 1 and frame.height < FEW_PEOPLE:
        notes.insert(0, f"Only {frame.height:,} people are left. {costliest_step(flow)}")
    return Extracted(frame, flow, [*notes, *_notes_on(frame, checks), *population.notes])


def costliest_step(flow: list[tuple[str, int]]) -> str:
    """A sentence that names the criterion which left out the largest share of those who reached it."""
    steps = [(reason, before, left) for (_, before), (reason, left) in pairwise(flow) if before > left]
    if not steps:
        return f"No criterion left anyone out of the {flow[0][1]:,} people."
    reason, before, left = min(steps, key=lambda step: step[2] / step[1])
    return f'The criterion "{reason}" left out {before - left:,} of the {before:,} people who reached it.'


def flow_lines(flow: list[tuple[str, int]]) -> list[str]:
    """The flow for a terminal: everyone, and then how many each criterion left out."""
    lines = [f"{flow[0][1]:>11,}  {flow[0][0]}"]
    return lines + [f"{left - before:>11,}  {reason}" for (_, before), (reason, left) in pairwise(flow)]


class _Entrants:
    """Gathers those who enter. Of the rest it keeps only counts, and the day that each was last seen."""

    def __init__(self, checks: InputChecks, design: Design) -> None:
        self.eligibility_checks = eligibility_checks()
        self._checks, self._design = checks, design
        self._left: Counter[str] = Counter()
        self._doubts: Counter[str] = Counter()
        self._frames: list[pl.DataFrame] = []
        self._courses: list[Courses] = []
        self._last_seen: list[Ints] = []
        self._has_periods = False

    def add(self, batch: ChartBatch) -> None:
        """Judges the people of one batch."""
        timelines = batch.timelines
        entry, own = batch.checked(self.eligibility_checks), batch.checked(self._checks)
        columns = _columns(self.eligibility_checks, entry.encoded)
        age = columns["age"][1]
        courses = courses_of(timelines, self._design.index_date)
        kept = np.ones(len(timelines), bool)
        self._left[EVERYONE] += len(timelines)
        found = entry.findings.joined(own.findings)
        for reason, rows in criteria(batch, courses, age, found, self._checks, self._design):
            kept &= ~rows
            self._left[reason] += int(kept.sum())

        inputs = {name: columns[name] for name in ("age", "sex")} | _columns(self._checks, own.encoded)
        ids = pl.Series("id", list(compress(batch.ids, kept)), pl.String)
        self._frames.append(
            pl.DataFrame([ids, *(_decoded(rule, each[kept]) for rule, each in inputs.values())])
        )
        self._courses.append(Courses(*(column[kept] for column in courses)))
        self._last_seen.append(np.array(list(map(last_seen, timelines))))
        self._has_periods |= any(hindsight_of(timeline).periods is not None for timeline in timelines)
        for timeline, findings in compress(zip(timelines, found.by_row(), strict=True), kept):
            if having(findings, Effect.UNSUPPORTED):
                self._doubts[
                    "People whose age or other inputs the model does not support, and would refuse"
                ] += 1
            self._doubts.update(_doubts_about(timeline, self._design.index_date.isoformat()))

    def flow(self) -> list[tuple[str, int]]:
        """Everyone, and then each criterion that left somebody out."""
        steps = list(self._left.items())
        return steps[:1] + [step for (_, before), step in pairwise(steps) if step[1] < before]

    def followed(self) -> tuple[pl.DataFrame, list[str]]:
        """The cohort with its follow-up, which can be ended only once the end of the data is known."""
        frame, index_date = pl.concat(self._frames), self._design.index_date
        if frame.is_empty():
            raise DataError(
                f"Nobody is left in the cohort. {costliest_step(self.flow())} Check it, and that the index "
                f"date, {index_date}, lies within the data.\n" + "\n".join(flow_lines(self.flow()))
            )
        courses = Courses(*map(np.concatenate, zip(*self._courses, strict=True)))
        years, status, notes = _follow(courses, np.concatenate(self._last_seen), self._has_periods)
        notes += [f"{doubt}: {count:,}." for doubt, count in self._doubts.items()]
        return frame.with_columns(years=years, status=status), notes


def _follow(courses: Courses, last_days: Ints, has_periods: bool) -> tuple[Floats, Ints, list[str]]:
    """Each entrant's years and status, and a note on those whose observation ended with the data."""
    until, last_day = courses.observed_until, end_of_data(last_days)
    is_open = is_in_future(until)
    if last_day < courses.index_day[0] and (is_open.any() or not has_periods):
        raise DataError(
            "The records end before the index date, so nobody can be followed. Choose an earlier one."
        )
    ends_on = np.datetime64(last_day, "D")
    if not has_periods:
        years, status = courses._replace(observed_until=np.minimum(until, last_day)).follow(
            death_after_days=0
        )
        note = (
            f"FHIR does not say when people leave. Each was followed until {LAPSE_DAYS} days had passed "
            f"without a record, and at most until the records end on {ends_on}."
        )
        if lapsed := int(((status == CENSORED) & (until < last_day)).sum()):
            note += _note_on_lapses(lapsed, years)
        return years, status, [note]
    years, status = courses._replace(observed_until=real_ends(until, last_day)).follow()
    note = (
        f"Observation periods with no end, or one in the future, were ended on {ends_on}: {is_open.sum():,}."
    )
    return years, status, [note] if is_open.any() else []


def _note_on_lapses(lapsed: int, years: Floats) -> str:
    """How much follow-up may be of people who had already left, and so could not be diagnosed."""
    share = min(lapsed * LAPSE_DAYS / DAYS_PER_YEAR / years.sum(), 1)
    return (
        f" People whose records stopped: {lapsed:,}. They count as free of dementia for those days, which "
        f"are up to {share:.0%} of all follow-up. If they had left, the observed risk is too low by roughly "
        "that share, and so is the risk from a model trained or recalibrated here."
    )


def _check_inputs(checks: InputChecks) -> None:
    if checks.coded_domains:
        raise DataError(
            f"{checks.owner} reads whole sequences of visits, which no table can hold. "
            "Train or validate it on the OMOP data itself."
        )
    if taken := [name for name in _OWN_COLUMNS if name in checks.by_name]:
        raise DataError(f"An input is called {taken[0]}, as a column of every cohort is. Rename the input.")


def _columns(checks: InputChecks, encoded: Floats) -> dict[str, tuple[Input, Floats]]:
    return {rule.name: (rule, column) for rule, column in zip(checks.rules, encoded.T, strict=True)}


def _decoded(rule: Input, encoded: Floats) -> pl.Series:
    return pl.Series(rule.name, list(map(rule.decode, encoded.tolist())), _TYPES[rule.type], strict=False)


def _doubts_about(timeline: Timeline, index_date: str) -> Iterator[str]:
    """What to count of someone who entered."""
    hindsight = hindsight_of(timeline)
    if began_before(timeline, index_date):
        yield (
            "People whose dementia was recorded later but dated before the index date, "
            "and counts from when it was recorded"
        )
    if any(not (event.start or event.moment) for event in hindsight.events):
        yield "People with undated records, which could be later ones and so gave no input"
    if any((event.start or index_date) < index_date for event in hindsight.events):
        yield "People with earlier records that gave no input, since they may have been entered later"
    if hindsight.may_hide_dementia:
        yield "People with later diagnoses that were withheld or have unknown codes, and could be dementia"


def _notes_on(frame: pl.DataFrame, checks: InputChecks) -> Iterator[str]:
    if not (frame["status"] == DEMENTIA).any():
        yield "Nobody was diagnosed with dementia. Check that the data holds diagnoses after the index date."
    if not (frame["status"] == DEATH).any():
        yield "Nobody died. If deaths are not recorded, the dead count as censored, which overstates risk."
    for rule in checks.rules:
        lacking = frame[rule.name].null_count()
        if rule.role == "predictor" and lacking:
            remedy = "" if rule.chart else " Charts do not give it: add it in a table with --with."
            yield f"{rule.name} is unknown for {lacking:,} of {frame.height:,} people.{remedy}"
