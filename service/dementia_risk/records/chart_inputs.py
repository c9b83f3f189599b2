"""Turns a timeline into inputs, and reports what only a chart can show: death, and what it may hide."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from dementia_risk.clinical.as_of import AsOf, latest_date_on_earth
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.derivation import Latest
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.result import Citation, Source
from dementia_risk.model.sequence.checks import SequenceChecks
from dementia_risk.records.coded_events import EventReader
from dementia_risk.records.cognitive_history import History, Score
from dementia_risk.records.dates import ONGOING, last_day
from dementia_risk.records.indirect_readings import full_reader_of
from dementia_risk.records.readings import ABSENT, LatestReader, Measured, Reading, When
from dementia_risk.records.terminology.code_sets import CodeSets, code_sets
from dementia_risk.records.timeline import QUOTED_SCORE, Domain, Timeline

# By the part of a chart that failed, the input that could be hiding there.
_COULD_HIDE: dict[Domain, str] = {
    "patient": "deceased",
    "condition": "dementia",
    "drug": "dementia_medicine",
    "observation": "mmse",
}
# These are rare, so that their absence from a chart goes without saying.
_TAKEN_AS_ABSENT_SILENTLY = {*CIRCUMSTANCES, "dementia_medicine", "memory_referral"}
_OVERTAKEN = Reading(note="Its latest score has been overtaken by a clearly normal test of another kind.")


class ChartInputs(NamedTuple):
    """One patient's inputs for one model."""

    values: dict[str, Any]
    findings: list[Finding]
    citation: Citation


class ChartMemory:
    """What has been read of one chart, so that the next model need not read it again."""

    def __init__(self, timeline: Timeline, as_of: AsOf) -> None:
        self.when = when_assessed(timeline, as_of)
        # By `_way_of_reading`.
        self.readings: dict[str, Reading] = {}
        # A history with no scores in it is the same for every model.
        self.history_without_scores: History | None = None


class InputReader:
    """Reads from a timeline each input of one set of checks."""

    def __init__(self, checks: InputChecks, sets: CodeSets) -> None:
        self._checks = checks
        self._readers = [
            (rule, _way_of_reading(rule), full_reader_of(rule, sets)) for rule in checks.rules if rule.chart
        ]
        self._tests = [
            (rule, cognitive_tests()[read.chart.code_set], read)
            for rule, _, read in self._readers
            if isinstance(read, LatestReader) and read.chart.code_set in cognitive_tests()
        ]
        self._sets_of_scores = {QUOTED_SCORE, *(read.chart.code_set for _, _, read in self._tests)}
        # Whole populations lack the same inputs for the same few reasons.
        self._missing = lru_cache(maxsize=256)(self._word_missing)
        self._events = EventReader(checks, sets) if isinstance(checks, SequenceChecks) else None

    def read(
        self, timeline: Timeline, as_of: AsOf, given: Mapping[str, Any], memory: ChartMemory | None = None
    ) -> ChartInputs:
        """What the caller gives wins over the chart. A `memory` must be of this timeline and `as_of`."""
        memory = memory or ChartMemory(timeline, as_of)
        when = memory.when
        values: dict[str, Any] = dict(given)
        sources: list[Source] = []
        absent: list[str] = []
        citation = Citation(as_of=when.day, sources=sources, assumed_absent=absent)
        if timeline.error:
            return ChartInputs(values, [finding("invalid_record", "chart", why=timeline.error)], citation)
        # A date of death in years to come is a placeholder for the living.
        last_death = latest_date_on_earth().isoformat() if as_of is None else when.day
        if timeline.death is not None and timeline.death <= last_death:
            return ChartInputs(values, [finding("deceased", "deceased")], citation)

        history = self._history(timeline, given, memory)
        findings = history.findings + _about_the_whole_chart(timeline)
        unsaid_gaps = set(timeline.gaps.values()) - {timeline.gaps[domain] for domain in timeline.failed}
        for rule, way, read in self._readers:
            if given and given.get(rule.name) is not None:
                continue
            reading = memory.readings.get(way)
            if reading is None:
                reading = memory.readings[way] = read(timeline, when)
            if rule.name in history.overtaken:
                reading = ABSENT if rule.type == "boolean" else _OVERTAKEN
            values[rule.name] = reading.value
            if reading is ABSENT:
                if rule.name not in _TAKEN_AS_ABSENT_SILENTLY:
                    absent.append(rule.name)
            elif reading.value is not None:
                sources.append(
                    Source(input=rule.name, value=reading.value, resource=reading.resource, date=reading.date)
                )
            if reading.value is None and not rule.optional:
                findings.append(self._missing(rule.name, reading.note))
            elif reading.note:
                findings += _note_on(rule, reading, timeline, unsaid_gaps)
        if self._events:
            findings += self._events.add_events(values, timeline, None if as_of is None else when.day)
        return ChartInputs(values, findings, citation)

    def _word_missing(self, name: str, note: str | None) -> Finding:
        rule = self._checks.by_name[name]
        return finding("missing_input", rule, why=note or _why_unrecorded(rule))

    def _history(self, timeline: Timeline, given: Mapping[str, Any], memory: ChartMemory) -> History:
        scores = self._scores(timeline, memory.when, given)
        if scores or given:
            return History(self._checks, scores, timeline, memory.when, given)
        if memory.history_without_scores is None:
            memory.history_without_scores = History(self._checks, [], timeline, memory.when, {})
        return memory.history_without_scores

    def _scores(self, timeline: Timeline, when: When, given: Mapping[str, Any]) -> list[Score]:
        """Every result of every test. One that the caller gives is taken as today's."""
        scores: list[Score] = []
        if not given and self._sets_of_scores.isdisjoint(timeline.events):
            return scores
        for rule, test, reader in self._tests:
            measured = reader.every(timeline, when)
            measured += self._quoted_signs(rule.name, test.name, timeline, when)
            own = given.get(rule.name)
            low, high = test.scale
            if isinstance(own, int | float) and low <= own <= high:
                measured = [each for each in measured if (each.date or "") < when.day]
                measured.append(Measured(when.day, (own, own)))
            scores += [Score(rule.name, test, each) for each in measured]
        return scores

    def _quoted_signs(self, name: str, test: str, timeline: Timeline, when: When) -> list[Measured]:
        """The scores in notes that are signs. A normal one clears nothing, since it may be an old one."""
        quoted = [
            Measured(event.start, (float(event.value), float(event.value)))
            for event in when.recorded(timeline, QUOTED_SCORE)
            if event.unit == test and event.value is not None
        ]
        return [each for each in quoted if self._checks.signs_within(name, each.bounds)]


