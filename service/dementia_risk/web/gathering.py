"""Gathers one patient's chart from an EHR. The hook and the SMART launch both come this way."""

import asyncio
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.fhir.facts import DOMAINS
from dementia_risk.records.timeline import Domain, Timeline
from dementia_risk.web import limits, metrics
from dementia_risk.web.capacity import join_fetch_queue
from dementia_risk.web.prefetch import FURTHER_TYPES, is_supplement
from dementia_risk.web.responses import FHIR_JSON
from dementia_risk.web.searches import Search
from dementia_risk.web.service import Service

if TYPE_CHECKING:
    from dementia_risk.web.fetching import Fetcher

# By resource type, the part of a chart that a failed search leaves in doubt. The reason for an Encounter may
# be a memory complaint. A referral changes the next steps and whether a card appears, but not the risk.
_COULD_HIDE: dict[str, Domain] = {
    **{kind: domain for kind, domain in DOMAINS.items() if domain != "service"},
    "Patient": "patient",
    "Encounter": "condition",
}
_MAY_BE_MISSING = {
    "MedicationStatement": " Medicines prescribed elsewhere may be missing.",
    "Observation": " Test scores under local codes, and diagnoses filed as observations, may be missing.",
    "ServiceRequest": " A referral to a memory service or to palliative care may be missing.",
    **dict.fromkeys(FURTHER_TYPES, " A sign of dementia that is recorded only there may be missing."),
}
# Only a plain id may become part of an address.
_MEDICATION = re.compile(r"Medication/\w[\w.-]*(/_history/\w[\w.-]*)?", re.ASCII)
# A SMART scope that lets a type be searched, and any filter that narrows it.
_SEARCH_SCOPE = re.compile(r"\w+/(?P<type>\w+|\*)\.(read|\*|c?r?u?d?s)(?P<filter>\?.+)?")


class Access(NamedTuple):
    """Where the EHR says that its charts are, and the token that it gave, with the scopes granted."""

    server: str | None
    token: str | None
    scope: str | None

    def is_narrowed(self, resource_type: str) -> bool:
        """Whether the token reads a type only through filters, as `patient/Condition.rs?category=…` does."""
        scopes = map(_SEARCH_SCOPE.fullmatch, (self.scope or "").split())
        filters = [scope["filter"] for scope in scopes if scope and scope["type"] in (resource_type, "*")]
        return bool(filters) and all(filters)


class Gathered(NamedTuple):
    """As much of a chart as could be had."""

    # None where the EHR says that there is no such patient.
    timeline: Timeline | None
    # Why each missing part is missing, by prefetch key or by domain.
    gaps: dict[str, str]
    # The FHIR documents that were read, as JSON.
    pages: list[bytes | msgspec.Raw]


def gather_chart(
    service: Service, patient_id: str, access: Access, prefetch: Mapping[str, msgspec.Raw] | None = None
) -> Gathered:
    """Reads what the EHR prefetched, and fetches the rest from its server if the site has listed that.

    It waits on the network, so call it from a view marked `slow`. The token is used for this call alone.
    """
    connect = partial(_fetcher, service, access)
    searches = _from_prefetch(service.prefetch, prefetch or {}, patient_id)
    read = partial(_read, service, patient_id)
    short = [search for search in searches.values() if search.gap]
    further = [search for search in short if search.resource_type in FURTHER_TYPES]
    further_fetcher = connect() if further else None
    if further_fetcher is None:
        timeline, _ = _finish_and_read(searches, read, connect, access)
        return _gathered(searches, timeline)
    # With a thread and limits of their own, years of documents cannot use up the diagnoses' pages or time.
    rest = {key: search for key, search in searches.items() if search not in further}
    with ThreadPoolExecutor(1) as pool:
        finishing = pool.submit(_finish_side_by_side, further, further_fetcher, access)
        _, medications = _finish_and_read(rest, read, connect, access)
        finishing.result()
    return _gathered(searches, read(searches, medications))


def _finish_and_read(
    searches: Mapping[str, Search],
    read: Callable[[Mapping[str, Search], list[bytes]], Timeline | None],
    connect: Callable[[], "Fetcher | None"],
    access: Access,
) -> tuple[Timeline | None, list[bytes]]:
    """The chart that these searches give once finished, and the Medications that were fetched for it."""
    short = [search for search in searches.values() if search.gap]
    fetcher = connect() if short else None
    if fetcher:
        _finish_side_by_side(short, fetcher, access)
    timeline = read(searches, [])
    if timeline and timeline.lacking_medications and (fetcher := fetcher or connect()):
        medications = _fetch_medications(timeline.lacking_medications, fetcher)
        return read(searches, medications), medications
    return timeline, []


def _read(
    service: Service, patient_id: str, searches: Mapping[str, Search], medications: list[bytes]
) -> Timeline | None:
    """The chart in these searches, or None where the EHR says that there is no such patient."""
    pages = [*_pages_of(searches), *medications]
    if not any(search.pages for search in searches.values() if search.resource_type == "Patient"):
        if not any(_leaves_a_gap(key, search) for key, search in searches.items()):
            return None
        # The rest of the chart may still hold signs of impairment.
        pages.append(msgspec.json.encode({"resourceType": "Patient", "id": patient_id}))
    main = [search for key, search in searches.items() if not is_supplement(key)]
    complete = {each.resource_type for each in main} - {each.resource_type for each in main if each.gap}
    return read_chart(pages, patient_id, complete, keep_codes=needs_codes(service.models.values()))


