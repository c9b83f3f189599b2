"""Says what an OMOP row means: by its concept ids, by the site's vocabulary, or else by its source value."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from dementia_risk.records.omop.database import OmopDatabase
from dementia_risk.records.omop.tables import FIELDS, TEXTS, OmopSource, typed
from dementia_risk.records.terminology.code_sets import DESCENDANT_OF, Code, Label, code_sets, is_name
from dementia_risk.records.terminology.observations import UNCLEAR, ObservationRule
from dementia_risk.records.terminology.prose import ProseRule
from dementia_risk.records.timeline import Domain


class Concept(NamedTuple):
    """A row of the concept table."""

    system: str
    code: str
    name: str


class Descendant(NamedTuple):
    """A concept, with the code sets that list one of its ancestors."""

    system: str
    code: str
    name: str
    inherited: tuple[str, ...]


Concepts = Mapping[int, Concept | Descendant]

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

# A source value does not say its system. These shapes guess it.
# E004100 is a Read code for dementia.
_ICD10 = ("icd10", re.compile(r"(?!E00\w{4})[A-Z]\d[\dA-Z](\.?[\dA-Z]{1,4})?"))
_ICD9_HISTORY = ("icd9", re.compile(r"V\d\d(\.?\d\d?)?"))
_SNOMED = ("snomed", re.compile(r"\d{3,15}[01]0\d"))
_LOINC = ("loinc", re.compile(r"\d{3,6}-\d"))
# E0010 and F1100 could as well be ICD codes without their dots.
_READ = re.compile(r"(?![EF]\d{4}$)([A-Z]\w\w(\w\w|\w\.|\.\.)|\d(?=.{0,2}[A-Z])\w\w(\w\w|\w\.|\.\.))(\d\d)?")
_SHAPES = {
    "condition": (_ICD10, _ICD9_HISTORY, _SNOMED, ("icd9", re.compile(r"\d{3}(\.?\d\d?)?|E\d{3}(\.?\d)?"))),
    "observation": (_ICD10, _ICD9_HISTORY, _SNOMED, _LOINC),
    "measurement": (_LOINC,),
}
# Some sites write the system before the code, as in "ICD10CM:F03.90".
_SYSTEM_PREFIX = re.compile(r"^(icd|snomed)[\w-]* ?[:|] ?", re.IGNORECASE)
# Birth weight lies below body weight, so a measurement is never taken for its ancestor.
_INHERITING: tuple[Domain, ...] = ("condition", "drug")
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


def read_concepts(source: OmopSource, used: Collection[int]) -> Concepts:
    """The concepts in use and those that the code sets list, with what concept_ancestor says of them."""
    has_ancestors = source.has("concept_ancestor")
    codes = listed_codes("snomed", "rxnorm") if has_ancestors else []
    wanted: dict[str, list] = {"concept": list(used), "code": codes}
    concepts: dict[int, Concept] = {}
    for batch in _rows_with(source, "concept", wanted) if source.has("concept") else ():
        concepts |= concepts_of(batch)
    if not has_ancestors:
        return concepts
    is_used = pl.col("concept").is_in(pl.Series(list(used), dtype=pl.Int64).implode())
    batches = _rows_with(source, "concept_ancestor", {"ancestor_concept": listed_concepts(concepts)})
    return with_ancestors(concepts, pl.concat(batch.filter(is_used) for batch in batches))


def _rows_with(source: OmopSource, table: str, wanted: Mapping[str, list]) -> Iterator[pl.DataFrame]:
    """The typed rows in which any of these fields has one of its wanted values."""
    wanted = {field: values for field, values in wanted.items() if values}
    checked = [field for field in FIELDS[table] if field in wanted or field not in TEXTS]
    is_wanted = pl.any_horizontal(False, *(pl.col(field).is_in(values) for field, values in wanted.items()))
    if isinstance(source, OmopDatabase):
        batches = source.with_values(table, wanted)
    else:
        batches = source.batches(table, list(FIELDS[table].values()))
    for batch in batches:
        rows = typed(table, batch, checked).with_columns(is_wanted=is_wanted)
        yield typed(table, batch.filter(rows["is_wanted"]))


def concepts_of(rows: pl.DataFrame) -> dict[int, Concept]:
    """The concepts in a typed concept table, by id. Concept 0 stands for no concept."""
    listed = rows.select("concept", "system", "code", "name").iter_rows()
    return {concept: Concept(*fields) for concept, *fields in listed if concept}


def listed_codes(*systems: str) -> list[str]:
    """The codes of these systems that the sets of diagnoses and medicines list."""
    sets = code_sets()
    return [
        member.code
        for name, members in sets.members.items()
        for member in members
        if sets.sets[name].domain in _INHERITING and sets.system(member.system) in systems
    ]


def listed_concepts(concepts: Concepts) -> list[int]:
    """The ids of the concepts whose descendants count, since a set lists their id or their code."""
    codes = set(listed_codes("snomed", "rxnorm"))
    by_id = [int(code) for code in listed_codes("omop") if code.isdecimal()]
    return by_id + [concept for concept, row in concepts.items() if row.code in codes]


def with_ancestors(concepts: Concepts, pairs: pl.DataFrame) -> Concepts:
    """The concepts, each with the sets that it inherits by some typed rows of concept_ancestor."""
    ancestors: dict[int, list[int]] = defaultdict(list)
    listed = pairs.filter(pl.col("ancestor_concept").is_in(listed_concepts(concepts)), pl.col("concept") != 0)
    for concept, ancestor in listed.select("concept", "ancestor_concept").iter_rows():
        ancestors[concept].append(ancestor)
    found = dict(concepts)
    for concept, ids in ancestors.items():
        own, above = _label_of(concepts, concept), _label_of(concepts, *ids).codes
        sets = {name for domain in _INHERITING for name in code_sets().sets_of_descendant(domain, own, above)}
        if sets:
            row = concepts.get(concept, Concept("", "", ""))
            found[concept] = Descendant(row.system, row.code, row.name, tuple(sorted(sets)))
    return found


def _label_of(concepts: Concepts, *ids: int) -> Label:
    known = [concepts[concept] for concept in ids if concept in concepts]
    codes = [("omop", str(concept)) for concept in ids] + [(each.system, each.code) for each in known]
    codes += [
        (DESCENDANT_OF, name) for each in known if isinstance(each, Descendant) for name in each.inherited
    ]
    return Label(tuple(codes), tuple(each.name for each in known if each.name))


def _guessed_codes(domain: str, source: str) -> tuple[Code, ...]:
    """The source value as a code of each system whose shape it has."""
    code = _SYSTEM_PREFIX.sub("", source)
    # Many a short word has the shape of a Read code, so only a listed one is taken for one.
    is_read = domain in _SHAPES and _READ.fullmatch(code)
    if is_read and code_sets().match("condition", [("read", code)]).sets:
        return (("read", code),)
    return tuple((system, code) for system, shape in _SHAPES.get(domain, ()) if shape.fullmatch(code))


def _is_in_words(source: str) -> bool:
    return " " in source or is_name(source)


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
        self.has_concepts = bool(concepts)
        self._sets = code_sets()
        self._rule = ObservationRule(self._sets)
        self.prose = ProseRule(self._sets)
        self._known_meaning = lru_cache(maxsize=200_000)(self._meaning)
        self._listed_sources = {
            self._sets.key(member.system, member.code.removeprefix("-"))[1]
            for members in self._sets.members.values()
            for member in members
            if self._sets.system(member.system) == "source"
        }

    def meaning(self, domain: str, concept: int, source_concept: int, source: str, *answer: Any) -> Meaning:
        """The meaning of a row. `domain` is one of EVENT_TABLES' domains, or `visit`.

        `answer` is whether the row has a value, and optionally that value's concept and text.
        """
        # Many sites write each visit's own id as its source value, and all those can share one look-up.
        is_named = domain == "visit" and concept in self._concepts and self._concepts[concept].name
        if is_named and not _is_in_words(source) and source.strip() not in self._listed_sources:
            source = ""
        return self._known_meaning(domain, concept, source_concept, source, *answer)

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
        if concept in HISTORY_OF and answer_concept:
            return self._meaning("condition", answer_concept, source_concept, source, False)
        answer = self._answer_label(answer_concept, answer_text) if has_value else None
        codes, names = self._label(concept, source_concept)
        codes += (("source", source),)
        is_known = concept in self._concepts or source_concept in self._concepts
        guesses = _guessed_codes(domain, source)
        doubtful: list[Code] = []
        if source_concept in self._concepts and source_concept < _FIRST_LOCAL_CONCEPT:
            guesses = ()  # The source concept says what the source value is.
        elif is_known:
            # A mapping can lose the diagnosis: F03.92, dementia with psychosis, may be filed as "Delusions".
            # But "F03" with no dot could be a site's own id, and so can raise no more than a doubt.
            doubtful = [guess for guess in guesses if guess[0] == "icd10" and "." not in guess[1]]
            guesses = tuple((system, code) for system, code in guesses if "." in code or system == "snomed")
        else:
            is_known = _source_says_enough(domain, concept, source_concept, source, guesses)
        # The source value is a name, as a FHIR concept's text is. But beside a known concept "CVA7" is an id.
        if not names or _is_in_words(source):
            names += (source,)
        sets = self._sets_of(domain, Label(codes + guesses, names), answer)
        if domain == "condition" and doubtful:
            doubted = set(self._sets.match("condition", doubtful).sets).difference(sets)
            sets = tuple(sorted({*sets, *self._sets.when_suspected(doubted)}))
        # A guess may add a set, but cannot say what a concept that we lack stands for.
        sure = self._sets_of(domain, Label(codes, names), answer) if concept and guesses else sets
        if sure or is_known or domain in ("procedure", "visit"):
            return Meaning(list(sets), None)
        return Meaning(list(sets), f"omop|{concept}" if concept else f"source|{source[:200]}")

    def _sets_of(self, domain: str, label: Label, answer: Label | None) -> tuple[str, ...]:
        if domain in _CHART_DOMAINS:
            return self._sets.match(_CHART_DOMAINS[domain], *label).sets
        question = self._rule.question(label)
        return question.measured or self._rule.findings(question, answer)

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
        return _label_of(self._concepts, *ids)

    def is_measured(self, code_set: str) -> bool:
        """Whether a row of the set says nothing without a value."""
        return self._sets.sets[code_set].domain == "observation"
