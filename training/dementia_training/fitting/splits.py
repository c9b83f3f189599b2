"""Who is held out. A person is never on both sides of a split."""

from typing import NamedTuple

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, PredefinedSplit

from dementia_training.cohort import Cohort, Rows
from dementia_training.cohort.reading import check_follow_up
from dementia_training.errors import CohortError
from dementia_training.recipe.spec import ValidationSpec

DEFAULT_REPEATS = 5
ONE_REPEAT_FROM_PEOPLE = 10_000
MOST_PEOPLE_LEFT_OUT_SINGLY = 2_000


class Split(NamedTuple):
    train: Rows
    test: Rows


class Design(NamedTuple):
    # Every repeat tests the same rows, each once.
    repeats: list[list[Split]]
    description: str

    @property
    def splits(self) -> list[Split]:
        """Those of every repeat, in turn."""
        return [split for repeat in self.repeats for split in repeat]

    @property
    def tested(self) -> Rows:
        """The rows that each repeat tests, in order."""
        return np.sort(np.concatenate([split.test for split in self.repeats[0]]))


def k_fold(cohort: Cohort, rows: Rows, folds: int, seed: int) -> list[Split]:
    """Split the rows by person, so that every fold has its share of those with events.

    People are dealt to the folds in turn. Inner folds fit the calibrator, so the dealing is part of a model:
    under another shuffle, such as StratifiedKFold's, the same recipe and seed would give other probabilities.
    """
    splitter = PredefinedSplit(_shuffled_places(cohort, rows, seed) % folds)
    return [Split(rows[train], rows[test]) for train, test in splitter.split()]


def _shuffled_places(cohort: Cohort, rows: Rows, seed: int) -> Rows:
    """For each row, its person's place in a random queue in which those with events come first."""
    person = np.unique(cohort.person[rows], return_inverse=True)[1]
    had_event = np.zeros(person.max() + 1, bool)
    if cohort.kind == "risk":
        had_event[person[cohort.outcome[rows] == 1]] = True
    shuffled = np.random.default_rng(seed).random(len(had_event))
    return np.lexsort((shuffled, ~had_event)).argsort()[person]


def thinned(cohort: Cohort, rows: Rows, share: float, seed: int) -> Rows:
    """About that share of the people, and of those with events."""
    place = _shuffled_places(cohort, rows, seed)
    return rows[np.floor((place + 1) * share) > np.floor(place * share)]


def with_less_training(cohort: Cohort, design: Design, share: float, seed: int) -> tuple[Design, int]:
    """The design's first repeat with that share of each fold's training people, and their mean number."""
    splits = [Split(thinned(cohort, train, share, seed), test) for train, test in design.repeats[0]]
    people = np.mean([cohort.count_people(split.train) for split in splits])
    return Design([splits], design.description), round(people)


def design_for(cohort: Cohort, spec: ValidationSpec) -> Design:
    """The splits that a recipe's `validation` asks for. Raises `CohortError` where they cannot be made."""
    rows = cohort.rows
    people = cohort.count_people(rows)
    unit, units = ("person", "people") if cohort.identifies_people else ("row", "rows")
    if spec.method == "k-fold":
        repeats = spec.repeats or (1 if people >= ONE_REPEAT_FROM_PEOPLE else DEFAULT_REPEATS)
        seeds = np.random.SeedSequence(spec.seed).generate_state(repeats)
        repeated = f", repeated {repeats} times" if repeats > 1 else ""
        return Design(
            [k_fold(cohort, rows, spec.folds, seed) for seed in seeds],
            f"{spec.folds}-fold cross-validation by {unit}{repeated}",
        )
    if spec.method == "leave-one-out":
        if people > MOST_PEOPLE_LEFT_OUT_SINGLY:
            raise CohortError(
                f"leave-one-out takes up to {MOST_PEOPLE_LEFT_OUT_SINGLY:,} people. Use k-fold."
            )
        return Design([k_fold(cohort, rows, people, spec.seed)], f"leave-one-{unit}-out cross-validation")
    if spec.method == "hold-out":
        tests = [thinned(cohort, rows, spec.test_share, spec.seed)]
        description = f"a random {spec.test_share:.0%} of {units} held out"
    elif spec.method == "by-date":
        tests = [np.flatnonzero(np.asarray(cohort.split_key))]
        description = f"{units} seen from {str(spec.test_from).removesuffix('.0')} held out"
    else:
        if len(np.unique(np.asarray(cohort.split_key))) < 2:
            raise CohortError("With only one site, nobody is left to train on. Change `validation`.")
        tests = [test for _, test in LeaveOneGroupOut().split(rows, groups=cohort.split_key)]
        description = f"each of {len(tests)} sites held out in turn"
    # Someone seen at two sites, or on both sides of the date, is tested and so cannot also be trained on.
    splits = [Split(rows[~np.isin(cohort.person, cohort.person[test])], test) for test in tests]
    if not all(len(side) for split in splits for side in split):
        raise CohortError(f"With {description}, nobody is left to train on or to test. Change `validation`.")
    design = Design([splits], description)
    # Recent patients, or one site's, may all have short follow-up although the cohort as a whole does not.
    check_follow_up(cohort, design.tested, "of the people held out")
    for split in splits:
        check_follow_up(cohort, split.train, "of the people left to train on")
    return design