def when_assessed(timeline: Timeline, as_of: AsOf) -> When:
    """The day of a patient's assessment. With no `as_of`, it is today and every record counts."""
    if isinstance(as_of, date):
        return When(as_of.isoformat(), as_of.isoformat())
    last = max(timeline.last or "", timeline.death or "")
    if as_of == "last" and last:
        return When(last_day(last), last_day(last))
    return When(date.today().isoformat(), ONGOING)


def needs_codes(models: Iterable[Model]) -> bool:
    """Whether a reader must keep every record's codes for these models."""
    return any(model.checks.coded_domains for model in models)


def input_reader(checks: InputChecks) -> InputReader:
    """The reader for these checks under the site's present code sets."""
    return _input_reader(checks, code_sets())


_input_reader = lru_cache(maxsize=128)(InputReader)


def _way_of_reading(rule: Input) -> str:
    """All that a reader knows of its input. Inputs that agree in it have the same reading."""
    return f"{rule.chart!r} as {rule.type}"


def _about_the_whole_chart(timeline: Timeline) -> list[Finding]:
    findings = [finding("chart_note", note=note) for note in timeline.warnings]
    for domain, hidden in _COULD_HIDE.items():
        if domain in timeline.failed:
            findings.append(finding("search_incomplete", hidden, why=timeline.gaps[domain]))
    return findings


def _note_on(rule: Input, reading: Reading, timeline: Timeline, unsaid_gaps: set[str]) -> list[Finding]:
    """A gap in the chart leaves many inputs unknown. It is told once, for the first of them."""
    if reading.value is not None:
        return [finding("input_note", rule, note=reading.note)]
    gaps = {gap for gap in timeline.gaps.values() if gap in str(reading.note)}
    if gaps and not gaps & unsaid_gaps:
        return []
    unsaid_gaps -= gaps
    return [finding("input_unknown", rule, note=reading.note)]


def _why_unrecorded(rule: Input) -> str:
    chart = rule.chart
    if not isinstance(chart, Latest) or chart.within_years is None:
        return ""
    setting = ", other than from an inpatient stay" if chart.not_inpatient else ""
    return f"The chart has none from the last {chart.within_years} years{setting}."
