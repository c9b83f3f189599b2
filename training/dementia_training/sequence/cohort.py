"""Draws a cohort from an OMOP database: index dates, entry criteria, outcomes and controls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from dementia_risk.clinical.vocabulary import vocabulary as shared_inputs
from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.codebook import Code
from dementia_risk.model.sequence.events import day_number
from dementia_risk.model.sequence.visits import DOMAINS, NEVER, Ints, SequenceRules
from dementia_risk.records.cohort.follow_up import (
    CENSORED,
    DAYS_PER_YEAR,
    DEMENTIA,
    Courses,
    Criterion,
    Mask,
    outside_ages,
)
from dementia_training.cohort import Cohort, Rows
from dementia_training.cohort.cohort import FollowUp, Step
from dementia_training.cohort.drop_out import AGE, Covariates
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.cohort.groups import age_groups
from dementia_training.errors import CohortError
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.cohort_visits import bagged_visits, count_visits, every_visit
from dementia_training.sequence.database import Database
from dementia_training.sequence.histories import Histories

# Every visit is a row, and nearly all are controls.
NEXT_VISIT_CONTROLS_PER_CASE = 10
# The paper trains on two controls for each case, and tests on nine.
PAPER_CONTROLS_PER_CASE, PAPER_PREVALENCE = 2, 0.1
# Ages with few cases still give this part of an even share of controls, so that nobody stands for too many.
LEAST_SHARE_OF_CONTROLS = 0.25


@dataclass(frozen=True, kw_only=True)
class SequenceCohort(Cohort):
    """A cohort whose table holds age and sex, and each of whose rows also has a history of visits."""

    histories: Histories
    # The columns of the histories' bags, and whether each may be an input.
    codes: list[Code]
    is_allowed: Mask
    # By concept id, the columns that it is read as.
    reads: dict[int, list[int]]
    # The encoded age and sex from which contributions are measured.
    reference: Floats
    rules: SequenceRules
    # Each row's position among the database's people, in ascending order, and the last day of its inputs.
    database_person: Ints
    as_of: Ints

    def subset(self, rows: Rows) -> Self:
        """The cohort of these rows alone."""
        return replace(
            super().subset(rows),
            histories=self.histories.take(rows),
            database_person=self.database_person[rows],
            as_of=self.as_of[rows],
        )


class _Chances(NamedTuple):
    """The days on which someone might enter. An outcome counts from the index day plus the gap."""

    person: Ints
    is_case: Mask
    courses: Courses


def draw_cohort(database: Database, recipe: Recipe, spec: OmopSpec) -> SequenceCohort:
    """Everyone who meets `spec`, with their outcome and their visits before the index date."""
    rules = spec.rules(database.domains)
    diagnosed = database.first_day(database.markers.outcome)
    chances = _chances(database, spec, diagnosed)
    age = database.people.age(chances.person, chances.courses.index_day - 1)

    kept = np.ones(len(age), bool)
    flow = [Step("People in the database", len(diagnosed))]

    def leave_out(reason: str, rows: Mask) -> None:
        kept[rows] = False
        flow.append(Step(reason, int(np.count_nonzero(np.bincount(chances.person[kept])))))

    for reason, rows in _exclusions(database, recipe, spec, chances, age):
        leave_out(reason, rows)
    outcome, follow_up = chances.is_case, None
    if horizon_years := recipe.outcome.horizon_years:
        outcome, follow_up = _follow(chances.courses, horizon_years)
    if not (outcome & kept).any() or not (~outcome & kept).any():
        raise CohortError(
            f"The cohort has no {'controls' if (outcome & kept).any() else 'cases'}. Check "
            f"`outcome_concepts` and the entry criteria under `omop`. {describe_flow(flow)}"
        )

    weight = np.ones(len(age))
    is_paper = spec.protocol == "paper"
    per_case = spec.controls_per_case
    if per_case is None and spec.target == "next_visit":
        per_case = PAPER_CONTROLS_PER_CASE if is_paper else NEXT_VISIT_CONTROLS_PER_CASE
    if per_case:
        least = 0 if is_paper else LEAST_SHARE_OF_CONTROLS
        weight[kept] = _match(age[kept], outcome[kept], per_case, least, recipe.validation.seed)
        leave_out(f"Not drawn as one of about {per_case} controls of the same age per case", weight == 0)

    inputs = [shared_inputs()[name] for name in ("age", "sex")]
    values = np.column_stack([age, database.people.sex[chances.person]])[kept]
    person, as_of = chances.person[kept], chances.courses.index_day[kept] - 1
    survey_weight = np.ones(len(person)) if is_paper else weight[kept] / weight[kept].mean()
    bounds, days_before, bags, codes, reads = bagged_visits(database, rules, person, as_of)
    is_allowed = np.array([code.concept_id not in database.nameless_drugs for code in codes], bool)
    if spec.drug_classes:
        drugs = database.vocabulary.with_descendants(spec.drug_classes)
        is_allowed = np.array([code.domain != "drug" or code.concept_id in drugs for code in codes], bool)
    reference = np.round(np.average(values, axis=0, weights=survey_weight))
    histories = Histories(values - reference, bounds, days_before, bags)
    cohort = SequenceCohort(
        kind="risk",
        inputs=inputs,
        values=values,
        outcome=outcome[kept].astype(float),
        follow_up=follow_up and follow_up.subset(kept),
        drop_out_covariates=_drop_out_covariates(values, histories) if follow_up else None,
        survey_weight=survey_weight,
        prevalence=PAPER_PREVALENCE if is_paper else None,
        person=np.unique(person, return_inverse=True)[1],
        ids=database.people.ids[person],
        entry_dates=(as_of + 1).astype("datetime64[D]").astype("U10"),
        subgroups={"sex": np.array(inputs[1].values)[values[:, 1].astype(int)], "age": age_groups(age[kept])},
        flow=flow,
        notes=list(database.notes),
        demographics=list(zip(inputs, values.T, strict=True)),
        histories=histories,
        codes=codes,
        is_allowed=is_allowed,
        reads=reads,
        reference=reference,
        rules=rules,
        database_person=person,
        as_of=as_of,
    )
    if follow_up:
        cohort.notes.extend(cohort.drop_out(cohort.rows).cautions)
    return cohort


def _drop_out_covariates(age_and_sex: Floats, histories: Histories) -> Covariates:
    """Besides age and sex, how much someone used the service says most about whether they will leave it."""
    codes = (histories.counts() > 0).sum(axis=1)
    return Covariates(
        [AGE, "sex", "the number of visits", "the number of codes"],
        np.vstack([*age_and_sex.T, np.log1p(histories.lengths), np.log1p(codes)]),
    )


def _chances(database: Database, spec: OmopSpec, diagnosed: Ints) -> _Chances:
    periods, before = database.periods, spec.days_observed_before
    if spec.target == "next_visit":
        # A visit of any kind may be the one at which the diagnosis is made.
        person, day = every_visit(database, spec.rules(DOMAINS))
        index = day - spec.gap_days
        following = np.where(np.diff(person, append=-1) == 0, np.roll(day, -1), NEVER)
        is_case = (day <= diagnosed[person]) & (diagnosed[person] < following)
        if spec.protocol == "paper":
            rows = is_case | ((diagnosed[person] == NEVER) & (following == NEVER))
            person, index, is_case = person[rows], index[rows], is_case[rows]
    else:
        person = np.arange(len(diagnosed))
        is_case = np.zeros(len(person), bool)
        index = np.full(len(person), day_number(spec.index_date) if spec.index_date else 0)
        if not spec.index_date:
            long_enough = np.flatnonzero(periods.start + before <= periods.end)
            whose, first = np.unique(periods.person[long_enough], return_index=True)
            index[whose] = periods.start[long_enough[first]] + before
    observed = periods.around(person, index)
    return _Chances(
        person, is_case, Courses(index, *observed, diagnosed[person], database.people.died[person])
    )


def _exclusions(
    database: Database,
    recipe: Recipe,
    spec: OmopSpec,
    chances: _Chances,
    age: Floats,
) -> Iterator[Criterion]:
    people, markers = database.people, database.markers
    person, courses = chances.person, chances.courses
    index = courses.index_day
    is_paper = spec.protocol == "paper"
    # The visit that is predicted must itself be seen; a horizon allows for those who are lost.
    yield from courses.absences(spec.days_observed_before, 0 if spec.target == "horizon" else spec.gap_days)
    yield from outside_ages(age, spec.ages)
    yield "No sex", np.isnan(people.sex[person])
    yield "Had the outcome before the index date", courses.diagnosed < index
    if "dementia" in recipe.excludes and not is_paper:
        known = np.minimum(
            people.dementia_from, database.first_day(markers.dementia + markers.dementia_drugs)
        )
        yield "Had another dementia, or a dementia drug, before the index date", known[person] < index
    if spec.selection == "relevant":
        lacks = database.first_day(markers.entry)[person] >= index
        if is_paper:
            yield "Cases with no earlier MCI-type code (controls need none)", lacks & chances.is_case
        else:
            yield "No MCI-type code before the index date", lacks
    yield (
        f"Fewer than {spec.fewest_visits} visits in the look-back of {spec.look_back_days} days",
        count_visits(database, spec.rules(database.domains), person, index - 1) < spec.fewest_visits,
    )
    yield from courses.diagnosed_in_gap(spec.gap_days)


def _follow(courses: Courses, horizon_years: float) -> tuple[Mask, FollowUp]:
    """Who had the outcome within the horizon, and everyone's follow-up."""
    years, status = courses.follow()
    # The horizon is a whole number of days, so that one calendar year of data can give a one-year risk.
    horizon_years = int(horizon_years * DAYS_PER_YEAR) / DAYS_PER_YEAR
    return (status == DEMENTIA) & (years <= horizon_years), FollowUp(years, status == CENSORED, horizon_years)


def _match(age: Floats, is_case: Mask, per_case: int, least_share: float, seed: int) -> Floats:
    """Each row's weight: 1 for a case, 0 for a control not drawn, and else all those that it stands for."""
    group = np.unique(age, return_inverse=True)[1]
    cases, controls = np.bincount(group, is_case), np.bincount(group, ~is_case)
    even_share = per_case * cases.sum() * controls / controls.sum()
    drawn = np.minimum(controls, np.maximum(per_case * cases, np.ceil(least_share * even_share)))
    order = np.lexsort((np.random.default_rng(seed).random(len(age)), is_case, group))
    place = order.argsort() - group[order].searchsorted(group)
    return np.where(is_case, 1, (place < drawn[group]) * (controls / drawn.clip(1))[group])
