"""Gathers one patient's chart from an EHR. The hook and the SMART launch both come this way."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.timeline import Timeline
from dementia_risk.web.capacity import join_fetch_queue
from dementia_risk.web.prefetch import REQUIRED_TYPES, fetch_gaps, fetch_medications, from_prefetch
from dementia_risk.web.service import Service

if TYPE_CHECKING:
    from dementia_risk.web.fetching import Fetcher


class Gathered(NamedTuple):
    """As much of a chart as could be had."""

    # None where the EHR says that there is no such patient.
    timeline: Timeline | None
    # Why each missing part is missing, by prefetch key or by domain.
    gaps: dict[str, str]
    # The FHIR documents that were read, as JSON.
    pages: list[bytes | msgspec.Raw]


def gather_chart(
    service: Service,
    patient_id: str,
    fhir_server: str | None,
    access_token: str | None,
    prefetch: Mapping[str, msgspec.Raw] | None = None,
) -> Gathered:
    """Reads what the EHR prefetched, and fetches the rest from `fhir_server` if the site has listed it.

    It waits on the network, so call it from a view marked `slow`. The token is used for this call alone.
    """
    connect = partial(_fetcher, service, fhir_server, access_token)
    searches = from_prefetch(service.prefetch, prefetch or {}, patient_id)
    fetcher = None
    if any(search.gap for search in searches.values()) and (fetcher := connect()):
        fetch_gaps(searches.values(), fetcher)
    gaps = {key: f"{key}: {search.gap}." for key, search in searches.items() if search.gap}
    unfinished = {searches[key].resource_type for key in gaps}
    pages = [page for search in searches.values() for page in search.pages]
    if not any(search.pages for search in searches.values() if search.resource_type == "Patient"):
        if not unfinished & REQUIRED_TYPES:
            return Gathered(None, {}, [])
        # The rest of the chart may still hold signs of impairment.
        pages.append(msgspec.json.encode({"resourceType": "Patient", "id": patient_id}))
    read = partial(
        read_chart,
        patient_id=patient_id,
        complete={search.resource_type for search in searches.values()} - unfinished,
        keep_codes=needs_codes(service.models.values()),
    )
    timeline = read(pages)
    if timeline.lacking_medications and (fetcher := fetcher or connect()):
        pages += fetch_medications(timeline.lacking_medications, fetcher)
        timeline = read(pages)
    if "Patient" in unfinished:
        timeline.fail("patient", "The Patient could not be read.")
    if lesser := sorted(unfinished - REQUIRED_TYPES):
        timeline.warnings.append(f"Not searched in full: {', '.join(lesser)}.")
    if not unfinished & REQUIRED_TYPES:
        gaps = {domain: timeline.gaps[domain] for domain in sorted(timeline.failed - {"service"})}
    return Gathered(timeline, gaps, pages)


def _fetcher(service: Service, fhir_server: str | None, access_token: str | None) -> "Fetcher | None":
    settings = service.settings
    if not (fhir_server and settings.fhir_servers):
        return None
    join_fetch_queue()
    from dementia_risk.web.fetching import Fetcher

    return Fetcher(settings.fhir_servers, fhir_server.rstrip("/") + "/", access_token, settings.fetch_seconds)
