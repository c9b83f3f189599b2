"""Says what an OMOP row means: by its concept ids, by the site's vocabulary, or else by its source value."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from dementia_risk.records.code_sets import Code, code_sets, is_name
from dementia_risk.records.omop_tables import OmopSource, read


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

# A source value does not say its system. These shapes do, where nothing else is known of the row.
_ICD10 = ("icd10", re.compile(r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{1,4})?"))
_ICD9_HISTORY = ("icd9", re.compile(r"V\d\d(\.?\d\d?)?"))
_SNOMED = ("snomed", re.compile(r"\d{3,15}[01]0\d"))
_LOINC = ("loinc", re.compile(r"\d{3,6}-\d"))
_SHAPES = {
    "condition": (_ICD10, _ICD9_HISTORY, _SNOMED, ("icd9", re.compile(r"E?\d{3}(\.?\d\d?)?"))),
    "observation": (_ICD10, _ICD9_HISTORY, _SNOMED, _LOINC),
    "measurement": (_LOINC,),
}


class Meaning(NamedTuple):
    sets: list[str]
    # The code to count, if nothing is known of the row.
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


class Vocabulary:
    def __init__(self, concepts: Concepts) -> None:
        self._concepts = concepts
        self._sets = code_sets()
        self.meaning = lru_cache(maxsize=200_000)(self._meaning)
        self.answer = lru_cache(maxsize=10_000)(self._answer)

    def _meaning(
        self, domain: str, concept: int, source_concept: int, source: str, has_value: bool
    ) -> Meaning:
        codes, names = self._describe(concept, source_concept)
        is_known = concept in self._concepts
        if not is_known:
            shaped = [
                (system, source) for system, shape in _SHAPES.get(domain, ()) if shape.fullmatch(source)
            ]
            if source_concept in self._concepts:
                is_known = True
            elif shaped:
                codes += shaped
                is_known = True
            elif is_name(source):
                names.append(source)
                is_known = domain in ("condition", "drug")
        codes.append(("source", source))
        match = self._sets.match
        if domain in ("condition", "drug"):
            sets = match("condition" if domain == "condition" else "drug", codes, names).sets
        else:
            sets = match("service", codes, names).sets
            if domain != "procedure":
                sets += match("observation", codes, names).sets
            if domain == "observation":
                # "History of stroke" is filed here. So is "Diabetes? No", whose answer is not a diagnosis.
                claimed = [
                    code for code in codes if not has_value or self._sets.system(code[0]).startswith("icd")
                ]
                sets += match("condition", claimed).sets
        is_counted = not (sets or is_known or domain == "procedure")
        return Meaning(
            list(sets), (f"omop|{concept}" if concept else f"source|{source[:200]}") if is_counted else None
        )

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
