"""Who a chart is about, as a heading shows it: the current name and number of the record that was read."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, TypedDict

import msgspec

from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.chart import entries_of
from dementia_risk.records.fhir.versions import latest

# The uses of a current name, best first. Any other, such as `maiden` or `old`, is a former name.
_CURRENT_USES = ("official", "usual", None, "temp", "nickname", "anonymous")

_Element = dict[str, Any]


class Banner(TypedDict, total=False):
    """Each member is absent where the chart lacks it."""

    id: str
    name: str
    birthDate: str
    recordNumber: str


def banner(documents: Iterable[fhir.Document], patient_id: str) -> Banner:
    """The heading for a chart that `read_chart` has read. `patient_id` is its timeline's, after any merge."""
    found = [each for document in documents for each in _patients(fhir.as_json(document), None)]
    # A Patient with no id or address can be a chart's patient only by being alone in it.
    own = [each for each in found if fhir.keys_of(each[0], each[1])[:1] in ([patient_id], [])]
    if not own:
        return Banner(id=patient_id)
    patient = msgspec.json.decode(latest(list(own))[0][2])
    members: Any = {
        "id": patient.get("id"),
        "name": _name(_elements(patient.get("name"))),
        "birthDate": patient.get("birthDate"),
        "recordNumber": _record_number(_elements(patient.get("identifier"))),
    }
    shown: Any = {name: str(value) for name, value in members.items() if value}
    return shown


def _patients(text: bytes | msgspec.Raw, url: str | None) -> Iterator[tuple[fhir.Patient, str | None, str]]:
    """Each Patient in a document, with its address and its own JSON."""
    resource = fhir.parse(text)
    if isinstance(resource, fhir.Patient):
        yield resource, url, bytes(text).decode(errors="replace")
    elif isinstance(resource, fhir.Bundle):
        for entry, inner, _ in entries_of(resource, ""):
            if isinstance(inner, fhir.Patient | fhir.Bundle):
                yield from _patients(entry.resource, entry.full_url)


def _name(names: list[_Element]) -> str | None:
    names = [name for name in names if _written(name)]
    current = [name for name in names if name.get("use") in _CURRENT_USES and not _has_ended(name)]
    if current:
        # Of names with the same use, the one that began last is the patient's now.
        current.sort(key=lambda name: _period(name, "start"), reverse=True)
        return _written(min(current, key=lambda name: _CURRENT_USES.index(name.get("use"))))
    return f"{_written(names[0])} (former name)" if names else None


def _written(name: _Element) -> str:
    parts = [part for key in ("given", "family") for part in _listed(name.get(key)) if isinstance(part, str)]
    return " ".join(parts).strip() or str(name.get("text") or "")


def _record_number(identifiers: list[_Element]) -> Any:
    for identifier in identifiers:
        codings = [
            each for kind in _elements(identifier.get("type")) for each in _elements(kind.get("coding"))
        ]
        is_current = identifier.get("use") != "old" and not _has_ended(identifier)
        if is_current and any(coding.get("code") == "MR" for coding in codings):
            return identifier.get("value")
    return None


def _has_ended(element: _Element) -> bool:
    end = _period(element, "end")
    return bool(end) and end < date.today().isoformat()[: len(end)]


def _period(element: _Element, side: str) -> str:
    return next((str(period.get(side) or "") for period in _elements(element.get("period"))), "")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _elements(value: Any) -> list[_Element]:
    """The chart reader never looks at a name, so it may have any shape."""
    return [each for each in _listed(value) if isinstance(each, dict)]
