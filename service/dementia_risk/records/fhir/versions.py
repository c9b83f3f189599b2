"""Keeps the latest version of each resource, where pages overlap or an export holds several."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from dementia_risk.records.dates import instant
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.elements import Meta

# A resource, its address within its Bundle, and where it stands, such as "entry 3".
Copy = tuple[fhir.Resource | fhir.Unread, str | None, str]


def identity(resource: fhir.Resource | fhir.Unread, url: str | None) -> str | None:
    """What all versions of a resource share, or None if it has no id. Two servers may use the same id."""
    if resource.id is None:
        return None
    name = f"{fhir.type_of(resource)}/{resource.id}"
    if url and url.startswith("http"):
        return url.partition(name)[0] + name
    return name


def latest_of_each(copies: Iterable[Copy]) -> Iterator[Copy]:
    """The copies that no later version replaces."""
    versions: dict[str | int, list[Copy]] = defaultdict(list)
    for position, copy in enumerate(copies):
        versions[identity(copy[0], copy[1]) or position].append(copy)
    for some in versions.values():
        yield from latest(some) if len(some) > 1 else some


def latest(copies: list[Copy]) -> list[Copy]:
    """The latest of one resource's copies. Where `meta` cannot order them all count, so none is lost."""
    for rank in (_updated, _version):
        ranks = [rank(resource.meta or Meta()) for resource, _, _ in copies]
        if -math.inf not in ranks:
            highest = max(ranks)
            copies = [copy for copy, own in zip(copies, ranks, strict=True) if own == highest]
    return copies


def _updated(meta: Meta) -> float:
    return instant(str(meta.last_updated))


def _version(meta: Meta) -> float:
    """A version that is no counter has no order."""
    version = str(meta.version_id)
    return float(version) if version.isdecimal() else -math.inf


class Repeats:
    """Finds the resources that an export holds in several versions, in eight bytes for each resource."""

    def __init__(self) -> None:
        self._hashes = array("q")

    def note(self, resource: fhir.Resource | fhir.Unread, url: str | None) -> None:
        """Count a resource that says which version it is."""
        if resource.meta is not None and (name := identity(resource, url)):
            self._hashes.append(hash(name))

    def absorb(self, other: "Repeats") -> None:
        """Count all that another has met."""
        self._hashes += other._hashes

    def hashes(self) -> set[int]:
        """The hash of each `identity` that was met more than once."""
        met = np.frombuffer(self._hashes, np.int64)
        met.sort()
        return set(met[1:][met[1:] == met[:-1]].tolist())
