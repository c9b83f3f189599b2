"""Reads one input from a timeline, as its derivation says. Every chart, FHIR or OMOP, passes through here."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from dementia_risk.clinical.derivation import Age, Latest, Present, Sex
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.errors import ModelError
from dementia_risk.records.dates import completed_years, first_day, instant, last_day, years_before
from dementia_risk.records.terminology.code_sets import CodeSets
from dementia_risk.records.terminology.units import unit_factors, unit_key
from dementia_risk.records.timeline import Domain, Event, Stay, Timeline


class Reading(NamedTuple):
    value: Value | None = None
    resource: str | None = None
    date: str | None = None
    # Why there is no value, or what the reader should know of it.
    note: str | None = None
    # Records are known to be missing, so neither the value nor its absence can be trusted.
    blocked: bool = False
    # The most that a value which cannot be used may be, as in "MMSE < 20".
    ceiling: float | None = None


ABSENT = Reading(False)
NOT_RECORDED = Reading()

# Takes the day of assessment.
Reader = Callable[[Timeline, str], Reading]


def reader_of(rule: Input, sets: CodeSets) -> Reader:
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
        return partial(read_present, chart, sorted({sets.sets[name].domain for name in names}))
    code_set = sets.sets[chart.code_set]
    factors = unit_factors(code_set.units, chart.unit)
    if not factors and not code_set.answers:
        raise ModelError(f"{rule.name}: {chart.code_set} lacks its unit. List it in DEMENTIA_RISK_CODES.")
    return _LatestReader(
        chart, factors, code_set.answers, rule.type == "integer", rule.role == "eligibility"
    ).read


def _age(timeline: Timeline, day: str) -> Reading:
    birth = timeline.birth
    if not birth:
        return Reading(note="The chart has no valid birth date.")
    note = None if len(birth) == len(day) else "The birth date is partial, and was taken at its middle."
    return Reading(completed_years(birth, day), timeline.reference, birth, note)


def read_present(chart: Present, domains: list[Domain], timeline: Timeline, day: str) -> Reading:
    since = "" if chart.within_years is None else years_before(day, chart.within_years)
    found = None
    is_uncertain = False
    for name in chart.code_sets:
        for event in timeline.events.get(name, ()):
            start = event.start or ""
            if start > day:
                continue
            end = max(event.end or "", start)
            if not since or (end and first_day(end) >= since):
                if found is None or start > (found.start or ""):
                    found = event
            elif not end or last_day(end) >= since:
                is_uncertain = True
    if found:
        return Reading(True, found.resource, found.start)
    if timeline.gaps and (gaps := [timeline.gaps[domain] for domain in domains if domain in timeline.gaps]):
        return Reading(note=" ".join(dict.fromkeys(gaps)), blocked=not timeline.failed.isdisjoint(domains))
    if is_uncertain:
        return Reading(note="A record is not dated closely enough to tell whether it is recent.")
    return ABSENT


class _LatestReader(NamedTuple):
    chart: Latest
    factors: dict[str, float]
    answers: dict[str, str]
    is_integer: bool
    # Then a number that cannot be read may be the very one that rules the patient out.
    is_eligibility: bool

    def read(self, timeline: Timeline, day: str) -> Reading:
        events = timeline.events.get(self.chart.code_set, [])
        event = self._latest(events, timeline, day)
        reading = self._value_of(event) if event else NOT_RECORDED
        if event and reading.value is None and not self._is_number(event):
            # "Patient refused" does not undo the low score before it.
            earlier = self._latest(list(filter(self._is_number, events)), timeline, day)
            known = self._value_of(earlier) if earlier else NOT_RECORDED
            reading = reading._replace(ceiling=known.ceiling if known.value is None else float(known.value))
        if "observation" in timeline.failed:
            return reading._replace(note=timeline.gaps["observation"], blocked=True)
        return reading

    def _is_number(self, event: Event) -> bool:
        return isinstance(event.value, int | float) and unit_key(event.unit) in self.factors

    def _latest(self, events: list[Event], timeline: Timeline, day: str) -> Event | None:
        """An unusable reading is not passed over: the older one that it replaced may no longer be true."""
        chart = self.chart
        if not events:
            return None
        since = "" if chart.within_years is None else years_before(day, chart.within_years)
        events = [e for e in events if not e.start or (e.start <= day and first_day(e.start) >= since)]
        if chart.not_inpatient:
            events = _outside_stays(events, timeline.stays)
        if len(events) > 1:
            newest = max(event.start or "" for event in events)
            events = [event for event in events if (event.start or "") == newest]
        return max(events, key=self._order) if len(events) > 1 else next(iter(events), None)

    def _order(self, event: Event) -> tuple[float, bool, float, str]:
        """Of readings taken together the lowest counts, so that the order of a file never decides."""
        value = self._value_of(event).value
        number = value if isinstance(value, int | float) else 0
        return instant(event.moment), value is not None, -number, str(value)

    def _value_of(self, event: Event) -> Reading:
        value = event.value
        if isinstance(value, str) and value in self.answers:
            value = self.answers[value]
        elif value is None or isinstance(value, str) or not math.isfinite(value):
            return Reading(note="The latest record holds no number or answer that can be used.")
        elif factor := self.factors.get(unit_key(event.unit)):
            value /= factor
        else:
            return Reading(
                note="The latest value has a missing or unknown unit.", blocked=self.is_eligibility
            )
        if event.comparator or not event.start:
            ceiling = None
            if isinstance(value, float) and event.comparator in (None, "<", "<="):
                ceiling = math.nextafter(value, -math.inf) if event.comparator == "<" else value
            why = "is only a bound" if event.comparator else "has no valid date"
            return Reading(note=f"The latest value {why}.", ceiling=ceiling)
        note = None
        if self.is_integer and isinstance(value, float):
            # Down, so that 23.6 stays under a cut-off of 24.
            note = "A fraction was rounded down." if value % 1 else None
            value = math.floor(value)
        if self.chart.not_inpatient and event.encounter and event.inpatient is None:
            note = "Its encounter is not in the chart, so it may come from an inpatient stay."
        return Reading(value, event.resource, event.start, note)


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
