"""Follow-up from a row for each visit. A person's first visit gives the inputs, and the rest the outcome."""

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort.columns import Columns
from dementia_training.cohort.groups import required_labels
from dementia_training.cohort.timeline import Clock, Mask, Statuses, Timeline, first_of, read_deaths
from dementia_training.recipe.spec import OutcomeSpec

ONSET_NOTES = {
    "midpoint": "The event is dated midway between the last visit without it and the first with it.",
    "diagnosis": "The event is dated at the first visit that shows it, which is later than its onset.",
}


def read_visits(
    columns: Columns, spec: OutcomeSpec, person_column: str, statuses: Statuses
) -> tuple[Timeline, Mask]:
    """Each person's follow-up, on the row of their first visit, and which rows those are.

    A visit with no status does not count as a contact. An event at the first visit has negative years.
    """
    assert spec.visit
    person = np.unique(required_labels(columns, person_column, "a person"), return_inverse=True)[1]
    clock = Clock(columns, spec)
    visit = clock.read(spec.visit)
    columns.refuse_any(spec.visit, np.isnan(visit), "must say when each visit was", "Fill it in.")

    def earliest(moments: Floats, among: Mask) -> Floats:
        found = np.full(person.max() + 1, np.nan)
        np.fmin.at(found, person[among], moments[among])
        return found[person]

    def latest(moments: Floats, among: Mask) -> Floats:
        return -earliest(-moments, among)

    start = earliest(visit, np.ones(len(visit), bool))
    diagnosed = earliest(visit, statuses.event)
    event = ~np.isnan(diagnosed)
    last_well = np.fmax(start, latest(visit, statuses.censored & ~(visit >= diagnosed)))
    onset = (last_well + diagnosed) / 2 if spec.onset == "midpoint" else diagnosed
    onset = np.where(diagnosed == start, -np.inf, onset)

    is_dead, died_at = read_deaths(columns, spec, clock)
    died_at = np.fmin(earliest(died_at, is_dead), earliest(visit, statuses.died))
    deaths = ~np.isnan(died_at), died_at
    by_person = Statuses(event, np.zeros_like(event), ~event)
    columns.refuse_any(spec.visit, last_well > died_at, "must not come after death", "Correct the dates.")

    is_first = np.zeros(len(visit), bool)
    at_start = np.flatnonzero(visit == start)
    is_first[at_start[np.unique(person[at_start], return_index=True)[1]]] = True
    # Blanking the last contact on later rows keeps each person from being counted again in a note.
    moments = start, np.where(is_first, last_well, np.nan), onset
    timeline = first_of(columns, spec, clock, by_person, moments, deaths)
    return timeline, is_first
