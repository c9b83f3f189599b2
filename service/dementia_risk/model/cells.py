"""Checks a table's column against an input's rule, reading cells as people write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.column_names import column_names, shared_name, usual
from dementia_risk.clinical.inputs import Input
from dementia_risk.model.table_dates import looks_like_date

MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
# For a cognitive test, or an input that a model does not weigh, these leave the question unanswered.
_UNANSWERED = ("-", "--", "unknown", "not known", "not asked", "not done", "not tested", "not recorded")
_YES_OR_NO: dict[str | float, float] = {
    **dict.fromkeys(("true", "t", "yes", "y", 1.0), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", 0.0), 0.0),
}
_INITIALS = {"female": "f", "male": "m"}

# Written for both `re` and polars. "1,234" matches neither of the first two: it may be 1234 or 1.234.
_FRACTION = r"(\d{1,3}(M\d{1,2}|M\d{4,})|(0|\d{4,})?M\d+|\d{1,3}(G\d{3})+M\d+|\d+M\d+e[+-]?\d+)"
_UNMISTAKABLE = rf"(?i)^\s*[+-]?({_FRACTION}|[1-9]\d{{0,2}}(G\d{{3}}){{2,}})\s*$"
DECIMAL_POINT = _UNMISTAKABLE.replace("M", r"\.").replace("G", r"[,\s]")
DECIMAL_COMMA = _UNMISTAKABLE.replace("M", ",").replace("G", r"[.\s]")
EITHER_WAY = r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"
_PLAIN_NUMBER = re.compile(r"[+-]?((\d+|\d{1,3}( \d{3})+)\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)
# After a letter, as in kg/m², the mark is a power.
_BEFORE_FOOTNOTE = re.compile(r"(?<![^\W\d])(?=[\u00b2\u00b3\u00b9\u2070-\u209f\u2460-\u24ff])")
# Stata's labels repeat their code, as in "1.male", and GP systems add theirs, as in "Smoker (137R.)".
_OWN_CODE = re.compile(r"^\d\. ?(?=[A-Za-z]{2})|(?<=[a-z]) \((?=\w*[\d.])[\w.]{5}\)$")

# Stands for a cell that cannot be read, because it fails every range test.
_UNREADABLE = math.inf


class EncodedColumn(NamedTuple):
    values: NDArray[np.float64]  # as `Input.encode` gives them; NaN where missing or invalid
    invalid: NDArray[np.bool_]


def encode_column(cells: pl.Series, rule: Input) -> EncodedColumn:
    """Read a column of text or of any other type, through the rule's `coding` if it has one."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        values = np.where(cells.is_null().to_numpy(), np.nan, _UNREADABLE)
    else:
        values = _read_cells(cells if cells.dtype.is_numeric() else cells.cast(pl.String), rule)
        if rule.coding and "" in rule.coding.map:
            values = np.where(cells.is_null().to_numpy(), rule.encode(rule.coding.map[""]), values)
    invalid = rule.is_invalid(values)
    return EncodedColumn(np.where(invalid, np.nan, values) if invalid.any() else values, invalid)


def is_blank(cells: pl.Series) -> NDArray[np.bool_]:
    """Which cells hold nothing, or a word for a missing value."""
    text = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    return text.is_in([*MISSING_WORDS, *_UNANSWERED, "."]).fill_null(True).to_numpy()


def distinct_codes(codes: Iterable[str]) -> tuple[str, ...]:
    """One spelling of each code, where 1 and 1.0 are one code, as are Yes and yes."""
    return tuple({_key(code): code for code in codes}.values())


def _read_cells(cells: pl.Series, rule: Input) -> NDArray[np.float64]:
    """Plain numbers are read in bulk; every other spelling is read once, however often it occurs."""
    meanings = _meanings(rule)
    if rule.is_numeric:
        numbers = cells.cast(pl.Float64, strict=False)
        codes = [code for code in meanings if isinstance(code, float)]
        if numbers.null_count() == cells.null_count() and not codes:
            return numbers.to_numpy()
        is_plain = numbers.is_not_null() & ~numbers.is_in(codes)
        spellings = cells.filter(~is_plain)
    else:
        spellings = cells
    spellings = spellings.unique().drop_nulls()
    read = [_read_cell(str(spelling), rule, meanings) for spelling in spellings]
    others = cells.replace_strict(spellings, pl.Series(read, dtype=pl.Float64), default=None)
    others = others.cast(pl.Float64)
    return (numbers.zip_with(is_plain, others) if rule.is_numeric else others).to_numpy()


