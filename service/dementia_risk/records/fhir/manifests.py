"""Says from a Bulk FHIR export's manifest or log which parts of every chart are missing from it."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

import msgspec

from dementia_risk.errors import DataError
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.facts import DOMAINS
from dementia_risk.records.tables.opening import opened


class _Output(msgspec.Struct):
    type: str = ""
    count: int | None = None


class _Manifest(msgspec.Struct):
    request: str | None = None
    output: list[_Output] = []
    link: list[fhir.Link] | None = None


class _KickOff(msgspec.Struct, rename="camel"):
    export_url: str = ""
    request_parameters: dict[str, Any] | None = None


class _LogEvent(msgspec.Struct, rename="camel"):
    event_id: str
    event_detail: _KickOff


def missing_types(file: Path, counts: Counter[str | None], listed: Collection[str]) -> dict[str, str]:
    """Each resource type that the export does not hold whole, with the reason.

    `counts` are the resources that were read, and `listed` the types of which there is a file.
    """
    with opened(file) as stream:
        try:
            manifest = msgspec.json.decode(fhir.as_json(stream.read()), type=_Manifest)
        except fhir.NOT_FHIR as error:
            raise DataError(f"{file} is not an export's manifest. Restore it.") from error
    if any(link.relation == "next" for link in manifest.link or ()):
        return dict.fromkeys(DOMAINS, "The export's manifest has a next page. Download the whole export.")
    promised: Counter[str] = Counter()
    for output in manifest.output:
        if output.count is not None:
            promised[output.type] += output.count
        elif output.type not in listed:
            promised[output.type] += 1
    return _narrowed_by(manifest.request or "") | {
        name: f"The export lacks {name} resources that its manifest lists."
        for name in DOMAINS
        if counts[name] < promised[name]
    }


def narrowed_in_log(file: Path) -> dict[str, str]:
    """The same from the kick-off request in the log that clients keep in place of a manifest."""
    narrowed: dict[str, str] = {}
    with opened(file) as stream:
        for line in stream:
            try:
                event = msgspec.json.decode(line, type=_LogEvent)
            except fhir.NOT_FHIR:
                continue  # other events have other shapes
            if event.event_id == "kickoff":
                parameters = urlencode(event.event_detail.request_parameters or {}, doseq=True)
                narrowed |= _narrowed_by(event.event_detail.export_url) | _narrowed_by(f"?{parameters}")
    return narrowed


def _narrowed_by(request: str) -> dict[str, str]:
    """The types of which a kick-off request asked for only a part."""
    query = parse_qs(request.partition("?")[2])
    if "_since" in query:
        return dict.fromkeys(DOMAINS, "The export holds only what changed lately. Export without `_since`.")
    if "_until" in query:
        return dict.fromkeys(DOMAINS, "The export lacks what changed lately. Export without `_until`.")
    filtered = set(re.findall(r"(\w+)\?", ",".join(query.get("_typeFilter", ()))))
    return {
        name: f"The export holds only some {name} resources. Export without that `_typeFilter`."
        for name in DOMAINS
        if name in filtered
    }
