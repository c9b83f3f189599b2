"""Finds what free text, such as a note or a letter, says of dementia. FHIR and OMOP share this one rule.

Prose never gives a diagnosis or a model's input, and never reassures. It can only raise a doubt, quote a
score that is a sign, or show a circumstance in which general figures mislead. A language model chose the
words.
"""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.records.terminology.code_sets import CodeSets, Label, when_stated_in_passing
from dementia_risk.records.terminology.phrases import FAMILY_HISTORY
from dementia_risk.records.timeline import MENTIONED, QUOTED_SCORE, Event

# The full rules take about a second a megabyte, so they read only the sentences that hold one of these.
_STEMS = """
    demen démen demên alzheim lewy frontotemp otępi otepi muisti korsak huntington sundown wander
    memo mémo memó mnési mnesi amnes cogni kogni forg verges vergeet dächtnis daechtnis geheugen minne hukomm
    glömsk glemsom pamię pamie poznawcz olvid esquec oubli remember recall repeat repetit lost muddl
    mci stml word-find confus verwirr verward delir disorient desorient désorient capacity
    mmse mmst moca mini-m minim folstein mini-cog minicog ad8 ad-8 slums ace- addenbrooke 6cit 6-cit rudas
    gpcog gp-cog iqcode donepez galantam rivastig
    parkinson hospice palliat terminal end-of-life comfort home facility snf ltc disabilit trisom syndrom
    racf rehab residen heim pflegeeinr verpleeg verzorg woonzorg ehpad chsld retraite hjem boende
    hoivako riposo hospiz paliat sapv framework encephalop forvirr konfus delier gedächtn
"""
_PHRASES = ("end of life", "mini m", "mini cog", "word find", "ace i")

_BLOCK_END = re.compile(r"</(p|div|li|tr|h\d)>|<br ?/?>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]{0,500}>", re.IGNORECASE)
# A heading governs the line below it.
_FAMILY_HEADING = re.compile(rf"\b({FAMILY_HISTORY}):? *\r?\n[\s*•-]{{0,10}}")
_SENTENCE_END = re.compile(r"(?<!\bv\.a)[.!]\s|[\r\n]")
# The rules for a name read no further than this, so a longer sentence is read in overlapping pieces.
_PIECE, _OVERLAP = 480, 120
# What leaflets tell every patient to watch for.
_WARNING_TO_ALL = re.compile(
    r"\b(call|return|seek|contact|come back)\b.{0,80}\bif\b|\b(may|can) cause\b|side.effects? (may )?include"
)
_SCORE_AFTER_NAME = re.compile(
    r".{0,40}?(?<![\d/.])(?P<part>\d{1,3}) ?(/|out of|von|sur) ?(?P<top>\d{1,3})(?![\d/]|\.\d)"
    r"|(\W|score[ds]?|total|today|was|is|of){1,8}(?P<bare>\d{1,3})(?![\d/-]|\.\d| ?(day|week|month|year))"
)


class Said(NamedTuple):
    """One thing that a text says. A quoted score has its test and its points."""

    code_set: str
    test: str | None = None
    points: float | None = None


class ProseRule:
    """Reads free text by some code sets, and remembers the sentences that it has met."""

    def __init__(self, sets: CodeSets) -> None:
        self._sets = sets
        own_words = [sets.sets[name].words for name in ("dementia", "memory_complaint", "dementia_drugs")]
        self.cues = [*" ".join([_STEMS, *own_words]).lower().split(), *_PHRASES]
        self._test_names = {
            name: re.compile(rf"(?<![a-z])({'|'.join(test.names)})(?![a-z])")
            for name, test in cognitive_tests().items()
        }
        self._in_sentence = lru_cache(maxsize=20_000)(self._read_sentence)
        self._in_short_text = lru_cache(maxsize=20_000)(self._read_text)
        self.in_label = lru_cache(maxsize=20_000)(self._read_label)

    def in_text(self, text: str) -> frozenset[Said]:
        """What a text says, plain or in HTML."""
        # Short texts, such as a clinic's name or a dosage, recur in most records.
        return self._in_short_text(text) if len(text) <= _PIECE else self._read_text(text)

    def _read_text(self, text: str) -> frozenset[Said]:
        lower = text.lower()
        cues = [cue for cue in self.cues if cue in lower]
        said: set[Said] = set()
        if cues:
            for sentence in _sentences(lower):
                if any(cue in sentence for cue in cues):
                    said |= self._in_sentence(sentence)
        return frozenset(said)

    def _read_label(self, label: Label) -> frozenset[Said]:
        """What a coded thing says, where it stands in a record that is no diagnosis, medicine or result."""
        services = self._sets.match("service", *label).sets
        return frozenset({*map(Said, services), *self._doubts_and_circumstances(label)})

    def _read_sentence(self, sentence: str) -> frozenset[Said]:
        if _WARNING_TO_ALL.search(sentence):
            return frozenset()
        return frozenset({*self._doubts_and_circumstances(Label(names=(sentence,))), *self._scores(sentence)})

    def _doubts_and_circumstances(self, label: Label) -> Iterator[Said]:
        diagnoses = self._sets.match("condition", *label).sets
        if self._sets.when_suspected(diagnoses) or "dementia_drugs" in self._sets.match("drug", *label).sets:
            yield Said(MENTIONED)
        yield from map(Said, when_stated_in_passing(diagnoses))

    def _scores(self, sentence: str) -> Iterator[Said]:
        for test, name in self._test_names.items():
            for named in name.finditer(sentence):
                score = _SCORE_AFTER_NAME.match(sentence, named.end())
                if score is None:
                    continue
                if score["top"] and float(score["top"]) != cognitive_tests()[test].scale[1]:
                    yield Said(MENTIONED)  # another version of the test, which has no cut-off here
                else:
                    yield Said(QUOTED_SCORE, test, float(score["part"] or score["bare"]))


def as_events(said: Iterable[Said]) -> list[Event]:
    """What a text says, as events that still lack their source and date."""
    in_order = sorted(said, key=str)
    return [Event(each.code_set, None, None, value=each.points, unit=each.test) for each in in_order]


def _sentences(text: str) -> Iterator[str]:
    plain = html.unescape(_TAG.sub(" ", _BLOCK_END.sub("\n", text)))
    for sentence in _SENTENCE_END.split(_FAMILY_HEADING.sub(r"\1: ", plain)):
        for start in range(0, max(len(sentence) - _OVERLAP, 1), _PIECE - _OVERLAP):
            yield sentence[start : start + _PIECE].strip(" .")
