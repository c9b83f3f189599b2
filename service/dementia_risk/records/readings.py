"""Reads one input from a timeline, as its derivation says. Every chart, FHIR or OMOP, passes through here."""

import math
from bisect import bisect_right
from collections.abc import Callable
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
    # What values that were recorded, but cannot be used, may be: "MMSE < 20" is anything up to 20.
    bounds: tuple[Range, ...] = ()


ABSENT = Reading(False)
NOT_RECORDED = Reading()

_ANYTHING: Range = (-math.inf, math.inf)


class When(NamedTuple):
    """The day of an assessment, and the last day whose records count. Both are ISO dates."""

    day: str
    records_until: str

    def years_before(self, years: int | None) -> str:
        """The first day of a look-back, or "" for one without a limit."""
        return "" if years is None else years_before(self.day, years)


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
    return _LatestReader(chart, factors, code_set.answers, rule.type == "integer", higher_is_worse).read


def _age(timeline: Timeline, when: When) -> Reading:
    birth, day = timeline.birth, when.day
    if not birth:
        return Reading(note="The chart has no valid birth date.")
    note = None if len(birth) == len(day) else "The birth date is partial, and was taken at its middle."
    return Reading(completed_years(birth, day), timeline.reference, birth, note)


def _read_present(chart: Present, domains: list[Domain], timeline: Timeline, when: When) -> Reading:
    since = when.years_before(chart.within_years)
    found = None
    is_uncertain = False
    for name in chart.code_sets:
        for event in timeline.events.get(name, ()):
            start = event.start or ""
            if start > when.records_until:
                continue
            end = max(event.end or "", start)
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


class _LatestReader(NamedTuple):
    chart: Latest
    factors: dict[str, float]
    answers: dict[str, str]
    is_integer: bool
    # Doubt is settled towards the worse value, which for most tests and measures is the lower.
    higher_is_worse: bool

    def read(self, timeline: Timeline, when: When) -> Reading:
        events = timeline.events.get(self.chart.code_set)
        if not events:
            return NOT_RECORDED
        future = []
        if when.records_until == ONGOING:
            when = When(when.day, latest_date_on_earth().isoformat())
            future = [event for event in events if (event.start or "") > when.records_until]
        event = self._latest(events, timeline, when)
        reading = self._value_of(event) if event else NOT_RECORDED
        if future:
            reading = reading._replace(
                note="A record that is dated in the future was not used. Check its date."
            )
        # A record of doubtful date gives no value, but may be a sign. Nor does "patient refused" undo one.
        passed_over = future + [each for each in events if not each.start and each is not event]
        if event and not self._is_number(event):
            passed_over.append(self._latest(list(filter(self._is_number, events)), timeline, when) or event)
        for other in map(self._value_of, passed_over):
            bounds = ((other.value, other.value),) if isinstance(other.value, int | float) else other.bounds
            reading = reading._replace(bounds=reading.bounds + bounds)
        return reading

    def _is_number(self, event: Event) -> bool:
        return isinstance(event.value, int | float) and unit_key(event.unit) in self.factors

    def _latest(self, events: list[Event], timeline: Timeline, when: When) -> Event | None:
        """An unusable reading is not passed over: the older one that it replaced may no longer be true."""
        chart = self.chart
        since, until = when.years_before(chart.within_years), when.records_until
        events = [e for e in events if not e.start or (e.start <= until and first_day(e.start) >= since)]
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

    def _value_of(self, event: Event) -> Reading:
        value = event.value
        if isinstance(value, str) and value in self.answers:
            value = self.answers[value]
        elif value is None or isinstance(value, str) or not math.isfinite(value):
            why = "The latest record holds no number or answer that can be used."
            return Reading(note=why, bounds=(_ANYTHING,))
        elif factor := self.factors.get(unit_key(event.unit)):
            value /= factor
        else:
            return Reading(note="The latest value has a missing or unknown unit.", bounds=(_ANYTHING,))
        if event.comparator or not event.start:
            why = "is only a bound" if event.comparator else "has no valid date"
            bounds = _bounds(value, event.comparator) if isinstance(value, float) else _ANYTHING
            return Reading(note=f"The latest value {why}.", bounds=(bounds,))
        note = None
        if self.is_integer and isinstance(value, float):
            # So that an MMSE of 23.6 stays under its cut-off, and an AD8 of 1.5 over its own.
            if value % 1:
                note = f"A fraction was rounded {'up' if self.higher_is_worse else 'down'}."
            value = math.ceil(value) if self.higher_is_worse else math.floor(value)
        if self.chart.not_inpatient and event.encounter and event.inpatient is None:
            note = "Its encounter is not in the chart, so it may come from an inpatient stay."
        return Reading(value, event.resource, event.start, note)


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