def _gathered(searches: Mapping[str, Search], timeline: Timeline | None) -> Gathered:
    """The chart, with each search that fell short noted in it."""
    if timeline is None:
        return Gathered(None, {}, [])
    failed = {key: search for key, search in searches.items() if _leaves_a_gap(key, search)}
    for kind in sorted({search.resource_type for search in failed.values()}):
        timeline.fail(_COULD_HIDE[kind], f"The {kind} search failed, stopped short or was not made.")
    timeline.warnings += _notes_on({key: searches[key] for key in searches if key not in failed})
    _count_further(searches.values())
    gaps = {key: f"{key}: {search.gap}." for key, search in failed.items()}
    unread = {str(domain): timeline.gaps[domain] for domain in sorted(timeline.failed - {"service"})}
    return Gathered(timeline, gaps or unread, _pages_of(searches))


def _pages_of(searches: Mapping[str, Search]) -> list[bytes | msgspec.Raw]:
    return [page for search in searches.values() for page in search.pages]


def _count_further(searches: Iterable[Search]) -> None:
    """No clinician is told of a further search that is refused, so the site must be able to see it."""
    for search in searches:
        if search.resource_type in FURTHER_TYPES and search.gap:
            metrics.SHORT_SEARCHES.labels(search.resource_type, search.refusal or "cut_short").inc()


def _from_prefetch(
    templates: Mapping[str, str], prefetch: Mapping[str, msgspec.Raw], patient_id: str
) -> dict[str, Search]:
    """A search for each template, holding whatever the EHR prefetched for it."""
    searches = {key: Search(template, patient_id) for key, template in templates.items()}
    for key in searches.keys() & prefetch.keys():
        if prefetch[key] == msgspec.Raw(b"null"):
            searches[key].gap = None  # the EHR looked, and there is none
        else:
            searches[key].add(prefetch[key])
    return searches


def _finish_side_by_side(searches: list[Search], fetcher: "Fetcher", access: Access) -> None:
    fetcher.run(lambda: asyncio.gather(*(search.finish(fetcher) for search in searches)))
    for search in searches:
        if access.is_narrowed(search.resource_type):
            search.note_narrowed()


def _leaves_a_gap(key: str, search: Search) -> bool:
    """Whether a search fell short in a way that makes the chart incomplete."""
    if not search.gap or search.resource_type not in _COULD_HIDE or search.resource_type in FURTHER_TYPES:
        return False
    if not is_supplement(key):
        return True
    # What an EHR never offers must not fail every call. What it withholds, or fails to send, could matter.
    if search.refusal == "unsupported":
        return key.startswith("findings_")  # every server can search by code
    if search.refusal == "forbidden":
        return key != "statements"  # these need a scope of their own, which a site may not grant
    return search.refusal != "not_asked"


def _notes_on(searches: Mapping[str, Search]) -> list[str]:
    """What a clinician is told of searches that fell short and left no gap."""
    kinds = sorted(
        {search.resource_type for key, search in searches.items() if _is_worth_a_note(key, search)}
    )
    return [f"Not searched in full: {kind}.{_MAY_BE_MISSING.get(kind, '')}" for kind in kinds]


def _is_worth_a_note(key: str, search: Search) -> bool:
    # What an EHR never offers or grants would be noted on every patient, and soon go unread.
    if search.resource_type in FURTHER_TYPES and search.refusal:
        return False
    # US Core gives every Observation a category, so its servers need not search for those with none.
    return bool(search.gap) and key != "uncategorized"


def _fetch_medications(references: Iterable[str], fetcher: "Fetcher") -> list[bytes]:
    """Those that can be had. The chart reader says what is still lacking."""
    from dementia_risk.web.fetching import FetchFailed

    async def fetch(reference: str) -> bytes | None:
        try:
            found = await fetcher.get(reference, FHIR_JSON)
            return found if isinstance(fhir.parse(found), fhir.Medication) else None
        except (FetchFailed, *fhir.NOT_FHIR):
            return None

    # The same id on another server may be another drug, so only this server's own are fetched.
    relative = {reference.removeprefix(fetcher.home) for reference in references}
    wanted = sorted(filter(_MEDICATION.fullmatch, relative))[: limits.FETCH_PAGES]
    return list(filter(None, fetcher.run(lambda: asyncio.gather(*map(fetch, wanted)))))


def _fetcher(service: Service, access: Access) -> "Fetcher | None":
    settings = service.settings
    if not (access.server and settings.fhir_servers):
        return None
    join_fetch_queue()
    from dementia_risk.web.fetching import Fetcher

    return Fetcher(
        settings.fhir_servers, access.server.rstrip("/") + "/", access.token, settings.fetch_seconds
    )
