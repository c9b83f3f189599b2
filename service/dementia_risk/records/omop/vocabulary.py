"""Says what an OMOP row means: by its concept ids, by the site's vocabulary, or else by its source value."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from dementia_risk.records.omop.tables import OmopSource, read
from dementia_risk.records.terminology.code_sets import Code, code_sets, is_name


class Concept(NamedTuple):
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
_STRENGTH = re.compile(r"\d ?(mg|mcg|ml)\b", re.IGNORECASE)
# Concepts from here up are a site's own.
_FIRST_LOCAL_CONCEPT = 2_000_000_000
# "History of event" and "History of clinical finding in subject", whose value is the diagnosis.
HISTORY_OF = (1340204, 4214956)


class Meaning(NamedTuple):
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
    """From a concept table as `omop_tables.typed` gives it. Concept 0 stands for no concept."""
    listed = rows.select("concept", *Concept._fields).iter_rows()
    return {concept: Concept(*fields) for concept, *fields in listed if concept}


def _is_icd(system: str, code: str, source_concept: int) -> bool:
    """Whether a guess is borne out: by ICD-10's own dot, or by a source concept of a public vocabulary."""
    is_public = 0 < source_concept < _FIRST_LOCAL_CONCEPT
    return (system == "icd10" and "." in code) or (system.startswith("icd") and is_public)


class Vocabulary:
    def __init__(self, concepts: Concepts) -> None:
        self._concepts = concepts
        self._sets = code_sets()
        self.meaning = lru_cache(maxsize=200_000)(self._meaning)
        self.answer = lru_cache(maxsize=10_000)(self._answer)

    def _meaning(
        self, domain: str, concept: int, source_concept: int, source: str, has_value: bool, answer: int = 0
    ) -> Meaning:
        if concept in HISTORY_OF and answer:
            return self._meaning("condition", answer, source_concept, source, False)
        is_finding = not has_value or self.answer(answer, "") == "affirmed"
        codes, names = self._describe(concept, source_concept)
        codes.append(("source", source))
        is_known = concept in self._concepts or source_concept in self._concepts
        guesses = []
        if not is_known:
            guesses = [
                (system, source) for system, shape in _SHAPES.get(domain, ()) if shape.fullmatch(source)
            ]
            names += [source] * (not guesses and is_name(source))
            if domain not in ("condition", "drug"):
                is_known = bool(guesses)
            else:
                # Any word may be a site's own id, so a name must stand alone or be plainly a medicine's.
                is_named = bool(names and (not concept or (domain == "drug" and _STRENGTH.search(source))))
                is_known = is_named or any(_is_icd(*each, source_concept) for each in guesses)
        sets = self._sets_of(domain, codes + guesses, names, is_finding)
        # A guess may add a set, but cannot say what a concept that we lack stands for.
        sure = self._sets_of(domain, codes, names, is_finding) if concept and guesses else sets
        is_counted = not (sure or is_known or domain == "procedure")
        return Meaning(
            list(sets), (f"omop|{concept}" if concept else f"source|{source[:200]}") if is_counted else None
        )

    def _sets_of(self, domain: str, codes: list[Code], names: list[str], is_finding: bool) -> tuple[str, ...]:
        match = self._sets.match
        if domain in ("condition", "drug"):
            return match("condition" if domain == "condition" else "drug", codes, names).sets
        sets = match("service", codes, names).sets
        if domain != "procedure":
            sets += match("observation", codes, names).sets
        if domain == "observation":
            # "History of stroke" is filed here. So is "Diabetes? No", whose answer is not a diagnosis.
            claimed = [code for code in codes if is_finding or self._sets.system(code[0]).startswith("icd")]
            sets += match("condition", claimed).sets
        return sets

    def _answer(self, concept: int, text: str) -> str:
        """The code set of a coded answer, or "" if it has no one set."""
        codes, names = self._describe(concept)
        sets = self._sets.match("answer", [*codes, ("snomed", text), ("source", text)], [*names, text]).sets
        return sets[0] if len(sets) == 1 else ""

    def unit(self, concept: int, source: str) -> str:
        if concept in self._concepts:
            return self._concepts[concept].code
        return _UNITS.get(concept) or source or (f"concept {concept}" if concept else "")

    def _describe(self, *ids: int) -> tuple[list[Code], list[str]]:
        known = [self._concepts[concept] for concept in ids if concept in self._concepts]
        codes = [("omop", str(concept)) for concept in ids] + [(each.system, each.code) for each in known]
        return codes, [each.name for each in known]

    def is_measured(self, code_set: str) -> bool:
        """Whether a row of the set says nothing without a value."""
        return self._sets.sets[code_set].domain == "observation"
