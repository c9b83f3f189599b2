"""Follows one FHIR search from page to page, and judges whether its answer is whole."""

from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import msgspec

from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.withholding import is_failure
from dementia_risk.web.prefetch import CATEGORY_IF_REFUSED, PATIENT_TOKEN, resource_type
from dementia_risk.web.responses import FHIR_JSON

if TYPE_CHECKING:
    from dementia_risk.web.fetching import Fetcher

# Why a search gave nothing at all, where that is not a fault of the moment.
Refusal = Literal["not_asked", "unsupported", "forbidden"]

# By HTTP status, or by the code of an OperationOutcome's issue.
_REFUSALS: dict[object, Refusal] = {
    **dict.fromkeys((400, 404, 405, 422, 501, "not-supported", "not-found", "invalid"), "unsupported"),
    **dict.fromkeys((401, 403, "forbidden", "security"), "forbidden"),
}


class _Link(msgspec.Struct):
    relation: str | None = None
    url: str | None = None


class _Resource(msgspec.Struct, rename="camel"):
    resource_type: str | None = None
    id: str | None = None
    issue: list[fhir.Issue] | None = None


class _Selection(msgspec.Struct):
    mode: str | None = None


class _Entry(msgspec.Struct):
    resource: msgspec.Raw = msgspec.Raw(b"null")
    search: _Selection | None = None


class _Page(_Resource):
    total: int | None = None
    link: list[_Link] | None = None
    entry: list[_Entry] | None = None


class Search:
    """One prefetch key. `gap` says why it is not whole, and is None once it is.

    A search that falls short keeps the `pages` that it has, since they may hold signs of impairment.
    """

    def __init__(self, template: str, patient_id: str) -> None:
        self.resource_type = resource_type(template)
        self._query = template.replace(PATIENT_TOKEN, quote(patient_id, safe=""))
        self.pages: list[bytes | msgspec.Raw] = []
        self.gap: str | None = "it was not prefetched"
        self.refusal: Refusal | None = "not_asked"
        self._start_counting()

    def _start_counting(self) -> None:
        self._next: str | None = None
        self._matches: set[str | bytes] = set()
        self._total: int | None = None
        self._pages_overlap = False

    def add(self, document: bytes | msgspec.Raw) -> None:
        """Takes one page of the answer, and notes whether the search is now whole."""
        self._next = self.refusal = None
        try:
            page = msgspec.json.decode(document, type=_Page)
            matches, issues = self._read(page)
        except ValueError:
            self.gap = "the answer is not a FHIR resource"
            return
        is_answer = page.resource_type == "Bundle" or page.resource_type == self.resource_type == "Patient"
        has_failed = not is_answer or is_failure(issues)
        if is_answer and (matches or not has_failed):
            self.pages.append(document)
        if has_failed:
            self.gap = "the search failed"
            self._note_refusal(next((issue.code for issue in issues if is_failure([issue])), None))
            return
        self._pages_overlap |= not matches.isdisjoint(self._matches)
        self._matches |= matches
        if page.total is not None:
            self._total = max(self._total or 0, page.total)
        self._next = next((link.url for link in page.link or () if link.relation == "next"), None)
        self.gap = self._shortfall()

    def _read(self, page: _Page) -> tuple[set[str | bytes], list[fhir.Issue]]:
        """The distinct matches on a page, each by its id or else its text, and the page's issues."""
        matches: set[str | bytes] = set()
        issues = list(page.issue or ())
        for entry in page.entry or ():
            resource = msgspec.json.decode(entry.resource, type=_Resource | None)
            if resource is None:
                continue
            issues += resource.issue or ()
            is_included = entry.search is not None and entry.search.mode == "include"
            if resource.resource_type == self.resource_type and not is_included:
                matches.add(resource.id or bytes(entry.resource))
        return matches, issues

    def _shortfall(self) -> str | None:
        if self._next:
            return "it has more pages"
        if self._total is not None and len(self._matches) < self._total:
            return f"it holds {len(self._matches)} of {self._total} matches"
        # A server that repeats one record has lost its place, and may have skipped another.
        if self._pages_overlap and not self._total:
            return "its pages overlap, and it gives no total to check them against"
        return None

    def _note_refusal(self, cause: object) -> None:
        # A server that has given a page supports the search, whatever it says of the next.
        self.refusal = None if self.pages else _REFUSALS.get(cause)

    async def finish(self, fetcher: "Fetcher") -> None:
        """Fetches the pages that are still missing, by category if the server insists on one."""
        await self._fetch_pages(fetcher)
        category = CATEGORY_IF_REFUSED.get(self.resource_type)
        if category and self.refusal == "unsupported" and "category=" not in self._query:
            self._query += f"&category={category}"
            await self._fetch_pages(fetcher)

    def note_narrowed(self) -> None:
        """Notes that the server may have left out, without saying so, what the token does not cover."""
        self.gap = self.gap or "the token's scope covers only some of these records"

    async def _fetch_pages(self, fetcher: "Fetcher") -> None:
        from dementia_risk.web.fetching import FetchFailed, NotListed

        superseded = 0
        try:
            if not self._next:
                first = await fetcher.get(self._query, FHIR_JSON)
                superseded = len(self.pages)
                self._start_counting()
                self.add(first)
            while self._next:
                self.add(await fetcher.get(self._next, FHIR_JSON))
        except FetchFailed as failure:
            self.gap = f"{self.gap}, and could not be fetched: {failure}"
            if not isinstance(failure, NotListed):
                self._note_refusal(failure.status)
        if self.gap is None:
            del self.pages[:superseded]
