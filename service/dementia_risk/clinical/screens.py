"""Bedside screens and form items that charts hold. Unlike a cognitive test, none is an input of a model.

A normal result gives no advice, and clears nothing. A language model chose the names and the ranges, and no
clinician has signed them off.
"""

from typing import NamedTuple

from dementia_risk.clinical.inputs import Range

CLOCK_DRAWING = "clock_drawing"


class Screen(NamedTuple):
    """How one screen is named and read. A result that is neither normal nor a sign is one to check."""

    # Regular expressions for its name alone, in lower case.
    names: tuple[str, ...]
    codes: dict[str, str]
    # The highest score. An item has none, and its number may be followed by its wording.
    top: int | None = None
    normal: Range | None = None
    sign: Range | None = None
    # The code sets of the answers that say the same as these ranges.
    normal_answers: tuple[str, ...] = ("normal",)
    sign_answers: tuple[str, ...] = ("abnormal",)
    # Whether its sign is one of delirium, and not of lasting impairment.
    finds_delirium: bool = False


# By the name of each one's code set.
SCREENS = {
    "bims": Screen(
        names=("bims", "brief interview (for|of) mental status", "c0500"),
        codes={"loinc": "52491-8 54614-3 58151-2 69966-0"},
        top=15,
        normal=(13, 15),
        sign=(0, 12),
    ),
    "amts": Screen(
        names=("amts", "amt.?10", "amt(?= (total )?score)", "abbreviated mental test"),
        codes={},
        top=10,
        normal=(9, 10),
        sign=(0, 8),
    ),
    # Hsieh 2015 gives two cut-offs: 25 is the sensitive one.
    "mini_ace": Screen(
        names=("m(ini)?.?ace", "mini.?addenbrooke.?s?( cognitive examination)?"),
        codes={},
        top=30,
        normal=(26, 30),
        sign=(0, 25),
    ),
    # It is scored in many ways, so only a verdict can be read.
    CLOCK_DRAWING: Screen(names=("clock.?draw(ing)?", "clock test"), codes={}),
    "four_at": Screen(
        names=("4-?at", "4 ?a.?s test"), codes={}, top=12, normal=(0, 0), sign=(4, 12), finds_delirium=True
    ),
    "cam": Screen(
        names=(
            r"(b|3d|short|overall)?\W?cam(\W?icu)?",
            "(brief |short )?confusion assessment method( for (the )?(icu|intensive care unit))?",
        ),
        codes={"loinc": "52495-9 85634-4 85649-2", "snomed": "1351493007"},
        normal=(0, 0),
        sign=(1, 4),
        normal_answers=("normal", "denied"),
        sign_answers=("abnormal", "affirmed"),
        finds_delirium=True,
    ),
    "nu_desc": Screen(
        names=(r"nu\W?desc", "nursing delirium screening scale"),
        codes={},
        top=10,
        normal=(0, 1),
        sign=(2, 10),
        finds_delirium=True,
    ),
    "dos": Screen(
        names=(r"\W*delirium observati\w+ (screening|scale|schaal).*", "dos.?(score|schaal|scale)"),
        codes={},
        top=13,
        normal=(0, 2),
        sign=(3, 13),
        finds_delirium=True,
    ),
    "icdsc": Screen(
        names=("icdsc", "intensive care delirium screening checklist"),
        codes={"snomed": "1351995008"},
        top=8,
        normal=(0, 0),
        sign=(4, 8),
        finds_delirium=True,
    ),
    # Items of the US forms for nursing homes (MDS) and home care (OASIS), on which 0 is no impairment.
    "cognitive_item": Screen(
        names=(
            "cognitive skills for daily decision.making",
            r"(c1000|m1700|m1710)\b.*",
            "cognitive functioning(?= during assessment period)",
            "when confused",
        ),
        codes={"loinc": "46589-8 54624-2 58104-1"},
        normal=(0, 0),
        sign=(1, 4),
        # The second is what the word "Never" matches.
        normal_answers=("normal", "never_smoker"),
    ),
    "memory_item": Screen(
        names=("(short|long).term memory ok", r"c0[78]00\b.*"),
        codes={},
        normal=(0, 0),
        sign=(1, 1),
        normal_answers=("normal", "affirmed"),
        sign_answers=("abnormal", "denied"),
    ),
    # Questions to which "no" is the sign.
    "ability_item": Screen(
        names=(
            "(patient )?(has )?(mental|decision.making) capacity",
            "(patient )?has capacity",
            "orient(at)?ed to (time|place|person)",
        ),
        codes={},
        normal_answers=("normal", "affirmed"),
        sign_answers=("abnormal", "denied"),
    ),
}
