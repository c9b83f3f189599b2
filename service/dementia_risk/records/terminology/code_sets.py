"""Decides which code sets a record belongs to, by its codes and its names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import yaml

from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.errors import SettingsError
from dementia_risk.records.terminology.cognitive_test_sets import code_set_entry
from dementia_risk.records.terminology.wording import stance
from dementia_risk.records.timeline import Domain
from dementia_risk.strict_struct import StrictStruct

# A system as the chart names it, and a code.
Code = tuple[str, str]

_ICD = ("icd9", "icd10")
_LONGEST_NAME = 500
# Observation for, screening, family circumstances and family history: their names are not the patient's own.
_NOT_A_DIAGNOSIS = {
    "icd10": re.compile("Z(03|1[1-3]|63|8[0-4])"),
    "icd9": re.compile("V(1[6-9]|61|7|8[0-2])"),
}


class CodeSet(StrictStruct, frozen=True):
    """Lists of codes and `words` are separated by spaces; `terms` are regular expressions."""

    domain: Domain
    source: str = ""
    codes: dict[str, str] = {}
    # The observations that hold it as a component, and so must be searched for.
    panels: dict[str, str] = {}
    words: str = ""
    terms: tuple[str, ...] = ()
    not_terms: tuple[str, ...] = ()
    # The set that a diagnosis falls into while it is only suspected.
    suspected: str | None = None
    units: dict[str, Annotated[float, msgspec.Meta(gt=0)]] = {}
    answers: dict[str, str] = {}


class Match(NamedTuple):
    sets: tuple[str, ...]
    # Whether it has a listed code, or one in a known system.
    is_mapped: bool


class CodeSets:
    def __init__(self, files: Iterable[Path]) -> None:
        self.sets = {
            name: msgspec.convert(code_set_entry(test), CodeSet) for name, test in cognitive_tests().items()
        }
        self.system_names: dict[str, list[str]] = {}
        for file in files:
            try:
                self._read(file)
            except (OSError, ValueError, yaml.YAMLError, re.error) as error:
                raise SettingsError(f"Code sets in {file}: {error}. See docs/charts.md.") from error
        self._systems = {name.lower(): own for own, names in self.system_names.items() for name in names}
        self._listed: dict[tuple[str, str, str], dict[str, bool]] = defaultdict(dict)
        self._named: dict[str, list[tuple[str, re.Pattern[str], re.Pattern[str]]]] = defaultdict(list)
        for name, code_set in self.sets.items():
            for written, codes in code_set.codes.items():
                system = self.system(written)
                for code in codes.split():
                    key = (code_set.domain, system, _normal(system, code.removeprefix("-")))
                    self._listed[key][name] = not code.startswith("-")
            if terms := [*code_set.terms, *map(re.escape, code_set.words.split())]:
                self._named[code_set.domain].append((name, _any_of(terms), _any_of(code_set.not_terms)))

    def _read(self, file: Path) -> None:
        """A later file adds to the sets of an earlier one."""
        # The base loader leaves codes as text: 0123 and 290.10 are not numbers.
        text = yaml.load(file.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        entries = msgspec.convert(text, dict[str, dict[str, Any]])
        for system, names in msgspec.convert(entries.pop("systems", {}), dict[str, str]).items():
            self.system_names.setdefault(system, []).extend(names.split())
        for name, entry in entries.items():
            earlier = self.sets.get(name)
            if not earlier and "domain" not in entry:
                raise ValueError(f"{name} needs a `domain`, or must be one of {', '.join(self.sets)}")
            added = msgspec.convert({"domain": earlier and earlier.domain} | entry, CodeSet, strict=False)
            _any_of(added.terms + added.not_terms)
            self.sets[name] = _joined(earlier, added) if earlier else added

    def system(self, written: str) -> str:
        written = written.strip().rstrip("/").lower()
        return self._systems.get(written, written)

    def key(self, written: str, code: str) -> Code:
        """The same for every way of writing one code."""
        system = self.system(written)
        return system, _normal(system, code)

    def match(self, domain: Domain, codes: Iterable[Code], names: Iterable[str] = ()) -> Match:
        found: set[str] = set()
        taken_out: set[str] = set()
        systems = set()
        names = [name[:_LONGEST_NAME].strip().lower() for name in names]
        for written, code in codes:
            system = self.system(written)
            systems.add(system)
            code = _normal(system, code)
            verdicts: dict[str, bool] = {}
            for length in range(3, len(code) + 1)[:8] if system in _ICD else [len(code)]:
                verdicts |= self._listed.get((domain, system, code[:length]), {})
            for name, belongs in verdicts.items():
                (found if belongs else taken_out).add(name)
            if system in _ICD and _NOT_A_DIAGNOSIS[system].match(code):
                names = []
        is_mapped = bool(found) or not systems.isdisjoint(self.system_names)
        # What is coded as mild impairment does not become dementia by being "due to Alzheimer's disease".
        taken_out.update(name for name, code_set in self.sets.items() if code_set.suspected in found)
        for name, terms, not_terms in self._named.get(domain, ()):
            mentions = list(filter(terms.search, names))
            if (mentions or name in found) and any(map(not_terms.search, names)):
                if domain == "observation":
                    found.discard(name)  # an item, filed under the code of its whole test
            elif mentions and name not in taken_out:
                stances = (
                    {stance(terms, each) for each in mentions} if domain == "condition" else {"affirmed"}
                )
                if "suspected" in stances:
                    found.update(self.when_suspected([name]))
                elif "affirmed" in stances:
                    found.add(name)
        return Match(tuple(sorted(found)), is_mapped or bool(found))

    def when_suspected(self, sets: Iterable[str]) -> list[str]:
        return sorted({other for name in sets if (other := self.sets[name].suspected)})


def is_name(code: str) -> bool:
    """Whether what stands in the place of a code is written in words."""
    return bool(re.search(r"[A-Za-z]{6}", code))


def _normal(system: str, code: str) -> str:
    return code.strip().replace(".", "").upper() if system in _ICD else code.strip()


def _any_of(terms: Sequence[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(terms) or '(?!)'})(?![a-z])", re.IGNORECASE)


def _joined(earlier: CodeSet, added: CodeSet) -> CodeSet:
    codes = {system: f"{earlier.codes.get(system, '')} {more}" for system, more in added.codes.items()}
    return msgspec.structs.replace(
        earlier,
        codes=earlier.codes | codes,
        words=f"{earlier.words} {added.words}",
        terms=earlier.terms + added.terms,
        not_terms=earlier.not_terms + added.not_terms,
        panels=earlier.panels | added.panels,
        units=earlier.units | added.units,
        answers=earlier.answers | added.answers,
    )


def code_sets() -> CodeSets:
    """The bundled sets, with the site's own from the file that DEMENTIA_RISK_CODES names."""
    return _load(os.environ.get("DEMENTIA_RISK_CODES"))


@cache
def _load(site_file: str | None) -> CodeSets:
    bundled = sorted((Path(__file__).parent / "codes").glob("*.yaml"))
    return CodeSets([*bundled, Path(site_file)] if site_file else bundled)
