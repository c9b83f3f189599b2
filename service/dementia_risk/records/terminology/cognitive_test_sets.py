"""Makes the code sets of cognitive tests: one for each test, one for each screen, and one for all others.

A name that mentions a test is its total if every other word is plainly harmless, and is ignored if it names
an item. Any other is a result to check. A language model chose the words.
"""

import re
from collections.abc import Iterable
from typing import Any

from dementia_risk.clinical.cognitive_tests import OTHER_TESTS, CognitiveTest, cognitive_tests
from dementia_risk.clinical.inputs import Range
from dementia_risk.clinical.screens import SCREENS, Screen

_POINTS = (
    "1",
    "score",
    "(score)",
    "[score]",
    "points",
    "point",
    "pts",
    "pt",
    "punkte",
    "punten",
    "poeng",
    "poäng",
)
_TOTALS = (
    "totale?|tot|scores?|sum|summary|overall|final|raw|calculated|calc|result|value|points|pts|"
    "gesamt(punktzahl|score|wert)?|punktzahl|summe|punteggio|puntuacion|pontuacao|totaal(score)?"
)
# Flowsheets put an "R" before the name of a row. After the name it would mean "revised".
_WORDS_BEFORE = f"{_TOTALS}|standardi[sz]ed|r|amb|ip"
_WORDS_AFTER = (
    f"{_TOTALS}|test|exam(ination)?|assessment|stat(e|us)|(dementia |cognitive )?screen(ing)?|interview|"
    "out of|of|max(imum)?|range|observable entity"
)
_WORDS_AFTER_A_SCREEN = (
    r"interpretation|outcome|delirium|positive or negative|during assessment period|cms|mds(v3)?|oasis|care"
)
# A name may run into the next word, as in "MoCATotal". But "AD 80" is no AD8.
_END = r"((?=tot|score)|(?![a-z])(?!(?<=\d)\d))"
_ITEMS = (
    r"(?<!\d.)items?|items?\W*\d|sub.?(score|scale|test|total)|orientation|registration|attention|"
    r"calculation|recall|language(?!: *[a-z]| version)|naming|abstraction|visuo\w+|copying|index|fluency"
)
_CLOCK = "(?<!with )(?<!and )clock"
# These keep a name from being a result to check, but do not overrule the code of a total.
_MORE_ITEMS = (
    r"(what|which|where|who)\b|(q|question)\W*\d|serial|repetition|repeat (the |a )?(sentence|phrase|words)|"
    r"reading|writing|command|comprehension|spell|cube|pentagon|trail|digit|vigilance|executive|domain|"
    r"memory\W*(score\W*)?$|(date|comments?|education level|years of education|administered by)\W*$|"
    r"alertness|version used"
)
# "FAST", "CDR" and "AMT" are also a stroke test, the cup-disc ratio and an amount, so need a second word.
_OTHER_NAMES = (
    "bims|brief interview (for|of) mental status",
    r"abbreviated mental test|^(r )?(amts|amt.?(4|10)|amt (total )?score)|amts (total|score)",
    r"(mini|m).ace|ace.r|(mini|m).addenbrooke.?s?|addenbrooke.?s? (test|score)|4-?at",
    r"moca\W*(blind|basic|b|5.?min\w*|22)|(t|mini|blind|telephone).moca|modified mini.?mental|3ms",
    r"functional assessment stag\w+|fast\W+(dementia )?stag(e|ing)|^fast scale|global deterioration scale",
    r"clinical dementia rating|cdr\W*(global|sum of boxes|so?b|(total )?score|stage)|global cdr|cdglobal",
    r"clock.?draw\w*|clock test|uhrentest|test de l.horloge|test del reloj|kloktekentest",
    r"demtect|adas.?cog|camcog|rbans|qmci|spmsq|short portable mental status|short test of mental status",
    r"telephone interview (for|of) cognitive status|tics.m|test your memory|memory impairment screen",
    r"frontal assessment battery|cognitive performance scale|(mattis )?dementia rating scale|hasegawa|hds.r",
    r"(6|six).item screener|severe impairment battery|cognitive abilities screening instrument",
    "short orientation.memory.concentration",
    r"(cogniti\w+|memory|delirium|dementia) (screen\w*|assessment|test|exam\w*) (total )?score",
)
_OTHER_CODES = (
    "165320004 165321000 165322007 273323004 273367002 714330006 714338004 718372000 720204003 720485003 "
    "756501000000101 756521000000105"
)
# MOCA is also an industrial chemical.
_SPECIMEN = r"urine|serum|plasma|(mass|moles)/volume"
_OTHER_NAME = re.compile(rf"(?<![a-z0-9])({'|'.join(_OTHER_NAMES)}){_END}")


