"""When a FHIR diagnosis, medicine or observation began and ended."""

from typing import NamedTuple

from dementia_risk.records.dates import ONGOING, day_of, days_after, end_of, first_real
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.resources import Concept, Period

_NO_PERIOD = Period()
_ACTIVE = ("active", "recurrence", "relapse")
_OVER = ("resolved", "inactive", "remission")
_DAYS_IN = {"d": 1, "day": 1, "wk": 7, "week": 7, "mo": 30, "month": 30, "a": 365, "year": 365}


class Course(NamedTuple):
    """How a diagnosis ends."""

    end: str | None
    is_resolved: bool = False


def statuses(*concepts: Concept | str | None) -> set[str]:
    """The codes and words of some statuses or categories."""
    words: set[str] = set()
    for concept in concepts:
        if isinstance(concept, Concept):
            codes = (coding.code for coding in concept.coding or ())
            words.update(str(word).lower() for word in (concept.text, *codes))
        else:
            words.add(concept or "")
    return words


def course_of(condition: fhir.Condition) -> Course:
    """A Condition ends at its abatement, goes on while it is active, and otherwise ends when recorded."""
    clinical = statuses(condition.clinical_status)
    is_active = not clinical.isdisjoint(_ACTIVE)
    period = condition.abatement_period or _NO_PERIOD
    abated = day_of(condition.abatement_date_time or period.end or period.start)
    if is_active:
        # The abatement of what has come back is that of an earlier episode.
        return Course(abated if abated and clinical.isdisjoint(("recurrence", "relapse")) else ONGOING)
    if abated or condition.abatement_string or condition.abatement_age or not clinical.isdisjoint(_OVER):
        return Course(abated, is_resolved=True)
    return Course(end_of(condition.abatement_date_time or period.end) or day_of(condition.recorded_date))


def is_of_one_visit(condition: fhir.Condition) -> bool:
    """Whether it is an encounter diagnosis alone. Nobody closes those, so they stay `active` for ever."""
    categories = statuses(*fhir.salvage(condition.category, tuple[Concept, ...]) or ())
    return "encounter-diagnosis" in categories and "problem-list-item" not in categories


def moment_of(observation: fhir.Observation, *, is_state: bool = False) -> str | None:
    """When an Observation was made. A state, such as smoking, is dated by when it was last known to hold."""
    if exact := first_real(observation.effective_date_time, observation.effective_instant):
        return exact
    period = observation.effective_period or _NO_PERIOD
    if is_state:
        known = [moment for moment in (period.end, observation.issued) if moment and day_of(moment)]
        if known:
            return min(known)
    return first_real(period.start, period.end, observation.issued)


def span_of(use: fhir.MedicationUse) -> tuple[str | None, str | None]:
    """The first day of a medicine, and the last that its period, dosage or supply reaches."""
    request = use.dispense_request or fhir.DispenseRequest()
    period = use.effective_period or request.validity_period or _NO_PERIOD
    repeats = [each.timing.repeat for each in fhir.dosages_of(use) if each.timing and each.timing.repeat]
    bounds = [repeat.bounds_period for repeat in repeats if repeat.bounds_period]
    first_dose = min(filter(None, (day_of(each.start) for each in bounds)), default=None)
    written = first_real(use.authored_on, use.effective_date_time, use.when_handed_over, period.start)
    start = day_of(written or first_dose or use.date_asserted)

    taken_from = max(start or "", first_dose or "")
    ends = [end_of(each.end) for each in (period, *bounds)]
    if use.status == "active" and (not any(ends) or any(not each.end for each in bounds)):
        return start, ONGOING
    fills = 1 + (request.number_of_repeats_allowed or 0)
    supplied = max(
        _days(request.expected_supply_duration) * fills,
        _days(use.days_supply),
        sum(_days(repeat.bounds_duration) for repeat in repeats),
    )
    # An order that was stopped on a known day was not taken to the end of its supply.
    if use.status != "stopped" or not any(ends):
        ends.append(days_after(taken_from, supplied))
    return start, max(filter(None, ends), default=None)


def _days(duration: fhir.Quantity | None) -> float:
    if duration is None or duration.value is None:
        return 0
    unit = (duration.code or duration.unit or "d").lower().removesuffix("s")
    return duration.value * _DAYS_IN.get(unit, 0)
