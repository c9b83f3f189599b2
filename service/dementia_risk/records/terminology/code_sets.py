"""Decides which code sets a record belongs to, by its codes and its names."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from dementia_risk.clinical.cognitive_tests import OTHER_TESTS, cognitive_tests
from dementia_risk.errors import SettingsError
from dementia_risk.records.terminology.code_lists import (
    CodeList,
    ListedCode,
    check_listed_code,
    check_written_code,
    read_code_list,
)
from dementia_risk.records.terminology.cognitive_test_sets import (
    code_set_entries,
    names_another_test,
    without_other_tests,
)
from dementia_risk.records.terminology.wording import stance, without_accents
from dementia_risk.records.timeline import Domain
from dementia_risk.strict_struct import StrictStruct
from dementia_risk.strict_yaml import load_yaml

# A system as the chart names it, and a code.
Code = tuple[str, str]

# The system of a code that is a set's name: the record's concept lies below one that the set lists.
DESCENDANT_OF = "descendant-of"

_BUNDLED = Path(__file__).parent / "codes"
_ICD = ("icd9", "icd10")
# Only a few of their codes are listed, so any other code of theirs is still unmapped.
_PARTLY_LISTED = ("icd11", "icpc", "read", "atc", "cpt")
# In these a code stands for all that begin with it.
_HIERARCHIES = (*_ICD, "icd11", "icpc", "read", "atc")
# National editions go by many names. ICD-10-PCS, with a URI at cms.gov, codes procedures in the same shapes.
_EDITIONS = {
    "icd10": re.compile(r"^(?!.*(pcs|procedure|cms\.gov)).*icd[-_]?10"),
    "icd11": re.compile(r"icd[-_]?11|icd/release/11"),
    "icpc": re.compile("icpc"),
}
_READ_CODE_LENGTH = 5
_SHORTEST_ICD, _LONGEST_ICD = 3, 10
_LONGEST_NAME = 500
_MOST_UNMAPPED = 10_000
# Observation for, screening, family circumstances and family history: their names are not the patient's own.
_NOT_A_DIAGNOSIS = {
    "icd10": re.compile("Z(03|1[1-3]|63|8[0-4])"),
    "icd9": re.compile("V(1[6-9]|61|7|8[0-2])"),
}

# What counts wherever a chart plainly states it. Care that is only mentioned lapses, as a visit does.
_IN_PASSING = {
    "delirium": "delirium",
    "learning_disability": "learning_disability",
    "parkinsons_disease": "parkinsons_disease",
    "care_home": "care_home_services",
    "palliative_care": "palliative_services",
}


class Label(NamedTuple):
    """All that a chart calls one thing."""

    codes: tuple[Code, ...] = ()
    names: tuple[str, ...] = ()


class CodeSet(StrictStruct, frozen=True):
    """Lists of codes and `words` are separated by spaces; `terms` are regular expressions."""

    domain: Domain
    source: str = ""
    codes: dict[str, str] = {}
    lists: tuple[CodeList, ...] = ()
    # The observations that hold it as a component, and so must be searched for.
    panels: dict[str, str] = {}
    words: str = ""
    terms: tuple[str, ...] = ()
    not_terms: tuple[str, ...] = ()
    # The set that a record falls into while it is only suspected.
    suspected: str | None = None
    units: dict[str, Annotated[float, msgspec.Meta(gt=0)]] = {}
    answers: dict[str, str] = {}


class Match(NamedTuple):
    """The code sets of a record, and whether it has a listed code or one in a known system."""

    sets: tuple[str, ...]
    is_mapped: bool


class CodeSets:
    """The sets of the cognitive tests and of some YAML files. A later file adds to what came before."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.sets = {name: msgspec.convert(entry, CodeSet) for name, entry in code_set_entries().items()}
        self.system_names: dict[str, list[str]] = {}
        self._systems: dict[str, str] = {}
        # By set: each code as it was written, with its name and source.
        self.members = {name: _written_codes(each) for name, each in self.sets.items()}
        # By set: each entry that made or added to it.
        self.entries = {name: [each] for name, each in self.sets.items()}
        for file in files:
            try:
                self._read(file)
            except (OSError, ValueError) as error:
                raise SettingsError(f"Code sets in {file}: {error}. See docs/charts.md.") from error
        # By domain, system and code: the sets that list it (True) or take it out (False).
        self._listed: dict[tuple[str, str, str], dict[str, bool]] = defaultdict(dict)
        # By domain: each set with its terms and its not_terms.
        self._named: dict[str, list[tuple[str, re.Pattern[str], re.Pattern[str]]]] = defaultdict(list)
        for name, code_set in self.sets.items():
            self._listed[code_set.domain, DESCENDANT_OF, name][name] = True
            for system, code, *_ in self.members[name]:
                key = (code_set.domain, *self.key(system, code.removeprefix("-")))
                self._listed[key][name] = not code.startswith("-")
            if terms := [*code_set.terms, *map(re.escape, code_set.words.lower().split())]:
                self._named[code_set.domain].append((name, _any_of(terms), _any_of(code_set.not_terms)))
        # The names of codes recur from chart to chart. Free text does not, and is never kept here.
        self._named_by_code = lru_cache(maxsize=20_000)(self._named_in)

    def __getstate__(self) -> dict[str, Any]:
        """The sets travel to Spark's executors, but their cache cannot be pickled."""
        return vars(self) | {"_named_by_code": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _named_by_code=lru_cache(maxsize=20_000)(self._named_in))

    def _read(self, file: Path) -> None:
        # As text, because 0123 and 290.10 are codes and not numbers.
        entries = msgspec.convert(load_yaml(file.read_bytes(), as_text=True), dict[str, dict[str, Any]])
        for system, names in msgspec.convert(entries.pop("systems", {}), dict[str, str]).items():
            self.system_names.setdefault(system, []).extend(names.split())
            self._systems |= dict.fromkeys(map(_system_key, names.split()), system)
        for name, entry in entries.items():
            try:
                self._add(name, entry, file)
            except (ValueError, re.error) as error:
                raise ValueError(f"{name}: {error}") from error

    def _add(self, name: str, entry: dict[str, Any], file: Path) -> None:
        earlier = self.sets.get(name)
        if not earlier and "domain" not in entry:
            raise ValueError(f"a new set needs a `domain`. The known sets are {', '.join(self.sets)}")
        defaults = {"source": file.name, "domain": earlier.domain if earlier else None}
        added = msgspec.convert(defaults | entry, CodeSet, strict=False)
        if file.parent != _BUNDLED:
            _any_of(added.terms + added.not_terms)  # so that a faulty pattern is blamed on its own file
        if re.search("[,;]", added.words):
            raise ValueError("separate `words` by spaces, not by commas")
        members = _written_codes(added)
        for code_list in added.lists:
            members += self._read_list(code_list, file.parent)
        codes: dict[str, list[str]] = defaultdict(list)
        for member in members:
            codes[member.system].append(member.code)
        self.members.setdefault(name, []).extend(members)
        self.entries.setdefault(name, []).append(added)
        added = msgspec.structs.replace(added, codes={system: " ".join(codes[system]) for system in codes})
        self.sets[name] = _joined(earlier, added) if earlier else added

    def _read_list(self, code_list: CodeList, folder: Path) -> list[ListedCode]:
        members = []
        try:
            for member in read_code_list(code_list, folder):
                check_written_code(member.code)
                system, code = self.key(member.system, member.code)
                check_listed_code(system, code)
                if system == "icd10" and code[3:] == "X":
                    # NHS lists fill a code of three characters with an X.
                    member = member._replace(code=code[:3])
                if system in self.system_names:
                    member = member._replace(system=system)
                members.append(member)
        except (OSError, ValueError, csv.Error) as error:
            raise ValueError(f"{code_list.file}: {error}") from error
        return members

    def system(self, written: str) -> str:
        """Our short name for a coding system, such as `snomed` for its URI, or else the name as written."""
        written = _system_key(written)
        return self._systems.get(written) or _edition_of(written)

    def is_icd(self, code: Code) -> bool:
        """Whether the code's system is ICD-9 or ICD-10."""
        return self.system(code[0]) in _ICD

    def is_hierarchy(self, written: str) -> bool:
        """Whether a listed code of the system stands for all the codes below it."""
        return self.system(written) in _HIERARCHIES

    def key(self, written: str, code: str) -> Code:
        """A system and a code, the same for every way of writing them."""
        system = self.system(written)
        if system == "read":
            # Letter case matters. Dots pad the code, and two more digits may number its synonym.
            return system, code.strip()[:_READ_CODE_LENGTH].rstrip(".")
        return system, code.strip().replace(".", "").upper() if system in _HIERARCHIES else code.strip()

    def match(self, domain: Domain, codes: Iterable[Code], names: Iterable[str] = ()) -> Match:
        """The sets of a domain that a record with these codes and names belongs to."""
        keys = [self.key(*code) for code in codes]
        found: set[str] = set()
        taken_out: set[str] = set()
        for system, code in keys:
            for name, belongs in self._listing(domain, system, code).items():
                (found if belongs else taken_out).add(name)
            if system in _ICD and _NOT_A_DIAGNOSIS[system].match(code):
                names = ()
        is_mapped = bool(found) or any(
            system in self.system_names and system not in _PARTLY_LISTED for system, _ in keys
        )
        if texts := [_plain(name) for name in dict.fromkeys(names)]:
            if domain == "observation":
                texts = [text.replace("_", " ") for text in texts]  # as in MOCA_TOTAL
            is_coded_as_other = OTHER_TESTS in found
            named_in = self._named_by_code if keys else self._named_in
            named = {name for text in texts for name in named_in(domain, text)}
            found = self._with_names(domain, texts, named, found, taken_out)
            if OTHER_TESTS in found and not is_coded_as_other and self._says_more(found, keys, texts):
                found.remove(OTHER_TESTS)
        return Match(tuple(sorted(found)), is_mapped or bool(found))

    def _says_more(self, found: set[str], codes: list[Code], texts: list[str]) -> bool:
        """Whether a record that mentions a cognitive test is a known test's total, or else a diagnosis."""
        if not found.isdisjoint(cognitive_tests()):
            return not any(map(names_another_test, texts))
        diagnoses = self.match("condition", codes, map(without_other_tests, texts)).sets
        return "dementia" in diagnoses or "memory_complaint" in diagnoses

    def may_raise_doubt(self, label: Label) -> bool:
        """A quick first look: False only if the label is in no set that counts outside a diagnosis."""
        texts = [_plain(name) for name in label.names]
        for name, terms, _ in self._named["condition"]:
            if (self.sets[name].suspected or name in _IN_PASSING) and any(map(terms.search, texts)):
                return True
        coded = self.match("condition", label.codes).sets
        return bool(self.when_suspected(coded) or when_stated_in_passing(coded))

    def _listing(self, domain: Domain, system: str, code: str) -> dict[str, bool]:
        """A code in a hierarchy is listed by its beginnings too, of which the longest decides."""
        if system not in _HIERARCHIES:
            return self._listed.get((domain, system, code), {})
        listing: dict[str, bool] = {}
        for length in range(_SHORTEST_ICD, min(len(code), _LONGEST_ICD) + 1):
            listing |= self._listed.get((domain, system, code[:length]), {})
        return listing | self._listed.get((domain, system, f"={code}"), {})

    def sets_of_descendant(self, domain: Domain, own: Label, ancestors: Iterable[Code]) -> set[str]:
        """The sets that list a concept's ancestors, but for those that leave out its own code or name."""
        found = set(self.match(domain, ancestors).sets)
        for code in own.codes:
            found -= {
                name for name, belongs in self._listing(domain, *self.key(*code)).items() if not belongs
            }
        for name, _, not_terms in self._named.get(domain, ()):
            if name in found and any(not_terms.search(_plain(text)) for text in own.names):
                found.remove(name)
        # Dementia lies below cognitive impairment, and is not also a doubt about itself.
        return found - {self.sets[name].suspected for name in found if self.sets[name].suspected != name}

    def _named_in(self, domain: Domain, text: str) -> tuple[str, ...]:
        """The sets that have a term in the text."""
        return tuple(name for name, terms, _ in self._named.get(domain, ()) if terms.search(text))

    def _with_names(
        self, domain: Domain, texts: list[str], named: set[str], coded: set[str], taken_out: set[str]
    ) -> set[str]:
        found = set(coded)
        for name, terms, not_terms in self._named.get(domain, ()):
            if name not in named and name not in coded:
                continue
            mentions = list(filter(terms.search, texts))
            if any(map(not_terms.search, texts)):
                if domain == "observation":
                    found.discard(name)  # an item, filed under the code of its whole test
                continue
            # What is coded as mild impairment does not become dementia by being "due to Alzheimer's disease".
            if not mentions or name in taken_out or self.sets[name].suspected in coded:
                continue
            stances = {stance(terms, text) for text in mentions} if domain == "condition" else {"affirmed"}
            if "suspected" in stances:
                found.update(self.when_suspected([name]))
            elif "provisional" in stances:
                found.update(self.when_provisional([name]))
            elif "affirmed" in stances:
                found.add(name)
            elif "unclear" in stances and name not in coded:
                found.update(self.when_suspected([name]))
        return found

    def when_suspected(self, sets: Iterable[str]) -> tuple[str, ...]:
        """What a record of these sets counts as while it is only suspected. Most count as nothing."""
        return tuple(sorted({other for name in sets if (other := self.sets[name].suspected)}))

    def when_provisional(self, sets: Iterable[str]) -> tuple[str, ...]:
        """What a provisional diagnosis counts as: itself, unless it has a set for being suspected."""
        return tuple(sorted({self.sets[name].suspected or name for name in sets}))

    def with_status(self, sets: tuple[str, ...], statuses: set[str]) -> tuple[str, ...]:
        """What a diagnosis counts as, given the words in which the chart says how certain it is."""
        if statuses & {"refuted", "ruled out", "entered-in-error"}:
            return ()
        if statuses & {"differential", "rule out"}:
            return self.when_suspected(sets)
        if statuses & {"provisional", "unconfirmed", "preliminary"}:
            return self.when_provisional(sets)
        return sets


