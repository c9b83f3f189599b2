"""The usual names of columns and spellings of answers, from column_names.yaml."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache
from pathlib import Path

import msgspec

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.headers import header_key
from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.clinical.screens import SCREENS
from dementia_risk.strict_struct import StrictStruct
from dementia_risk.strict_yaml import load_yaml

# REDCap heads each box of a checklist "Question (choice=Answer)", or "question___answer".
_CHOICE = re.compile(r"\(choice=(.+)\)\s*$|___(\D.*)")
_WORD_BREAK = re.compile(r"[\W_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# How a value is written, or that it is the first of its kind. A later wave's number stays part of the name.
_FORMAT = re.compile(
    r"\b(y n|yes no|0(?= \d+$)|(dd mm|mm dd) yy(yy)?|yyyy mm dd|at baseline|instance 0|(v1|w1|t0)$)\b"
)
# A key to the codes, as in "Sex (1=M, 2=F)". One with other answers stays part of the name.
_CODE = r"(\d) ?= ?(m|f|male|female|yes|no|y|n)\b"
_KEY = re.compile(rf"(?i)[(\[]?({_CODE}[,;/ ]*){{2}}[)\]]?\s*$")


class Usual(StrictStruct, frozen=True):
    """How tables usually write one input. column_names.yaml explains the fields."""

    names: str = ""
    fallbacks: str = ""
    likely: str = ""
    # A regular expression for all the words of a header, such as a question on a form.
    asked: str | None = None
    caution: str = ""
    dated: bool = False
    levels_under: float | None = None
    # A regular expression whose group is the number in a cell such as "72 yrs".
    number: str | None = None
    answers: dict[str, str] = {}
    # By regular expression: why a cell leaves the question open, and what to say of one that is invalid.
    unclear: dict[str, str] = {}
    hints: dict[str, str] = {}


class _Codes(StrictStruct, frozen=True):
    map: dict[str, str] = {}
    missing_codes: tuple[str, ...] = ()


class _Export(StrictStruct, frozen=True):
    name: str
    columns: dict[str, dict[str, _Codes]]
    markers: tuple[str, ...] = ()


class ColumnNames(StrictStruct, frozen=True):
    """The whole of column_names.yaml."""

    ids: dict[str, str]
    prefix: str
    filler: dict[str, str]
    inputs: dict[str, Usual]
    answers: dict[str, str]
    unanswered: str
    verdicts: dict[str, str]
    headers: dict[str, str]
    exports: list[_Export]


@cache
def column_names() -> ColumnNames:
    """The file, read once."""
    entries = load_yaml(Path(__file__).with_name("column_names.yaml").read_bytes(), as_text=True)
    return msgspec.convert(entries, ColumnNames, strict=False)


def listed(names: str) -> list[str]:
    """The names of an entry that separates them by commas."""
    return [name.strip() for name in names.split(",") if name.strip()]


def shared_name(rule: Input) -> str:
    """The shared input that a rule holds, whatever its model calls it; else the rule's own name."""
    if rule.name == "known_dementia":
        return "dementia"
    for name in (rule.name, rule.coding.column if rule.coding else ""):
        if name.lower() in column_names().inputs or name.lower() in cognitive_tests():
            return name.lower()
    return rule.name


def usual(rule: Input) -> Usual | None:
    """How tables write this input, or None for one that only its own model knows."""
    name = shared_name(rule)
    return Usual() if name in cognitive_tests() else column_names().inputs.get(name)


def words_of(header: str) -> str:
    """A header as lower-case words: "latest mmse score" for "LatestMMSE_Score"."""
    spaced = _CAMEL_CASE.sub(" ", unicodedata.normalize("NFKC", header))
    return _WORD_BREAK.sub(" ", spaced).casefold().strip()


def own_words(header: str) -> str:
    """A header's words without the name of its form, as in "vs_bmi", or a key to its format."""
    # SPSS and Stata columns arrive as "name: label".
    name, _, label = _KEY.sub("", header).partition(": ")
    words = words_of(label if label and _is_variable_name(name) else f"{name} {label}")
    return " ".join(_FORMAT.sub("", re.sub(column_names().prefix, "", words)).split())


def codes_in(header: str) -> dict[str, str]:
    """The meaning of each code that a header lists, as in "Sex (1=M, 2=F)"."""
    key = _KEY.search(header)
    pairs = re.findall(_CODE, key[0].lower()) if key else []
    return {code: {"m": "male", "f": "female"}.get(answer, answer) for code, answer in pairs}


