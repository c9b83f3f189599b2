"""Stops at follow-up that would give a wrong risk without any cell being unreadable."""

import numpy as np
from scipy import stats

from dementia_risk.model.graph import Floats
from dementia_training.cohort.timeline import Timeline
from dementia_training.errors import CohortError
from dementia_training.recipe.spec import OutcomeSpec

# Fewer blanks than this, in number or as a share, cannot move a risk by much.
FEWEST_BLANKS = 5
NOTABLE_SHARE = 0.02
BY_CHANCE = 0.001
# Longer than a life, so the column must be in days or months.
LONGEST_FOLLOW_UP_YEARS = 110
# Nobody is known to have lived past the first, and no cohort has one person in a hundred past the second.
OLDEST_AGE = 123
RARE_AGE = 115
RARE_SHARE = 0.01

_LEAVE_OUT = "If the blanks are truly unknown, set `blanks: leave-out` under `outcome`."
UNIT_REMEDY = "If it is in another unit, set `time_unit` under `outcome` to days, months or years."


def check_blanks(timeline: Timeline, spec: OutcomeSpec) -> None:
    """Raise `CohortError` where leaving out the rows with no time or no status would bias the risk."""
    if spec.blanks != "leave-out":
        _check_blank_times(timeline, spec)
        _check_blank_statuses(timeline, spec)


def _check_blank_times(timeline: Timeline, spec: OutcomeSpec) -> None:
    statuses, is_blank = timeline.statuses, np.isnan(timeline.years)
    kinds = {"had the event": statuses.event, "died": statuses.died, "were censored": statuses.censored}
    for kind, own in kinds.items():
        rest = statuses.recorded & ~own
        if (own & is_blank).sum() < FEWEST_BLANKS or not rest.any():
            continue
        share, other_share = is_blank[own].mean(), is_blank[rest].mean()
        counts = [np.bincount(is_blank[rows], minlength=2) for rows in (own, rest)]
        if share - other_share >= NOTABLE_SHARE and stats.fisher_exact(counts).pvalue < BY_CHANCE:
            named = " or ".join(filter(None, (spec.time, spec.start, spec.end)))
            raise CohortError(
                f"Column {named} is blank for {share:.0%} of those who {kind}, against {other_share:.0%} of "
                "the rest, so leaving those rows out would bias the risk. A blank could mean that nothing "
                "happened, or that the person was still followed when the study ended: if so, fill in the "
                f"time of their last contact. {_LEAVE_OUT}"
            )


def _check_blank_statuses(timeline: Timeline, spec: OutcomeSpec) -> None:
    is_blank, has_time = ~timeline.statuses.recorded, ~np.isnan(timeline.years)
    if is_blank.sum() < FEWEST_BLANKS or is_blank.mean() < NOTABLE_SHARE:
        return
    blank, given = timeline.years[is_blank & has_time], timeline.years[~is_blank & has_time]
    if not timeline.statuses.censored.any():
        evidence = "no row is marked as censored"
    elif len(blank) and len(given) and stats.ks_2samp(blank, given, method="asymp").pvalue < BY_CHANCE:
        evidence = "their follow-up differs in length from the others'"
    else:
        return
    raise CohortError(
        f"Column {spec.status} is blank in {is_blank.sum():,} rows ({is_blank.mean():.0%}) and {evidence}, "
        "so leaving them out would bias the risk. A blank could mean that nothing had happened by the last "
        f"contact: if so, set `blanks: censored` under `outcome`. {_LEAVE_OUT}"
    )


def check_ages_reached(age: Floats, years: Floats, spec: OutcomeSpec) -> None:
    """Raise `CohortError` where age at the start, plus follow-up, is more than people live."""
    reached = (age + years)[~np.isnan(age + years)]
    if len(reached) and (reached.max() > OLDEST_AGE or (reached > RARE_AGE).mean() > RARE_SHARE):
        raise CohortError(
            f"By column {spec.time or spec.end or spec.visit}, {(reached > RARE_AGE).sum():,} rows are "
            f"followed past the age of {RARE_AGE}, and the oldest to {reached.max():.0f}. {UNIT_REMEDY} If "
            "it holds the age at the end, name it as `end`, and the age at the beginning as `start`."
        )
