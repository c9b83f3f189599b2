"""Finds the measurements and findings in a FHIR Observation."""

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.screens import SCREENS
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import ConceptMatcher
from dementia_risk.records.fhir.side_fields import is_doubtful
from dementia_risk.records.fhir.values import (
    Valued,
    answer_of,
    has_result_elsewhere,
    number_of,
    reason_for_no_value,
    total_among,
    was_given_up,
)
from dementia_risk.records.terminology.observations import UNCLEAR
from dementia_risk.records.timeline import Event

_TESTS = frozenset({*cognitive_tests(), *SCREENS})
_RESULTED = frozenset({"final", "amended", "corrected", "preliminary"})


class ObservationReader:
    """Reads Observations by the code sets of a matcher."""

    def __init__(self, concepts: ConceptMatcher) -> None:
        self._concepts = concepts
        self._match = concepts.match

    def pass_over(self, observation: fhir.Observation) -> bool:
        """Whether it is a bare number that no rule reads, as most are. If so, its code is counted."""
        return (
            observation.value_quantity is not None
            and observation.code is not None
            and observation.status in _RESULTED
            and not (observation.value_codeable_concept or observation.value_string or observation.component)
            and not (observation.note or observation.comment or observation.text)
            and not observation.modifier_extension
            and self._concepts.pass_over(observation.code)
        )

    def events(self, observation: fhir.Observation) -> list[Event]:
        """What an Observation and its components show, as yet without a date or a source."""
        parts: list[Valued] = [observation, *(observation.component or ())]
        events: list[Event] = []
        if observation.status != "cancelled":
            events_of = self._doubtful_events_of if is_doubtful(observation) else self._events_of
            for part in parts:
                events += events_of(part)
        if observation.note or observation.data_absent_reason or observation.component:
            events += self._unfinished_tests(observation, parts, events)
        if observation.status != "cancelled" and not number_of(observation):
            events += self._tests_scored_elsewhere(observation, events)
        return events

    def _events_of(self, part: Valued) -> list[Event]:
        """The measurement or the findings in one part of an Observation, as yet undated."""
        if part.code is None:
            return []
        rule = self._concepts.rule
        if measured := self._match("observation", part.code):
            if number := number_of(part):
                return [Event(name, None, None, None, *number) for name in measured]
            answer = answer_of(part)
            if answer is None:
                return []
            self._match("answer", part.value_codeable_concept)  # counts it, if it is unmapped
            return [Event(name, None, None, value=rule.answer(answer)) for name in measured]
        question = self._concepts.question(part.code)
        if not (question.has_findings or part.value_codeable_concept or part.value_string):
            return []
        found = rule.findings(question, answer_of(part) or reason_for_no_value(part))
        return [Event(name, None, None) for name in found]

    def _doubtful_events_of(self, part: Valued) -> list[Event]:
        """The same as `_events_of`, where the value cannot be taken at its word."""
        if part.code is None:
            return []
        if measured := self._match("observation", part.code):
            return [Event(name, None, None, value="") for name in measured]
        question, rule = self._concepts.question(part.code), self._concepts.rule
        said = rule.findings(question, answer_of(part))
        found = {
            *rule.findings(question, UNCLEAR),
            *question.if_abnormal,
            *self._concepts.when_doubtful(said),
        }
        return [Event(name, None, None) for name in sorted(found)]

    def _unfinished_tests(
        self, observation: fhir.Observation, parts: list[Valued], found: list[Event]
    ) -> list[Event]:
        """An event with no usable value for each cognitive test that was tried but has no score."""
        names: set[str] = set()
        for part in parts:
            if part.data_absent_reason or observation.note:
                measured = self._match("observation", part.code, is_counted=False) or ()
                if (tests := _TESTS.intersection(measured)) and was_given_up(observation, part):
                    names |= tests
        if not names:
            return []
        return [Event(name, None, None, value="") for name in sorted(names - {e.code_set for e in found})]

    def _tests_scored_elsewhere(self, observation: fhir.Observation, found: list[Event]) -> list[Event]:
        """A cognitive test with no value of its own has a component's total, or else cannot be read."""
        measured = self._match("observation", observation.code, is_counted=False) or ()
        if not measured:
            return []
        tests = sorted((_TESTS.intersection(measured)) - {event.code_set for event in found})
        if not (tests and has_result_elsewhere(observation)):
            return []
        total = None if is_doubtful(observation) else total_among(observation.component or ())
        return [
            Event(name, None, None, None, *total) if total else Event(name, None, None, value="")
            for name in tests
        ]
