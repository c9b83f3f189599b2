"""Says what an OMOP row means: by its concept ids, by the site's vocabulary, or else by its source value."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from dementia_risk.records.omop.tables import OmopSource, read
from dementia_risk.records.terminology.code_sets import Code, Label, code_sets, is_name
from dementia_risk.records.terminology.observations import UNCLEAR, ObservationRule
from dementia_risk.records.timeline import Domain


class Concept(NamedTuple):
    """A row of the concept table."""

    system: str
    code: str
    name: str


Concepts = Mapping[int, Concept]

# So that the common units need no vocabulary.
_UNITS = {
    9531: "kg/m2",
    8876: "mm[Hg]",
    44777602: "kPa",
    8840: "mg/dL",
    8753: "mmol/L",
    8636: "g/L",
    44777566: "[score]",
    8582: "cm",
    9546: "m",
    9330: "[in_us]",
    9529: "kg",
    8504: "g",
    8739: "[lb_us]",
}

# A source value does not say its system. These shapes guess it, where nothing else is known of the row.
# E004100 is a Read code for dementia.
_ICD10 = ("icd10", re.compile(r"(?!E00\w{4})[A-Z]\d[\dA-Z](\.?[\dA-Z]{1,4})?"))
_ICD9_HISTORY = ("icd9", re.compile(r"V\d\d(\.?\d\d?)?"))
_SNOMED = ("snomed", re.compile(r"\d{3,15}[01]0\d"))
_LOINC = ("loinc", re.compile(r"\d{3,6}-\d"))
_SHAPES = {
    "condition": (_ICD10, _ICD9_HISTORY, _SNOMED, ("icd9", re.compile(r"\d{3}(\.?\d\d?)?|E\d{3}(\.?\d)?"))),
    "observation": (_ICD10, _ICD9_HISTORY, _SNOMED, _LOINC),
    "measurement": (_LOINC,),
}
_CHART_DOMAINS: dict[str, Domain] = {
    "condition": "condition",
    "drug": "drug",
    "procedure": "service",
    "visit": "service",
}
_STRENGTH = re.compile(r"\d ?(mg|mcg|ml)\b", re.IGNORECASE)
# Concepts from here up are a site's own.
_FIRST_LOCAL_CONCEPT = 2_000_000_000
# "History of event" and "History of clinical finding in subject", whose value is the diagnosis.
HISTORY_OF = (1340204, 4214956)


class Meaning(NamedTuple):
    """The code sets that a row belongs to."""

    sets: list[str]
    # The code to count, if what the row means is not known for sure.
    unmapped: str | None


def read_concepts(source: OmopSource, used: Collection[int] | None = None) -> dict[int, Concept]:
    """The concepts in use (by default all, which can be millions). Empty if there is no concept table."""
    wanted = None if used is None else pl.Series(list(used), dtype=pl.Int64).implode()
    concepts: dict[int, Concept] = {}
    for batch in read(source, "concept") if source.has("concept") else ():
        concepts |= concepts_of(batch if wanted is None else batch.filter(pl.col("concept").is_in(wanted)))
    return concepts


def concepts_of(rows: pl.DataFrame) -> dict[int, Concept]:
    """The concepts in a typed concept table, by id. Concept 0 stands for no concept."""
    listed = rows.select("concept", *Concept._fields).iter_rows()
    return {concept: Concept(*fields) for concept, *fields in listed if concept}


def _is_icd(system: str, code: str, source_concept: int) -> bool:
    """Whether a guess is borne out: by ICD-10's own dot, or by a source concept of a public vocabulary."""
    is_public = 0 < source_concept < _FIRST_LOCAL_CONCEPT
    return (system == "icd10" and "." in code) or (system.startswith("icd") and is_public)


def _source_says_enough(
    domain: str, concept: int, source_concept: int, source: str, guesses: tuple[Code, ...]
) -> bool:
    """Whether a source value alone shows what a row is, where its concept cannot be looked up."""
    if domain not in ("condition", "drug"):
        return bool(guesses)
    if guesses:
        return any(_is_icd(system, code, source_concept) for system, code in guesses)
    # Any word may be a site's own id, so a name must stand alone or be plainly a medicine's.
    return is_name(source) and (not concept or (domain == "drug" and bool(_STRENGTH.search(source))))


