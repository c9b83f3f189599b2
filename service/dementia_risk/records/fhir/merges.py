"""Follows Patient.link, so that a merged patient keeps the records filed under a former id."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from dementia_risk.records.fhir import resources as fhir

REPLACED = "The Patient was replaced by another (see its `link`). Assess that one instead."


class Merges:
    """Which patient ids have been replaced, and by which."""

    def __init__(self) -> None:
        self.replaced: set[str] = set()
        self._former: dict[str, list[str]] = defaultdict(list)

    def add(self, patient: fhir.Patient, keys: Sequence[str]) -> None:
        """Note the links of a Patient that is known by these keys."""
        for link in patient.link or ():
            if link.type in ("replaces", "replaced-by") and (other := fhir.target(link.other, "Patient")):
                for key in set(keys) - {other}:
                    old, new = (other, key) if link.type == "replaces" else (key, other)
                    self.replaced.add(old)
                    self._former[new].append(old)

    def join(self, keys: Sequence[str]) -> None:
        """Note that the keys are one Patient's, so that whoever replaces one of them replaces all."""
        for key in self.replaced.intersection(keys):
            self._former[key] += keys

    def with_former(self, keys: Iterable[str]) -> list[str]:
        """These keys, then all that they replaced, however many merges ago."""
        found = list(keys)
        seen = set(found)
        for key in found:
            for old in self._former.get(key, ()):
                if old not in seen:
                    seen.add(old)
                    found.append(old)
        return found
