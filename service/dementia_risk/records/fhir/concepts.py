"""Finds the code sets of FHIR's CodeableConcepts, and counts those that nothing recognises."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from dementia_risk.records.fhir.resources import Concept
from dementia_risk.records.terminology.code_sets import Code, Label, code_sets, count_unmapped, is_name
from dementia_risk.records.terminology.observations import ObservationRule, Question
from dementia_risk.records.timeline import RESOLVED, Domain

# The code sets of a coded thing; None where it has neither a name nor a code that says what it is.
Sets = tuple[str, ...] | None

_MOST_REMEMBERED = 50_000


def codes_of(concept: Concept | None) -> list[Code]:
    """The system and code of each of a concept's codings."""
    codings = (concept.coding if concept else None) or ()
    return [(coding.system or "", str(coding.code)) for coding in codings if coding.code is not None]


def label_of(concept: Concept) -> Label:
    """A concept's codes, with its text and the display of each coding as its names."""
    names = [concept.text, *(coding.display for coding in concept.coding or ())]
    return Label(tuple(codes_of(concept)), tuple(dict.fromkeys(name for name in names if name)))


class ConceptMatcher:
    """Looks each distinct concept up once."""

    def __init__(self) -> None:
        self.sets = code_sets()
        self.rule = ObservationRule(self.sets)
        self.unmapped: Counter[str] = Counter()
        self.question = lru_cache(_MOST_REMEMBERED)(self._question)
        self._sift = lru_cache(_MOST_REMEMBERED)(self._is_routine_and_unmapped_code)
        self._look_up = lru_cache(_MOST_REMEMBERED)(self._sets_and_unmapped_code)

    def match(self, domain: Domain, concept: Concept | None, *, is_counted: bool = True) -> Sets:
        """The concept's sets. `is_counted` says whether it joins `unmapped` if nothing recognises it."""
        if concept is None:
            return None
        sets, unmapped = self._look_up(domain, concept)
        if unmapped and is_counted:
            count_unmapped(self.unmapped, unmapped)
        return sets

    def pass_over(self, code: Concept) -> bool:
        """Whether an Observation's code neither measures nor asks anything of ours. If so, it is counted."""
        is_routine, unmapped = self._sift(code)
        if is_routine and unmapped:
            count_unmapped(self.unmapped, unmapped)
        return is_routine

    def _is_routine_and_unmapped_code(self, code: Concept) -> tuple[bool, str | None]:
        measured, unmapped = self._look_up("observation", code)
        return not (measured or self.question(code).has_findings), unmapped

    def when_doubtful(self, sets: Iterable[str]) -> tuple[str, ...]:
        """A doubtful diagnosis counts as a provisional one, and a doubtful "resolved" as nothing."""
        return self.sets.when_provisional(name for name in sets if not name.endswith(RESOLVED))

    def _question(self, concept: Concept) -> Question:
        return self.rule.question(label_of(concept))

    def _sets_and_unmapped_code(self, domain: Domain, concept: Concept) -> tuple[Sets, str | None]:
        codes, names = label_of(concept)
        if domain == "drug":
            # Some systems write a medicine's name as its code.
            names += tuple(code for _, code in codes if is_name(code))
        sets, is_mapped = self.sets.match(domain, codes, names)
        if domain == "drug":
            # No list holds every product code, so only a name can show that a medicine is none of ours.
            is_mapped = bool(sets or names)
        if is_mapped:
            return sets, None
        unmapped = "|".join(codes[0])[:200] if codes and domain != "service" else None
        return (sets if names else None), unmapped