def _meanings(rule: Input) -> dict[str | float, float]:
    """The encoded value of each spelling that is more than a plain number; later entries win."""
    meanings: dict[str | float, float] = dict.fromkeys(MISSING_WORDS, math.nan)
    if rule.role == "eligibility" or rule.name in cognitive_tests():
        meanings |= dict.fromkeys(_UNANSWERED, math.nan)
    if rule.type == "boolean":
        meanings |= _YES_OR_NO
    keys = [_key(value) for value in rule.values]
    if _INITIALS.keys() <= set(keys):
        meanings |= {initial: keys.index(word) for word, initial in _INITIALS.items()}
    # Categories that differ only in letter case must be written exactly.
    counts = Counter(keys)
    meanings |= {key: at if counts[key] == 1 else _UNREADABLE for at, key in enumerate(keys)}
    if coding := rule.coding:
        if coding.map:
            # Where a site numbers its answers itself, a number that it did not list has no known meaning.
            meanings = {key: value for key, value in meanings.items() if isinstance(key, str)}
        meanings |= {_key(code): rule.encode(value) for code, value in coding.map.items()}
        meanings |= dict.fromkeys(map(_key, coding.missing_codes), math.nan)
    return meanings


def _read_cell(cell: str, rule: Input, meanings: dict[str | float, float]) -> float:
    key = _key(cell, rule.unit)
    meaning = meanings.get(key, key if rule.is_numeric and isinstance(key, float) else _UNREADABLE)
    if meaning != _UNREADABLE:
        return float(meaning)
    if cell in rule.values:
        return rule.encode(cell)
    if (bare := _OWN_CODE.sub("", cell)) != cell:
        return _read_cell(bare, rule, meanings)
    is_unlisted_code = isinstance(key, float) and rule.coding and rule.coding.map
    return _UNREADABLE if is_unlisted_code else _usual_answer(_fold(cell), rule)


def _usual_answer(text: str, rule: Input) -> float:
    """The meaning of a cell such as "Checked", "Ex-smoker", "72 yrs" or "22/30"."""
    known = usual(rule)
    answers = list(known.answers.items()) if known else []
    if rule.type == "boolean":
        answers += column_names().answers.items()
    for answer, pattern in answers:
        if re.fullmatch(pattern, text):
            if answer in rule.values:
                return rule.encode(answer)
            if rule.type == "boolean" and answer in _YES_OR_NO:
                return _YES_OR_NO[answer]
    if known is None:
        return _UNREADABLE
    if any(re.fullmatch(pattern, text) for pattern in (column_names().unanswered, *known.unclear)):
        return math.nan
    if rule.type == "boolean" and known.dated and looks_like_date(text):
        return 1.0
    number = known.number
    if test := cognitive_tests().get(shared_name(rule)):
        number = rf"(\d+) ?(?:/|out of|of) ?{test.scale[1]:g}"
    found = re.fullmatch(number, text, re.ASCII) if number and rule.is_numeric else None
    return float(found[1]) if found else _UNREADABLE


def _key(cell: str, unit: str | None = None) -> str | float:
    """A cell's number, so that the code 9 matches 9.0, or else its text without case and padding."""
    text = _fold(cell)
    digits = text.removesuffix(_fold(unit or "")).rstrip() or text
    if re.match(DECIMAL_COMMA, digits):
        digits = re.sub(r"[.\s]", "", digits).replace(",", ".")
    elif re.match(DECIMAL_POINT, digits):
        digits = digits.replace(",", "")
    return float(digits.replace(" ", "")) if _PLAIN_NUMBER.fullmatch(digits) else text.removesuffix(".")


def _fold(text: str) -> str:
    # NFKC would turn a footnote mark, as in 2¹ or 2①, into another digit.
    text = _BEFORE_FOOTNOTE.sub("^", text).replace("\u2212", "-")
    return unicodedata.normalize("NFKC", text).casefold().strip().strip("\0")