def core_of(header: str, kind: str) -> str:
    """What is left of a header without the words that add nothing for an input of this type."""
    if (choice := _CHOICE.search(header)) and not header_is("relative", header):
        header = choice[1] or choice[2]
    words = own_words(header).split()
    return "".join(word for word in words if word not in _filler(kind))


def named_test(text: str) -> str | None:
    """The cognitive test whose total score this is the name of, such as `mmse` for "MMSE score (/30)"."""
    words = own_words(text).split()
    for name, pattern in _test_patterns().items():
        without_filler = " ".join(word for word in words if word not in _filler("number"))
        if pattern.fullmatch(without_filler) or pattern.fullmatch(" ".join(words)):
            return name
    return None


def named_screen(header: str) -> str | None:
    """The bedside screen whose score this is the name of, such as `amts` for "AMTS total (/10)"."""
    words = " ".join(word for word in own_words(header).split() if word not in _filler("number"))
    for name, screen in SCREENS.items():
        if screen.top and re.fullmatch(rf"(({'|'.join(screen.names)}) ?){{1,2}}({screen.top})?", words):
            return name
    return None


def header_is(kind: str, header: str) -> bool:
    """Whether a header has words of one of the kinds under `headers` in column_names.yaml."""
    return bool(_header_pattern(kind).search(re.sub(column_names().prefix, "", words_of(header))))


def is_of_a_relative(header: str) -> bool:
    """True of "Family history of dementia", but not of "Family concerned about memory"."""
    return header_is("relative", header) and not header_is("informant", header)


def may_hold_a_sign(header: str) -> bool:
    """Whether a header may stand for the patient's dementia, memory problem or cognitive test result."""
    is_test = header_is("test", header) and not header_is("not_a_sign", header)
    if not (is_test or header_is("sign", header) or named_screen(header)):
        return False
    if is_of_a_relative(header) or _header_pattern("about_a_form").search(header):
        return False
    is_of_testing = is_test or re.search(r"cognitive (test|screen|assess)", words_of(header))
    return not (is_of_testing and header_is("about_a_test", header) and "score" not in words_of(header))


def export_codings(headers: Collection[str]) -> dict[str, dict[str, tuple[str, Coding]]]:
    """By input, then by header: the name of the known export that has this column, and its codes."""
    by_key = {header_key(header): header for header in headers}
    found: dict[str, dict[str, tuple[str, Coding]]] = {}
    for export in column_names().exports:
        if export.markers and not any(header_key(marker) in by_key for marker in export.markers):
            continue
        for names, inputs in export.columns.items():
            for header in filter(None, (by_key.get(header_key(name)) for name in names.split())):
                for name, codes in inputs.items():
                    coding = Coding(header, dict(codes.map), codes.missing_codes)
                    found.setdefault(name, {})[header] = (export.name, coding)
    return found


def _is_variable_name(text: str) -> bool:
    """True of "ph114", but not of "Mother" or "MMSE_2019", which change what the label means."""
    is_one_word = re.fullmatch(r"\w+", text) and not re.fullmatch(r"[A-Z][a-z]+", text)
    return (
        bool(is_one_word)
        and not header_is("someone_else", text)
        and not header_is("relative", text)
        and not re.search(r"(19|20)\d\d", text)
    )


@cache
def _filler(kind: str) -> frozenset[str]:
    filler = column_names().filler
    return frozenset(f"{filler['any']} {filler['number' if kind == 'integer' else kind]}".split())


@cache
def _test_patterns() -> dict[str, re.Pattern[str]]:
    patterns = {}
    for name, test in cognitive_tests().items():
        names = "|".join([*test.names, words_of(test.label).replace(" ", " ?")])
        endings = "|".join(
            ["exam", "examination", "test", "score", "total", "tot", "patient", "section", "step 1"]
        )
        patterns[name] = re.compile(rf"(({names})( ?({endings}))* ?){{1,2}}({test.scale[1]:g})?")
    return patterns


@cache
def _header_pattern(kind: str) -> re.Pattern[str]:
    pattern = column_names().headers[kind]
    if kind == "test":
        pattern += "".join(rf"|\b({name})" for test in cognitive_tests().values() for name in test.names)
    return re.compile(pattern)
