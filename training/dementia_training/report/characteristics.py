"""The table of who was in the cohort. It counts people, each by the first of their rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort
from dementia_training.report.disclosure import HIDDEN, HIDDEN_NOTE, Mask, is_small, rows_to_hide
from dementia_training.report.page import Table

MOST_CHARACTERISTICS = 40
EVERYONE = "Everyone"
MISSING, MEAN = "missing", "mean (SD)"


@dataclass(frozen=True)
class Characteristic:
    """One answer, or one number's mean. Each list has an entry for each group, which is None if hidden."""

    input: str
    label: str
    level: str
    people: list[int | None]
    mean: list[float | None] | None = None
    sd: list[float | None] | None = None


@dataclass(frozen=True)
class Characteristics:
    """`groups` names the columns and `people` counts them. `unlisted` counts the inputs left off."""

    groups: list[str]
    people: list[int]
    rows: list[Characteristic]
    unlisted: int


def characteristics_of(cohort: Cohort) -> Characteristics:
    """Age, sex and the inputs, for everyone and by outcome, with small counts hidden."""
    first_rows = np.unique(cohort.person, return_index=True)[1]
    groups = {EVERYONE: np.ones(len(first_rows), bool)}
    if cohort.kind == "risk":
        had_outcome = np.bincount(cohort.person, cohort.outcome)[cohort.person[first_rows]] > 0
        if not is_small([had_outcome.sum(), (~had_outcome).sum()]).any():
            groups |= {"Had the outcome": had_outcome, "Not seen to have it": ~had_outcome}
    every_input = [*cohort.demographics, *zip(cohort.inputs, cohort.values.T, strict=True)]
    inputs = list({rule.name: (rule, values) for rule, values in every_input}.values())
    members = np.array(list(groups.values()))
    rows = [
        row
        for rule, values in inputs[:MOST_CHARACTERISTICS]
        for row in _described(rule, values[first_rows], members)
    ]
    unlisted = max(0, len(inputs) - MOST_CHARACTERISTICS)
    return Characteristics(list(groups), members.sum(axis=1).tolist(), rows, unlisted)


def _described(rule: Input, values: Floats, members: Mask) -> Iterator[Characteristic]:
    """`members` is [groups, people], with everyone first."""
    is_missing = np.isnan(values)
    if rule.is_numeric:
        levels = {MEAN: ~is_missing}
    else:
        levels = {name: values == at for at, name in enumerate(rule.values or ("no", "yes"))}
    names, holders = [*levels, MISSING], [*levels.values(), is_missing]
    people = np.array([(members & each).sum(axis=1) for each in holders])

    # Levels that must lose their split by outcome anyway are the first to lose their totals too.
    order = np.lexsort((people[:, 0], ~is_small(people).any(axis=1)))
    hides_total = rows_to_hide(people[:, :1], order)
    hides_split = rows_to_hide(people, order, already=hides_total)
    for at, name in enumerate(names):
        is_last = at == len(levels)
        if is_missing.all() != is_last and not people[at, 0]:
            continue
        hidden = [hides_total[at], *[hides_split[at]] * (len(members) - 1)]
        counts = [None if hide else int(count) for hide, count in zip(hidden, people[at], strict=True)]
        if rule.is_numeric and not is_last:
            yield Characteristic(rule.name, rule.label, name, counts, *_means(values, members & ~is_missing))
        else:
            yield Characteristic(rule.name, rule.label, name, counts)


def _means(values: Floats, members: Mask) -> tuple[list[float | None], list[float | None]]:
    """The mean of one small group could be worked out from the other two, so both parts are then hidden."""
    people = members.sum(axis=1)
    is_shown = (people > 0) & ~is_small(people)
    is_shown[1:] &= not is_small(people).any()
    groups = [values[rows] if shown else None for rows, shown in zip(members, is_shown, strict=True)]
    means = [None if each is None else float(f"{each.mean():.4g}") for each in groups]
    return means, [None if each is None else float(f"{each.std(ddof=1):.3g}") for each in groups]


def characteristics_table(found: Characteristics, cohort: Cohort) -> Table:
    """The table, in words."""
    rows = [["People", "", *(f"{count:,}" for count in found.people)]]
    previous = None
    for each in found.rows:
        if each.mean and each.sd:
            cells = [
                HIDDEN if mean is None else f"{mean:g} ({sd:g})"
                for mean, sd in zip(each.mean, each.sd, strict=True)
            ]
        else:
            cells = [
                HIDDEN if count is None else f"{count:,} ({count / total:.1%})"
                for count, total in zip(each.people, found.people, strict=True)
            ]
        rows.append(["" if each.input == previous else each.label, each.level, *cells])
        previous = each.input
    notes = ["Counts are of people, with no weights.", HIDDEN_NOTE]
    if len(cohort.person) > found.people[0]:
        notes.append("A person with several rows is described by the first, and had the outcome if any did.")
    if cohort.follow_up and len(found.groups) > 1:
        notes.append("The last column includes those who died or were censored before the horizon.")
    if cohort.kind == "risk" and len(found.groups) == 1:
        notes.append("One outcome has too few people to be described apart.")
    if found.unlisted:
        notes.append(f"Another {found.unlisted:,} inputs are not listed.")
    return Table("Characteristics", ["Characteristic", "", *found.groups], rows, " ".join(notes))