def when_stated_in_passing(diagnoses: Iterable[str]) -> set[str]:
    """The sets that count where these diagnoses are an answer, a reason or part of a note."""
    return {_IN_PASSING[name] for name in diagnoses if name in _IN_PASSING}


def is_name(code: str) -> bool:
    """Whether what stands in the place of a code is written in words."""
    return bool(re.search(r"[A-Za-z]{6}", code))


def count_unmapped(unmapped: Counter[str], code: str, records: int = 1) -> None:
    """Count the records of a code that nothing recognises. Past a limit, new codes are left out."""
    if len(unmapped) < _MOST_UNMAPPED or code in unmapped:
        unmapped[code] += records


def _system_key(written: str) -> str:
    return written.strip().rstrip("/").lower().replace(" ", "-")


@lru_cache(maxsize=1_000)
def _edition_of(system: str) -> str:
    """The classification that a system's name shows it to be an edition of, or else the name."""
    return next((short for short, name in _EDITIONS.items() if name.search(system)), system)


def _plain(name: str) -> str:
    return without_accents(" ".join(name[:_LONGEST_NAME].replace("\n", "; ").lower().split()).strip("; "))


def _written_codes(code_set: CodeSet) -> list[ListedCode]:
    """The codes that stand in a set's own entry."""
    members = []
    for system, codes in code_set.codes.items():
        if not codes.split():
            raise ValueError(
                f"`{system}` stands as a system with no codes. Separate codes by spaces, not commas"
            )
        for code in codes.split():
            check_written_code(code)
            members.append(ListedCode(system, code, "", code_set.source))
    return members


def _any_of(terms: Sequence[str]) -> re.Pattern[str]:
    alternatives = without_accents("|".join(terms)) or "(?!)"
    return re.compile(rf"(?<![a-z])(?:{alternatives})(?![a-z])", re.IGNORECASE)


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


# A Spark executor lacks the site's files, so a job puts its driver's sets here while it runs.
sets_from_driver: list[CodeSets] = []


def code_sets() -> CodeSets:
    """The bundled sets, with the site's own from the file that DEMENTIA_RISK_CODES names."""
    if sets_from_driver:
        return sets_from_driver[-1]
    return _load(os.environ.get("DEMENTIA_RISK_CODES"))


@cache
def _load(site_file: str | None) -> CodeSets:
    bundled = sorted(_BUNDLED.glob("*.yaml"))
    return CodeSets([*bundled, Path(site_file)] if site_file else bundled)