def code_set_entries() -> dict[str, dict[str, Any]]:
    """The code sets of all cognitive tests, by name, in the form of entries in codes/*.yaml."""
    entries = {name: _entry(test) for name, test in cognitive_tests().items()}
    entries |= {name: _screen_entry(screen) for name, screen in SCREENS.items()}
    return entries | {OTHER_TESTS: _other_entry()}


def names_another_test(text: str) -> bool:
    """Whether a lower-case name is that of a test, or of a version of one, that has no cut-off here."""
    return bool(_OTHER_NAME.search(text))


def without_other_tests(text: str) -> str:
    """A lower-case name without such tests, since "Clinical Dementia Rating" is no record of dementia."""
    return _OTHER_NAME.sub("", text)


def _names(tests: Iterable[CognitiveTest]) -> str:
    return "|".join(name for test in tests for name in (*test.names, re.escape(test.title.lower())))


def _whole_name(name: str, harmless_words: Iterable[str], scale: Range | None) -> str:
    """A pattern for the name of a test, among words that leave it that test's total."""
    words = [name, *harmless_words, _WORDS_AFTER]
    if scale:
        words.append(rf"({scale[0]:g} ?(\W|to) ?)?{scale[1]:g}")
    after = "|".join(words)
    # The groups are atomic, so that a long name that nearly matches cannot take exponential time.
    return rf"^(?>\W*({_WORDS_BEFORE})\b)*\W*({name}){_END}(?>\W*({after}){_END})*\W*$"


def _units(top: float) -> dict[str, int]:
    return dict.fromkeys([*_POINTS, f"/{top:g}", f"out of {top:g}"], 1)


def _whole_screen(screen: Screen) -> str:
    scale = (0, screen.top) if screen.top else None
    return _whole_name("|".join(screen.names), [_WORDS_AFTER_A_SCREEN], scale)


def _screen_entry(screen: Screen) -> dict[str, Any]:
    return {
        "domain": "observation",
        "source": "LOINC, HL7 PACIO, eCQM CMS149 and DigiPOD; names are model-labelled",
        "codes": screen.codes,
        "units": _units(screen.top) if screen.top else {},
        "terms": [_whole_screen(screen)],
    }


def _codes_of_screens(system: str) -> str:
    return " ".join(screen.codes[system] for screen in SCREENS.values() if system in screen.codes)


def _entry(test: CognitiveTest) -> dict[str, Any]:
    name = _names([test])
    # The test's own name is stepped over: the "item" of "Six-item Cognitive Impairment Test" is not one.
    one_item = rf"^(?!.*\btotal)(?>{name}|.)*?\b({_ITEMS}|{_CLOCK})"
    return {
        "domain": "observation",
        "source": test.source,
        "codes": test.codes,
        "units": _units(test.scale[1]),
        "terms": [_whole_name(name, test.harmless_words, test.scale)],
        "not_terms": [one_item],
    }


def _other_entry() -> dict[str, Any]:
    """Any mention of any test. `CodeSets.match` takes out those that are the total of a known one."""
    known = _names(cognitive_tests().values())
    name = "|".join([known, *_OTHER_NAMES])
    # "Orientation total" is a subscore, but "total (with recall)" and "recall and clock total" are not.
    up_to_total = rf"^(?!.*(\+|\b(and|plus)\b).*\btotal)(?>{name}|(?!\btotal).)*?(total )?\b"
    return {
        "domain": "observation",
        "source": "NHS DEMASS_COD; a CPRD dementia list; names are model-labelled",
        "codes": {"snomed": _OTHER_CODES, "read": "3AD1. 3AD2."},
        # So that a search for other tests finds the screens too.
        "panels": {system: _codes_of_screens(system) for system in ("loinc", "snomed")},
        "terms": [rf"(?<!\d)({name}){_END}\w*"],
        "not_terms": [
            rf"{up_to_total}(?<!without )(?<!with )(?!{name})({_ITEMS}|{_MORE_ITEMS})",
            # Clock drawing is a test of its own, and also an item of others.
            rf"^(?!.*\btotal)(?=.*\b({known})\b).*\b{_CLOCK}",
            # LOINC names an item by its question, with the test in brackets.
            rf"^(?!.*\b({_TOTALS}|{name}|cognit\w+|screen\w*|interpretation)\b.*\[)[^\[]+\[({name})\]$",
            # "MoCA version" asks which one was used, but "MoCA Spanish version" is a score.
            rf"^({known})\W*version\W*$",
            _SPECIMEN,
            *map(_whole_screen, SCREENS.values()),
        ],
    }
