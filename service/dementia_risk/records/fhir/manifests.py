"""Says from the manifest of a Bulk FHIR export which parts of every chart are missing from it."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from urllib.parse import parse_qs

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


def missing_types(file: Path, counts: Counter[str | None], listed: Collection[str]) -> dict[str, str]:
    """Each resource type that the export does not hold whole, with the reason.

    `counts` are the resources that were read, and `listed` the types of which there is a file.
    """
    with opened(file) as stream:
        try:
            manifest = msgspec.json.decode(fhir.as_json(stream.read()), type=_Manifest)
        except fhir.NOT_FHIR as error:
            raise DataError(f"{file} is not an export's manifest. Restore it.") from error
    if "_since" in parse_qs((manifest.request or "").partition("?")[2]):
        return dict.fromkeys(DOMAINS, "The export holds only what changed lately. Export without `_since`.")
    if any(link.relation == "next" for link in manifest.link or ()):
        return dict.fromkeys(DOMAINS, "The export's manifest has a next page. Download the whole export.")
    promised: Counter[str] = Counter()
    for output in manifest.output:
        if output.count is not None:
            promised[output.type] += output.count
        elif output.type not in listed:
            promised[output.type] += 1
    return {
        name: f"The export lacks {name} resources that its manifest lists."
        for name in DOMAINS
        if counts[name] < promised[name]
    }
