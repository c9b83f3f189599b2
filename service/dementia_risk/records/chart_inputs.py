"""Turns a timeline into a model's inputs, with what the chart alone decides: death, and what it may hide."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, NotRequired, TypedDict

import msgspec

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.clinical.derivation import Latest
from dementia_risk.clinical.inputs import Input, Value
from dementia_risk.model.result import InputError, RefusalStatus, Result
from dementia_risk.model.scoring import Model
from dementia_risk.model.sequence.scoring import AS_OF, EVENTS, SequenceModel
from dementia_risk.records.coded_events import EventReader
from dementia_risk.records.dates import last_day
from dementia_risk.records.readings import ABSENT, NOT_RECORDED, Reading, reader_of
from dementia_risk.records.terminology.code_sets import CodeSets, code_sets
from dementia_risk.records.timeline import Timeline

# The earlier of the chart's status and the model's stands.
PRECEDENCE = ("invalid", "ineligible", "insufficient_data", "scored")


class Source(TypedDict):
    """The record behind an input."""

    input: str
    value: Value
    resource: str | None
    date: str | None


class ChartResult(Result):
    as_of: NotRequired[str]
    sources: NotRequired[list[Source]]
    assumed_absent: NotRequired[list[str]]


class Derived(msgspec.Struct, gc=False):
    """One patient's inputs for one model."""

    day: str
    values: dict[str, Any] = {}
    readings: dict[str, Reading] = {}
    status: RefusalStatus | None = None
    errors: list[InputError] = []
    advice: list[str] = []
    chart_warnings: list[str] = []
    deceased: bool = False

    @property
    def warnings(self) -> list[str]:
        return self.chart_warnings + [
            f"{name}{' is unknown.' if reading.value is None else ':'} {reading.note}"
            for name, reading in self.readings.items()
            if reading.note
        ]

    @property
    def assumed_absent(self) -> list[str]:
        return [name for name, reading in self.readings.items() if reading is ABSENT]


def assessment_day(timeline: Timeline, as_of: AsOf) -> str:
    if isinstance(as_of, date):
        return as_of.isoformat()
    last = max(timeline.last or "", timeline.death or "")
    return last_day(last) if last else date.today().isoformat()


def has_died(timeline: Timeline, day: str) -> bool:
    return timeline.death is not None and timeline.death <= day


class Deriver:
    def __init__(self, model: Model, sets: CodeSets) -> None:
        self._model = model
        self._rules = [(rule, rule.chart and reader_of(rule, sets)) for rule in model.manifest.inputs]
        self._events = EventReader(model, sets) if isinstance(model, SequenceModel) else None

    def derive(self, timeline: Timeline, day: str, given: Mapping[str, Any]) -> Derived:
        """What the caller gives wins over the chart."""
        derived = Derived(day, dict(given), chart_warnings=timeline.warnings)
        if timeline.error:
            derived.status, derived.errors = "invalid", [{"input": "chart", "message": timeline.error}]
            return derived
        if has_died(timeline, day):
            derived.status, derived.deceased = "ineligible", True
            derived.errors = [{"input": "deceased", "message": "The patient has died."}]
            return derived
        values, readings, lacking = derived.values, derived.readings, derived.errors
        signs: list[InputError] = []
        for rule, read in self._rules:
            name = rule.name
            if given and given.get(name) is not None:
                continue
            readings[name] = reading = read(timeline, day) if read else NOT_RECORDED
            values[name] = reading.value
            if reading.blocked:
                lacking.append({"input": name, "message": f"{name} is unknown. {reading.note}"})
            elif reading.value is None and not rule.optional:
                why = reading.note or _why_unrecorded(rule)
                lacking.append({"input": name, "message": f"{rule.missing_message}{why and ' '}{why}"})
            if reading.ceiling is not None:
                signs += self._judge_bound(name, reading.ceiling, derived)
        if self._events:
            values[AS_OF] = day
            if values.get(EVENTS) is None and timeline.coded is not None:
                values[EVENTS] = self._events.records(timeline.coded)
                lacking += [{"input": EVENTS, "message": gap} for gap in self._events.gaps(timeline)]
        if signs:
            derived.status, derived.errors = "ineligible", signs
        elif lacking:
            derived.status = "insufficient_data"
        return derived

    def _judge_bound(self, name: str, ceiling: float, derived: Derived) -> list[InputError]:
        """An MMSE of "<20" cannot be scored, but it is a sign of impairment all the same."""
        model = self._model
        derived.advice += [sign.message for sign in model.advice if sign.input == name and ceiling < sign.low]
        return [
            {"input": name, "message": finding.message}
            for finding in model.ineligibility
            if finding.input == name and ceiling < finding.low
        ]

    def finish(self, result: Result, derived: Derived) -> ChartResult:
        """Join the model's answer for the derived values with what the chart decided, and cite the chart."""
        advice = [] if derived.deceased else result["advice"] + derived.advice
        status = derived.status
        if status and PRECEDENCE.index(status) <= PRECEDENCE.index(result["status"]):
            # On a tie the chart's errors stand: they say why the chart could not answer.
            result = self._model.refuse(status, derived.errors, advice)
        readings = derived.readings.items()
        answer: ChartResult = {**result, "advice": advice, "as_of": derived.day}
        answer["sources"] = [
            {"input": name, "value": reading.value, "resource": reading.resource, "date": reading.date}
            for name, reading in readings
            if reading.value is not None and reading is not ABSENT
        ]
        answer["assumed_absent"] = derived.assumed_absent
        if "warnings" in answer:
            answer["warnings"] += derived.warnings
        return answer


def _why_unrecorded(rule: Input) -> str:
    chart = rule.chart
    if not isinstance(chart, Latest) or chart.within_years is None:
        return ""
    setting = ", other than from an inpatient stay" if chart.not_inpatient else ""
    return f"The chart has none from the last {chart.within_years} years{setting}."


def needs_codes(models: Iterable[Model]) -> bool:
    """Whether a reader must keep every record's codes for these models."""
    return any(model.manifest.sequence for model in models)


def deriver_of(model: Model) -> Deriver:
    return _deriver(model, code_sets())


_deriver = lru_cache(maxsize=64)(Deriver)
