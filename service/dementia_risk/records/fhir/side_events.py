"""Finds the signs that a FHIR chart holds outside its diagnoses, medicines and Observations."""

from collections.abc import Iterable
from typing import Any

from dementia_risk.clinical.cognitive_tests import OTHER_TESTS, cognitive_tests
from dementia_risk.clinical.screens import SCREENS
from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import ConceptMatcher
from dementia_risk.records.fhir.forms import as_result, observations_in_form
from dementia_risk.records.fhir.observation_events import ObservationReader
from dementia_risk.records.fhir.resources import Concept
from dementia_risk.records.fhir.side_fields import reasons_of
from dementia_risk.records.fhir.side_texts import words_beside
from dementia_risk.records.terminology.code_sets import when_stated_in_passing
from dementia_risk.records.terminology.prose import ProseRule, Said, as_events
from dementia_risk.records.timeline import Event

_WITH_REASONS = (fhir.Encounter, fhir.Service, fhir.MedicationUse)


class SideReader:
    """Reads reasons, flags, notes, forms and reports by the code sets of a matcher."""

    def __init__(self, concepts: ConceptMatcher) -> None:
        self._concepts = concepts
        self._observations = ObservationReader(concepts)
        self._prose = ProseRule(concepts.sets)

    def events(
        self, resource: fhir.Resource, url: str | None, day: str | None, end: str | None = None
    ) -> list[Event]:
        """What a resource says apart from its own code and value, dated from `day` to `end`."""
        said = self._said(resource)
        events = as_events(said) if said else []
        if isinstance(resource, _WITH_REASONS):
            if reasons := reasons_of(resource):
                events += self._as_reasons(reasons)
        elif isinstance(resource, fhir.Flag):
            events += self._as_reasons([resource.code])
        if isinstance(resource, other.QuestionnaireResponse):
            for answer in observations_in_form(resource, self._is_about_others):
                events += self._observations.events(answer) + as_events(self._said(answer))
        elif isinstance(resource, other.DiagnosticReport):
            has_parts = bool(resource.result or resource.presented_form or resource.conclusion_code)
            events += self._test_result(fhir.salvage(resource.code, Concept), resource.conclusion, has_parts)
        elif isinstance(resource, fhir.Procedure) and resource.outcome:
            events += self._test_result(resource.code, resource.outcome, has_parts=False)
        for event in events:
            visit = fhir.salvage(getattr(resource, "encounter", None), fhir.Reference)
            event.resource, event.encounter = fhir.citation(resource, url), fhir.target(visit, "Encounter")
            event.start, event.end, event.moment = day, end, day or ""
        return events

    def _said(self, resource: fhir.Resource) -> set[Said]:
        said: set[Said] = set()
        for words in words_beside(resource):
            said |= self._prose.in_text(words) if isinstance(words, str) else self._prose.in_label(words)
        if said and isinstance(resource, fhir.Observation) and self._is_about_others(resource.code):
            return set()
        return said

    def _as_reasons(self, concepts: Iterable[Concept | None]) -> list[Event]:
        """The reason for a record, or a flag, is no diagnosis of dementia, but counts as a suspected one."""
        found: set[str] = set()
        for concept in concepts:
            diagnoses = self._concepts.match("condition", concept, is_counted=False) or ()
            found.update(self._concepts.sets.when_suspected(diagnoses))
            found.update(when_stated_in_passing(diagnoses))
        return [Event(name, None, None) for name in sorted(found)]

    def _is_about_others(self, question: Concept | None) -> bool:
        return question is not None and self._concepts.question(question).disowns_answer

    def _test_result(self, code: Concept | None, conclusion: Any, has_parts: bool) -> list[Event]:
        """The result of a cognitive test that is filed as a report or a procedure."""
        measured = self._concepts.match("observation", code, is_counted=False) or ()
        if {*cognitive_tests(), *SCREENS, OTHER_TESTS}.isdisjoint(measured):
            return []
        return self._observations.events(as_result(code, conclusion, has_parts=has_parts))
