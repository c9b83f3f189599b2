"""Decides which code sets a record belongs to, by its codes and else by its names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import yaml

from dementia_risk.errors import SettingsError
from dementia_risk.model.stored import Stored
from dementia_risk.records.timeline import Domain

# A system as the chart names it, and a code.
Code = tuple[str, str]

# ICD is listed in full by prefix, so its verdict is final. No list of SNOMED or drug codes can be.
_ICD = ("icd9", "icd10")
_LONGEST_NAME = 500

_OTHERS = "family|mother|father|parent|sister|brother|sibling|spouse|wife|husband|carer|caregiver"
_PRECAUTIONS = r"screen\w*|risk|prevent\w*|prophyla\w*|education"
_DENIED_BEFORE = re.compile(
    rf"\b({_OTHERS}|{_PRECAUTIONS}|fhx?|no|not|never|without|denie[sd]|negative|absence|fear|test\w*)\b"
)
_DENIED_AFTER = re.compile(
    rf"[\w' ]{{0,12}}[ (-]+({_PRECAUTIONS}|absent|negative|(in (the )?)?({_OTHERS}))\b"
    r"|.*(\b(ruled out|excluded|not found|not present|family history)\b|[:-] *no$)"
)
_SUSPECTED = re.compile(r"\b(suspect\w*|suspicion|possible|query|rule out|r/o|concern\w*|evaluation)\b|\?")


class CodeSet(Stored, frozen=True):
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
        self.sets: dict[str, CodeSet] = {}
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
        systems = set()
        for written, code in codes:
            system = self.system(written)
            systems.add(system)
            code = _normal(system, code)
            verdicts: dict[str, bool] = {}
            for length in range(3, len(code) + 1)[:8] if system in _ICD else [len(code)]:
                verdicts |= self._listed.get((domain, system, code[:length]), {})
            found.update(name for name, belongs in verdicts.items() if belongs)
        is_mapped = bool(found) or not systems.isdisjoint(self.system_names)
        if systems.isdisjoint(_ICD):
            found.update(self._by_name(domain, [name[:_LONGEST_NAME].strip().lower() for name in names]))
        return Match(tuple(sorted(found)), is_mapped or bool(found))

    def _by_name(self, domain: Domain, names: list[str]) -> Iterable[str]:
        for set_name, terms, not_terms in self._named.get(domain, ()):
            hits = [hit for name in names if (hit := terms.search(name))]
            if not hits or any(map(not_terms.search, names)):
                continue
            if domain != "condition":
                yield set_name
            elif not any(map(_is_denied, hits)):
                is_suspected = any(map(_SUSPECTED.search, names))
                yield from self.when_suspected([set_name]) if is_suspected else [set_name]

    def when_suspected(self, sets: Iterable[str]) -> list[str]:
        return [other for name in sets if (other := self.sets[name].suspected)]


def is_name(code: str) -> bool:
    """Whether what stands in the place of a code is written in words."""
    return bool(re.search(r"[A-Za-z]{6}", code))


def _is_denied(hit: re.Match[str]) -> bool:
    """True of "Family history of dementia" and "Dementia screening", not of "Dementia without agitation"."""
    return bool(
        _DENIED_BEFORE.search(hit.string, 0, hit.start()) or _DENIED_AFTER.match(hit.string, hit.end())
    )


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
