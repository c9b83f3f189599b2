"""Reads the columns that hold no input, such as Comments or Problems, for signs of impairment."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.column_names import header_is, is_of_a_relative, named_test
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.row_findings import Rows
from dementia_risk.records.terminology.code_sets import CodeSets, Label, code_sets
from dementia_risk.records.terminology.prose import ProseRule, Said
from dementia_risk.records.timeline import MENTIONED

_CODES = {
    # The Read code G20.., or G20.00, is hypertension, and not ICD-10's Parkinson's disease.
    "icd10": r"\b[A-Z]\d\d(?!\.[.)]|\.00)(?:\.?\d{1,3})?\b",
    "icd9": r"\b\d{3}\.\d\d?\b",
    "snomed": r"\b\d{6,18}\b",
    "read": r"\b(?:[EFX][0-9A-Za-z]|1B|28)[0-9A-Za-z.]{3}",
}
# Too short to be sought in prose, but plain in a list of diagnoses.
_SHORT_DIAGNOSES = re.compile(r"\b(AD|DAT|DEM|VaD|FTD|DLB|LBD|[AaEL]?MCI|SMC|SCD|CIND)\b|(?i:impaired)")
_COLUMNS_TO_A_VALUE = 3

# What some rows' text says: the column, the thing said, and the rows.
Mention = tuple[str, Said, Rows]


def holds_text(cells: pl.Series) -> bool:
    """Whether a column could say something of the patient's own health, in words or in codes."""
    if header_is("not_clinical", cells.name) or is_of_a_relative(cells.name):
        return False
    is_text = cells.dtype in (pl.String, pl.Categorical, pl.Enum) or header_is("value", cells.name)
    return is_text or (cells.dtype.is_integer() and header_is("coded", cells.name))


def holds_plain_numbers(cells: pl.Series) -> bool:
    """Whether a column has numbers alone, and they are no codes or results, so that they cannot be a sign."""
    if header_is("coded", cells.name) or header_is("value", cells.name):
        return False
    given = cells.cast(pl.String).str.strip_chars().replace("", None).drop_nulls()
    return len(given) > 0 and not given.cast(pl.Float64, strict=False).has_nulls()


def mentions_in(frame: pl.DataFrame, headers: Iterable[str]) -> list[Mention]:
    """What the text under these headers says, by the rule that reads a chart's notes."""
    mentions = []
    for header in headers:
        is_coded = header_is("coded", header)
        cells = _with_scores(frame, header) if is_coded else frame[header].cast(pl.String)
        has_words = cells.str.contains(r"\pL\pL|\w\d\d" if is_coded else r"\pL{3}|(?i:ad8)")
        if not has_words.any():
            continue
        prose, texts = _prose(code_sets()), cells.filter(has_words).unique()
        if not is_coded:
            texts = texts.filter(texts.str.to_lowercase().str.contains_any(prose.cues))
        saying = defaultdict(list)
        for text in texts:
            for said in _said_in(text, prose, is_coded=is_coded):
                saying[said].append(text)
        for said in sorted(saying, key=str):
            mentions.append((header, said, cells.is_in(saying[said]).fill_null(False).to_numpy()))
    return mentions


def findings_of(mentions: Iterable[Mention], checks: InputChecks) -> list[tuple[Finding, Rows]]:
    """Text never gives a diagnosis or an input. It raises a doubt, or quotes a score that is a sign."""
    found = []
    for header, said, rows in mentions:
        if said.code_set in CIRCUMSTANCES:
            found.append((finding(said.code_set, said.code_set), rows))
        elif said.test and said.points is not None:
            found += [(sign, rows) for sign in checks.signs_within(said.test, (said.points, said.points))]
        elif said.code_set in (MENTIONED, "delirium"):
            found.append((finding("mentioned", where=f'The column "{header.strip()}"'), rows))
    return found


def _with_scores(frame: pl.DataFrame, header: str) -> pl.Series:
    """The column's text, with the score after each term that names a test.

    GP systems put a term such as "GPCOG patient examination" in one column, and its value in a later one.
    """
    terms = frame[header].cast(pl.String)
    later = frame.columns[frame.columns.index(header) + 1 :][:_COLUMNS_TO_A_VALUE]
    value_header = next((each for each in later if header_is("value", each) or header_is("term", each)), None)
    if value_header is None or not header_is("value", value_header):
        return terms
    tests = {term: named_test(term) for term in terms.drop_nulls().unique()}
    labels = {term: cognitive_tests()[test].label for term, test in tests.items() if test}
    named = (
        terms.replace_strict(labels, default=None, return_dtype=pl.String)
        if labels
        else terms.clear(len(terms))
    )
    scores = frame[value_header].cast(pl.String).str.strip_suffix(".0")
    return (named + " " + scores.set(~scores.str.contains(r"^\d+$").fill_null(False), None)).fill_null(terms)


@lru_cache(maxsize=2)
def _prose(sets: CodeSets) -> ProseRule:
    return ProseRule(sets)


def _said_in(text: str, prose: ProseRule, *, is_coded: bool) -> set[Said]:
    said = set(prose.in_text(text))
    # A cell that names a test without a score has it somewhere that was not read.
    is_a_test = is_coded and header_is("test", text) and not header_is("not_a_sign", text)
    if (is_a_test or named_test(text)) and not any(each.test for each in said):
        said.add(Said(MENTIONED))
    if is_coded:
        codes = [(system, code) for system, form in _CODES.items() for code in re.findall(form, text)]
        said |= prose.in_label(Label(codes=tuple(codes))) if codes else set()
        if any(_SHORT_DIAGNOSES.fullmatch(item.strip()) for item in re.split("[,;|/]", text)):
            said.add(Said(MENTIONED))
    return said
