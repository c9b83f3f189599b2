"""Calibration by age band and by calendar period."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_training.cohort import Cohort, Rows
from dementia_training.cohort.groups import AGE_GROUPS, NOT_RECORDED
from dementia_training.cohort.reading import check_follow_up
from dementia_training.errors import CohortError
from dementia_training.evaluation import Evaluation, Predictions
from dementia_training.evaluation.bootstrap import Resampler
from dementia_training.evaluation.summary import SubgroupFigures, figures_by_group
from dementia_training.report.page import Block, Table
from dementia_training.report.wording import percent, with_interval

AGE, PERIOD = "age", "period of entry"
MOST_PERIODS = 5


@dataclass(frozen=True)
class Strata:
    """Each group's figures, and a `note` on the groups that are absent."""

    groups: list[SubgroupFigures] = field(default_factory=list)
    note: str = ""


def by_age(evaluation: Evaluation) -> Strata:
    """The age groups of the evaluation, youngest first."""
    places = {label: at for at, label in enumerate(AGE_GROUPS.values())}
    groups = [each for each in evaluation.subgroups if each.grouping == AGE]
    groups.sort(key=lambda each: places.get(each.label, len(places)))
    return Strata(groups, "" if groups else "The cohort has no ages.")


def by_period(cohort: Cohort, tested: Rows, predictions: Predictions, seed: int) -> Strata:
    """The figures by year of entry, for the cohort's `tested` rows.

    Late entrants are followed for less time. Under the whole cohort's censoring weights, their events would
    count in full and too few of their other outcomes would, so each period gets weights of its own.
    """
    if cohort.entry_dates is None:
        return Strata(
            note="The cohort has no date or year of entry, such as a column index_date or entry_year."
        )
    dates = cohort.entry_dates[tested]
    if len(set(dates)) == 1 and len(dates[0]) > len("YYYY"):
        return Strata(note=f"Everyone shares one index date, {dates[0]}, so there are no periods to compare.")
    labels = _periods(dates)
    if len(set(labels)) == 1:
        return Strata(note=f"Everyone entered in {labels[0]}, so there are no periods to compare.")

    weight, too_recent = predictions.weight.copy(), []
    for label in np.unique(labels).tolist() if cohort.follow_up else ():
        inside = labels == label
        try:
            check_follow_up(cohort, tested[inside])
            weight[inside] = predictions.population_weight[inside] * cohort.drop_out(tested[inside]).weights
        except CohortError:
            weight[inside] = 0
            too_recent.append(label)
    resampler = Resampler(replace(predictions, weight=weight, subgroups={PERIOD: labels}), seed)
    groups = figures_by_group(resampler, PERIOD, None, without=too_recent)
    note = "Censoring weights are estimated within each period." if cohort.follow_up else ""
    if too_recent:
        note += f" Too few were followed to the horizon among those who entered in: {', '.join(too_recent)}."
    return Strata(groups, note)


def _periods(dates: NDArray[np.str_]) -> NDArray[np.str_]:
    """Each row's span of whole years, such as "2010 to 2012"."""
    years = dates.astype("U4")
    seen = sorted(int(year) for year in set(years) if year)
    names = {"": NOT_RECORDED}
    for year in seen:
        width = math.ceil((seen[-1] - seen[0] + 1) / MOST_PERIODS)
        start = year - (year - seen[0]) % width
        end = min(start + width - 1, seen[-1])
        names[str(year)] = f"{start} to {end}" if end > start else str(start)
    return np.array([names[year] for year in years.tolist()])


def strata_table(title: str, column: str, strata: Strata) -> Iterator[Block]:
    """The table of one grouping, or the sentence that says why there is none."""
    if not strata.groups:
        yield f"{title}: not shown. {strata.note}"
        return
    rows = []
    for each in strata.groups:
        if not each.figures:
            rows.append([each.label, "Suppressed"])
            continue
        cells = [with_interval(name, each.figures.get(name)) for name in ("observed", "observed_expected")]
        rows.append([each.label, f"{each.people:,}", percent(each.figures["mean_predicted"].value), *cells])
    notes = ["Above 1, risks are too low in that group; below 1, too high.", strata.note]
    if not all(each.figures for each in strata.groups):
        notes.append(f"A group needs {SMALLEST_GROUP} people with the outcome and as many without.")
    columns = [column, "People", "Mean predicted", "Observed rate", "Observed / expected"]
    yield Table(title, columns, rows, " ".join(filter(None, notes)))
