"""Reads one input from a timeline, as its derivation says. Every chart, FHIR or OMOP, passes through here."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from dementia_risk.clinical.as_of import latest_date_on_earth
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.derivation import Age, Latest, Present, Sex
from dementia_risk.clinical.inputs import Input, Range, Value
from dementia_risk.errors import ModelError
from dementia_risk.records.dates import ONGOING, completed_years, first_day, instant, last_day, years_before
from dementia_risk.records.terminology.code_sets import CodeSets
from dementia_risk.records.terminology.units import unit_factors, unit_key
from dementia_risk.records.timeline import Domain, Event, Stay, Timeline


class Reading(NamedTuple):
    value: Value | None = None
    resource: str | None = None
    date: str | None = None
    # Why there is no value, or what the reader should know of it.
    note: str | None = None


class Measured(NamedTuple):
    """Any one record of a measurement, usable as an input or not."""

    # None if it has no date, or one in the future.
    date: str | None
    # What the value may be: "MMSE < 20" is anything up to 20, and "refused" is anything at all.
    bounds: Range
    inpatient: bool = False
    # Whether it is the record that gives the input its value.
    is_input: bool = False

    @property
    def value(self) -> float | None:
        """The number, where it is known exactly."""
        return self.bounds[0] if self.bounds[0] == self.bounds[1] else None


ABSENT = Reading(False)
NOT_RECORDED = Reading()

_ANYTHING: Range = (-math.inf, math.inf)
# By code set, the years after which a visit or referral no longer shows how the patient lives.
_LAPSE_YEARS = {"care_home_services": 2, "palliative_services": 2}


class When(NamedTuple):
    """The day of an assessment, and the last day whose records count. Both are ISO dates."""

    day: str
    records_until: str

    def years_before(self, years: int | None) -> str:
        """The first day of a look-back, or "" for one without a limit."""
        return "" if years is None else years_before(self.day, years)

    def recorded(self, timeline: Timeline, code_set: str) -> list[Event]:
        """The events of a code set that count: those that had begun by then, and those with no date."""
        events, until = timeline.events.get(code_set), self.records_until
        return [event for event in events if (event.start or "") <= until] if events else []


Reader = Callable[[Timeline, When], Reading]


def reader_of(rule: Input, sets: CodeSets) -> Reader:
    """The function that reads this input from a timeline, as its `chart` rule says."""
    chart = rule.chart
    if isinstance(chart, Age):
        return _age
    if isinstance(chart, Sex):
        return lambda timeline, _: Reading(timeline.sex, timeline.reference)
    assert chart is not None
    names = chart.code_sets if isinstance(chart, Present) else (chart.code_set,)
    if unknown := [name for name in names if name not in sets.sets]:
        raise ModelError(f"{rule.name} needs the code set {unknown[0]}. Define it in DEMENTIA_RISK_CODES.")
    if isinstance(chart, Present):
        return partial(_read_present, chart, sorted({sets.sets[name].domain for name in names}))
    code_set = sets.sets[chart.code_set]
    factors = unit_factors(code_set.units, chart.unit)
    if not factors and not code_set.answers:
        raise ModelError(f"{rule.name}: {chart.code_set} lacks its unit. List it in DEMENTIA_RISK_CODES.")
    test = cognitive_tests().get(chart.code_set)
    higher_is_worse = test is not None and test.higher_is_worse
    passing = None
    if test and test.is_pass_or_fail and test.lowest_normal is not None:
        passing = (test.lowest_normal, test.scale[1])
    return LatestReader(chart, factors, code_set.answers, rule.type == "integer", higher_is_worse, passing)


def _age(timeline: Timeline, when: When) -> Reading:
    birth, day = timeline.birth, when.day
    if not birth:
        return Reading(note="The chart has no valid birth date.")
    note = None if len(birth) == len(day) else "The birth date is partial, and was taken at its middle."
    return Reading(completed_years(birth, day), timeline.reference, birth, note)


def _read_present(chart: Present, domains: list[Domain], timeline: Timeline, when: When) -> Reading:
    if not timeline.gaps and timeline.events.keys().isdisjoint(chart.code_sets):
        return ABSENT
    since = when.years_before(chart.within_years)
    found = None
    is_uncertain = False
    for name in chart.code_sets:
        lapsed_before = when.years_before(_LAPSE_YEARS.get(name))
        for event in when.recorded(timeline, name):
            start = event.start or ""
            end = max(event.end or "", start)
            if lapsed_before and end and last_day(end) < lapsed_before:
                continue
            if not since or (end and first_day(end) >= since):
                if found is None or start > (found.start or ""):
                    found = event
            elif not end or last_day(end) >= since:
                is_uncertain = True
    if found:
        return Reading(True, found.resource, found.start)
    if gaps := [timeline.gaps[domain] for domain in domains if domain in timeline.gaps]:
        return Reading(note=" ".join(dict.fromkeys(gaps)))
    if is_uncertain:
        return Reading(note="A record is not dated closely enough to tell whether it is recent.")
    return ABSENT


@dataclass(frozen=True)
class LatestReader:
    """Reads a measurement's latest value, or all its records."""

    chart: Latest
    factors: dict[str, float]
    answers: dict[str, str]
    is_integer: bool
    # Doubt is settled towards the worse value, which for most tests and measures is the lower.
    higher_is_worse: bool
    # The scores that a verdict such as "Negative" stands for, on a test that has one.
    passing: Range | None = None

    def __call__(self, timeline: Timeline, when: When) -> Reading:
        events = when.recorded(timeline, self.chart.code_set)
        if not events:
            return NOT_RECORDED
        until = _last_possible_day(when)
        event = self._latest(events, timeline, When(when.day, until))
        reading = self._value_of(event) if event else NOT_RECORDED
        if until < when.records_until and any(until < (each.start or "") for each in events):
            return reading._replace(note="A record that is dated in the future was not used. Check its date.")
        return reading

    def every(self, timeline: Timeline, when: When) -> list[Measured]:
        """Each record up to the day, however old and wherever it was made."""
        events = when.recorded(timeline, self.chart.code_set)
        if not events:
            return []
        until = _last_possible_day(when)
        latest = self._latest(events, timeline, When(when.day, until))
        used = latest if latest and self._value_of(latest).value is not None else None
        outside = set(map(id, _outside_stays(events, timeline.stays)))
        return [
            Measured(
                event.start if (event.start or "") <= until else None,
                self._bounds_of(event),
                inpatient=id(event) not in outside,
                is_input=event is used,
            )
            for event in events
        ]

    def _latest(self, events: list[Event], timeline: Timeline, when: When) -> Event | None:
        """An unusable reading is not passed over: the older one that it replaced may no longer be true."""
        chart = self.chart
        since, until = when.years_before(chart.within_years), when.records_until
        events = [
            event
            for event in events
            if not event.start or (event.start <= until and first_day(event.start) >= since)
        ]
        if chart.not_inpatient:
            events = _outside_stays(events, timeline.stays)
        if len(events) > 1:
            newest = max(event.start or "" for event in events)
            events = [event for event in events if (event.start or "") == newest]
        return max(events, key=self._order) if len(events) > 1 else next(iter(events), None)

    def _order(self, event: Event) -> tuple[float, bool, float, str]:
        """Of readings taken together the worst counts, so that the order of a file never decides."""
        value = self._value_of(event).value
        number = value if isinstance(value, int | float) else 0
        return (
            instant(event.moment),
            value is not None,
            number if self.higher_is_worse else -number,
            str(value),
        )

    def _bounds_of(self, event: Event) -> Range:
        if self.passing and event.value == "normal":
            return self.passing
        factor = self.factors.get(unit_key(event.unit))
        if not (factor and isinstance(event.value, int | float) and math.isfinite(event.value)):
            return _ANYTHING
        return _bounds(event.value / factor, event.comparator)

    def _value_of(self, event: Event) -> Reading:
        value = event.value
        if isinstance(value, str) and value in self.answers:
            value = self.answers[value]
        elif value is None or isinstance(value, str) or not math.isfinite(value):
            return Reading(note="The latest record holds no number or answer that can be used.")
        elif factor := self.factors.get(unit_key(event.unit)):
            value /= factor
        else:
            return Reading(note="The latest value has a missing or unknown unit.")
        if event.comparator or not event.start:
            return Reading(
                note=f"The latest value {'is only a bound' if event.comparator else 'has no valid date'}."
            )
        note = None
        if self.is_integer and isinstance(value, float):
            # So that an MMSE of 23.6 stays under its cut-off, and an AD8 of 1.5 over its own.
            if value % 1:
                note = f"A fraction was rounded {'up' if self.higher_is_worse else 'down'}."
            value = math.ceil(value) if self.higher_is_worse else math.floor(value)
        if self.chart.not_inpatient and event.encounter and event.inpatient is None:
            note = "Its encounter is not in the chart, so it may come from an inpatient stay."
        return Reading(value, event.resource, event.start, note)


def _last_possible_day(when: When) -> str:
    """With no `as_of` every record is heeded, but a value comes only from a day that has begun somewhere."""
    return latest_date_on_earth().isoformat() if when.records_until == ONGOING else when.records_until


def _bounds(value: float, comparator: str | None) -> Range:
    return {
        None: (value, value),
        "<": (-math.inf, math.nextafter(value, -math.inf)),
        "<=": (-math.inf, value),
        ">": (math.nextafter(value, math.inf), math.inf),
        ">=": (value, math.inf),
    }.get(comparator, _ANYTHING)


def _outside_stays(events: list[Event], stays: list[Stay]) -> list[Event]:
    """An event whose encounter is unknown is judged by its date."""
    stays = sorted(stays)
    ends = list(accumulate((end for _, end in stays), max))

    def is_inpatient(event: Event) -> bool:
        if event.inpatient is not None or not event.start:
            return bool(event.inpatient)
        begun = bisect_right(stays, event.start, key=itemgetter(0))
        return begun > 0 and event.start <= ends[begun - 1]

    return [event for event in events if not is_inpatient(event)]
