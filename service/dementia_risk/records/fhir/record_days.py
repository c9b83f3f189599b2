"""When a FHIR record came into the chart, which decides whether it was known at an index date."""

from msgspec.structs import replace

from dementia_risk.records.dates import day_of, last_day
from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.periods import moment_of, span_of
from dementia_risk.records.fhir.side_fields import day_of_other

_NO_PERIOD = fhir.Period()


def day_entered(resource: fhir.Resource) -> str | None:
    """The later of the day that a record is about and the day that it was written. None if it has neither."""
    moments: list[str | None] = []
    if isinstance(resource, fhir.Condition):
        onset = resource.onset_date_time or (resource.onset_period or _NO_PERIOD).start
        moments = [onset, resource.recorded_date]
    elif isinstance(resource, fhir.Observation):
        moments = [moment_of(resource), resource.issued]
    elif isinstance(resource, fhir.MedicationUse):
        moments = [span_of(resource)[0], resource.date_asserted]
    elif isinstance(resource, fhir.Service):
        performed = resource.performed_date_time or (resource.performed_period or _NO_PERIOD).start
        moments = [resource.authored_on, performed]
    elif isinstance(resource, fhir.Encounter | fhir.Flag):
        period = resource.period or _NO_PERIOD
        moments = [period.start or period.end]
    elif isinstance(resource, other.Other):
        moments = [day_of_other(resource)]
    latest = None
    for moment in moments:
        if (day := day_of(moment)) and (latest is None or day > latest):
            latest = day
    return latest


def without_later_end(observation: fhir.Observation, index_date: str) -> fhir.Observation:
    """A state, such as smoking, is dated by its end. One that ended later had no end yet."""
    period = observation.effective_period
    if period and (end := day_of(period.end)) and last_day(end) >= index_date:
        return replace(observation, effective_period=replace(period, end=None))
    return observation
