"""Lists every rule of every code set as rows that a clinician can review."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dementia_risk.records.terminology.code_lists import ListedCode
from dementia_risk.records.terminology.code_sets import Code, CodeSet, CodeSets

# Only the sheet reads these. A record is never matched by them.
_NAMES_FILE = Path(__file__).parent / "codes" / "names.csv"


class ReviewRow(NamedTuple):
    """One way into a set, or out of it. `name` is empty for a code whose name is not known."""

    set: str
    domain: str
    rule: str
    system: str
    code: str
    name: str
    source: str


def review_rows(sets: CodeSets) -> Iterator[ReviewRow]:
    """The rows of each set in turn: its words, patterns and units, and then its codes."""
    names = _names(sets)
    for name in sorted(sets.sets):
        domain = sets.sets[name].domain
        for entry in sets.entries[name]:
            for rule, text in _written_rules(entry):
                yield ReviewRow(name, domain, rule, "", "", text, entry.source)
        for member in dict.fromkeys(sets.members[name]):
            code = member.code.lstrip("-=")
            title = member.name or names.get(sets.key(member.system, code), "")
            yield ReviewRow(name, domain, _code_rule(sets, member), member.system, code, title, member.source)


def _names(sets: CodeSets) -> dict[Code, str]:
    with _NAMES_FILE.open(encoding="utf-8", newline="") as file:
        names = {sets.key(row["system"], row["code"]): row["name"] for row in csv.DictReader(file)}
    for members in sets.members.values():
        names |= {sets.key(each.system, each.code): each.name for each in members if each.name}
    return names


def _written_rules(entry: CodeSet) -> Iterator[tuple[str, str]]:
    for word in entry.words.split():
        yield "includes a name with this word", word
    for pattern in entry.terms:
        yield "includes a name with this pattern", pattern
    for pattern in entry.not_terms:
        yield "leaves out a name with this pattern", pattern
    for unit, amount in entry.units.items():
        yield "takes these amounts as equal", f"{amount:g} {unit}"


def _code_rule(sets: CodeSets, member: ListedCode) -> str:
    rule = "leaves out this code" if member.code.startswith("-") else "includes this code"
    if sets.is_hierarchy(member.system) and not member.code.startswith("="):
        return f"{rule} and those below it"
    return rule
