"""A chart's coded records as a sequence model takes them. FHIR codes pass through the model's code map."""

from datetime import date
from typing import Any

import numpy as np

from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.model.sequence.checks import SequenceChecks
from dementia_risk.model.sequence.events import AS_OF, EVENTS, day_number
from dementia_risk.model.sequence.visits import DOMAINS, UNDATED, Domain, Records
from dementia_risk.records.dates import first_day
from dementia_risk.records.terminology.code_sets import CodeSets
from dementia_risk.records.timeline import CodedFact, CodedRows, Timeline
from dementia_risk.records.timeline import Domain as ChartDomain

# OMOP's own mark for a code that maps to nothing.
_NO_CONCEPT = (0,)
_FHIR_LISTS: dict[Domain, ChartDomain] = {
    "condition": "condition",
    "measurement": "observation",
    "drug": "drug",
    "procedure": "service",
    "observation": "observation",
}


class EventReader:
    def __init__(self, checks: SequenceChecks, sets: CodeSets) -> None:
        codebook = checks.codebook
        self._needs = checks.visit_rules.domains
        self._sets = sets
        self._domains = {code.concept_id: code.domain for code in codebook.codes}
        self._concepts: dict[tuple[str, str], tuple[int, tuple[int, ...]]] = {}
        for rank, (system, codes) in enumerate(codebook.code_map.items()):
            for code, concepts in codes.items():
                self._concepts.setdefault(sets.key(system, code), (rank, concepts))

    def add_events(self, inputs: dict[str, Any], timeline: Timeline, as_of: str | None) -> list[Finding]:
        """Puts the chart's events among the inputs, unless the caller gave some, and reports any gap."""
        inputs[AS_OF] = as_of
        if inputs.get(EVENTS) is not None or timeline.coded is None:
            return []
        inputs[EVENTS] = self._records(timeline.coded)
        return [finding("missing_events", EVENTS, why=gap) for gap in self._gaps(timeline)]

    def _gaps(self, timeline: Timeline) -> list[str]:
        """Why the chart cannot stand for the record that the model learned from."""
        if isinstance(coded := timeline.coded, CodedRows):
            return [f"The data has no table of {need}s." for need in self._needs if need not in coded.domains]
        if not self._concepts:
            return ["The model was trained without vocabulary tables, so it cannot read FHIR codes."]
        lists = dict.fromkeys(_FHIR_LISTS[need] for need in self._needs)
        return [timeline.gaps[each] for each in lists if each in timeline.gaps]

    def _records(self, coded: CodedRows | list[CodedFact]) -> Records:
        if isinstance(coded, CodedRows):
            return coded.records
        rows = [
            (
                0,
                DOMAINS.index(self._domain(concept, fact)),
                concept,
                _day(fact.day),
                _day(fact.visit_start or fact.day),
            )
            for fact in coded
            for concept in self._mapped(fact)
        ]
        return Records(*np.array(rows, np.int64).reshape(-1, len(Records._fields)).T)

    def _mapped(self, fact: CodedFact) -> tuple[int, ...]:
        found = (self._concepts.get(self._sets.key(*code)) for code in fact.codes)
        return min(filter(None, found), default=(0, _NO_CONCEPT))[1]

    def _domain(self, concept: int, fact: CodedFact) -> Domain:
        """OMOP files a record by its concept: some diagnosis codes are procedures there."""
        return self._domains.get(concept, fact.domain)


def _day(text: str | None) -> int:
    return day_number(date.fromisoformat(first_day(text))) if text else UNDATED