class Vocabulary:
    """Looks up each distinct coding once, in the code sets and in a site's concept table."""

    def __init__(self, concepts: Concepts) -> None:
        self._concepts = concepts
        self._sets = code_sets()
        self._rule = ObservationRule(self._sets)
        self.meaning = lru_cache(maxsize=200_000)(self._meaning)

    def _meaning(
        self,
        domain: str,
        concept: int,
        source_concept: int,
        source: str,
        has_value: bool,
        answer_concept: int = 0,
        answer_text: str = "",
    ) -> Meaning:
        """The meaning of a row. `domain` is one of EVENT_TABLES' domains, or `visit`."""
        if concept in HISTORY_OF and answer_concept:
            return self._meaning("condition", answer_concept, source_concept, source, False)
        answer = self._answer_label(answer_concept, answer_text) if has_value else None
        codes, names = self._label(concept, source_concept)
        codes += (("source", source),)
        is_known = concept in self._concepts or source_concept in self._concepts
        guesses: tuple[Code, ...] = ()
        if not is_known:
            shapes = _SHAPES.get(domain, ())
            guesses = tuple((system, source) for system, shape in shapes if shape.fullmatch(source))
            is_known = _source_says_enough(domain, concept, source_concept, source, guesses)
        elif domain in ("condition", "observation") and source_concept not in self._concepts:
            # One code may map to several concepts, of which the data kept one: F03.92 as "Delusions".
            shapes = _SHAPES[domain]
            codes += tuple(
                (name, source) for name, shape in shapes if "." in source and shape.fullmatch(source)
            )
        # The source value is a name, as a FHIR concept's text is. But beside a known concept "CVA7" is an id.
        if not names or is_name(source) or " " in source:
            names += (source,)
        sets = self._sets_of(domain, Label(codes + guesses, names), answer)
        # A guess may add a set, but cannot say what a concept that we lack stands for.
        sure = self._sets_of(domain, Label(codes, names), answer) if concept and guesses else sets
        if sure or is_known or domain in ("procedure", "visit"):
            return Meaning(list(sets), None)
        return Meaning(list(sets), f"omop|{concept}" if concept else f"source|{source[:200]}")

    def _sets_of(self, domain: str, label: Label, answer: Label | None) -> tuple[str, ...]:
        if domain in _CHART_DOMAINS:
            return self._sets.match(_CHART_DOMAINS[domain], *label).sets
        question = self._rule.question(label)
        if question.has_findings:
            return self._rule.findings(question, answer)
        return question.measured

    def answer(self, concept: int, text: str) -> str:
        """The code set of a coded or written answer, or "" if it has no one set."""
        return self._rule.answer(self._answer_label(concept, text))

    def _answer_label(self, concept: int, text: str) -> Label:
        if not concept and not text:
            return UNCLEAR
        codes, names = self._label(concept)
        return Label((*codes, ("snomed", text), ("source", text)), (*names, text))

    def with_status(self, sets: list[str], concept: int, source: str) -> list[str]:
        """What a diagnosis counts as, given its status, such as "Preliminary diagnosis"."""
        words = {name.lower().removesuffix(" diagnosis") for name in (*self._label(concept).names, source)}
        return list(self._sets.with_status(tuple(sets), words))

    def unit(self, concept: int, source: str) -> str:
        """A unit as UCUM writes it, if its concept is known, or else as the source does."""
        if concept in self._concepts:
            return self._concepts[concept].code
        return _UNITS.get(concept) or source or (f"concept {concept}" if concept else "")

    def _label(self, *ids: int) -> Label:
        known = [self._concepts[concept] for concept in ids if concept in self._concepts]
        codes = [("omop", str(concept)) for concept in ids] + [(each.system, each.code) for each in known]
        return Label(tuple(codes), tuple(each.name for each in known))

    def is_measured(self, code_set: str) -> bool:
        """Whether a row of the set says nothing without a value."""
        return self._sets.sets[code_set].domain == "observation"
