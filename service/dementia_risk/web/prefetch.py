"""What the hook asks the EHR for, whether each answer is whole, and fetching the rest."""

import asyncio
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote

import msgspec

from dementia_risk.assessment.assessment import every_check
from dementia_risk.clinical.derivation import Latest
from dementia_risk.errors import SettingsError
from dementia_risk.model.model import Model
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.web import limits
from dementia_risk.web.responses import FHIR_JSON
from dementia_risk.web.settings import PREFIX, Settings

if TYPE_CHECKING:
    from dementia_risk.web.fetching import Fetcher

PATIENT_TOKEN = "{{context.patientId}}"
# Dementia or a low MMSE could hide in any of these. The other searches only refine an answer.
REQUIRED_TYPES = frozenset(("Patient", "Condition", "MedicationRequest", "Observation"))
_WHOLE_DOMAINS = {
    "measurement": ("measurements", "Observation?category=laboratory,vital-signs&"),
    "observation": ("answers", "Observation?category=survey,social-history&"),
    "procedure": ("procedures", "Procedure?"),
}
# Only a plain id may become part of an address.
_MEDICATION = re.compile(r"Medication/\w[\w.-]*(/_history/\w[\w.-]*)?", re.ASCII)


def templates(settings: Settings, models: Iterable[Model]) -> dict[str, str]:
    """US Core's searches: vendors refuse Observation without a code, and orders without an intent."""
    patient, models = f"patient={PATIENT_TOKEN}", list(models)
    codes = quote(",".join(_observation_codes(models)), safe=",:/")
    defaults = {
        "patient": f"Patient/{PATIENT_TOKEN}",
        "conditions": f"Condition?{patient}",
        "medications": f"MedicationRequest?{patient}&intent=order,plan&_include=MedicationRequest:medication",
        "observations": f"Observation?{patient}&code={codes}",
        "encounters": f"Encounter?{patient}",
        "referrals": f"ServiceRequest?{patient}",
    }
    # A sequence model reads every record of its domains, and would take a part for the whole.
    read = {domain for model in models for domain in model.checks.coded_domains}
    whole = {key: f"{search}{patient}" for domain, (key, search) in _WHOLE_DOMAINS.items() if domain in read}
    chosen = {key: template for key, template in (defaults | whole | settings.prefetch).items() if template}
    for key, template in chosen.items():
        if not re.match(r"[A-Za-z]+[/?]", template) or re.findall(r"{{.*?}}", template) != [PATIENT_TOKEN]:
            raise SettingsError(f"{PREFIX}PREFETCH: write {key} like Condition?patient={PATIENT_TOKEN}.")
    if lacking := (REQUIRED_TYPES - set(map(resource_type, chosen.values()))) | (whole.keys() - chosen):
        raise SettingsError(f"{PREFIX}PREFETCH must keep a template for {', '.join(sorted(lacking))}.")
    return chosen


def _observation_codes(models: list[Model]) -> list[str]:
    """The `system|code` tokens of an Observation search that finds all that an assessment reads."""
    sets = code_sets()
    charts = [rule.chart for checks in every_check(models) for rule in checks.rules]
    wanted = [sets.sets[chart.code_set] for chart in charts if isinstance(chart, Latest)]
    listed = [pair for code_set in wanted for pair in [*code_set.codes.items(), *code_set.panels.items()]]
    listed.append(("snomed", sets.sets["memory_complaint"].codes["snomed"]))
    tokens = {
        f"{sets.system_names.get(system, [system])[0]}|{code}"
        for system, codes in listed
        for code in codes.split()
        if system not in ("omop", "source")
    }
    return sorted(tokens)


def resource_type(template: str) -> str:
    """The FHIR type that a prefetch template asks for."""
    return re.split(r"[/?]", template)[0]


class _Link(msgspec.Struct):
    relation: str | None = None
    url: str | None = None


class _Resource(msgspec.Struct, rename="camel"):
    resource_type: str | None = None
    id: str | None = None
    issue: list[fhir.Issue] | None = None


class _Entry(msgspec.Struct):
    resource: _Resource | None = None


class _Page(_Resource):
    total: int | None = None
    link: list[_Link] | None = None
    entry: list[_Entry] | None = None


class Search:
    """One prefetch key. `gap` says why it is not whole, and is None once it is."""

    def __init__(self, template: str, patient_id: str) -> None:
        self.resource_type = resource_type(template)
        self._query = template.replace(PATIENT_TOKEN, quote(patient_id, safe=""))
        self._begin("it was not prefetched")

    def _begin(self, gap: str) -> None:
        self.gap: str | None = gap
        self.pages: list[bytes | msgspec.Raw] = []
        self._next: str | None = None
        self._matches: set[object] = set()
        self._total = 0

    def add(self, document: bytes | msgspec.Raw) -> None:
        """Takes one page of the answer, and notes whether the search is now whole."""
        try:
            page = msgspec.json.decode(document, type=_Page)
        except ValueError:
            return self._begin("the answer is not a FHIR resource")
        found = [entry.resource for entry in page.entry or () if entry.resource]
        if page.resource_type not in ("Bundle", "Patient" if self.resource_type == "Patient" else "Bundle"):
            return self._begin("the search failed")
        matches = {each.id or object() for each in found if each.resource_type == self.resource_type}
        issues = [issue for resource in found for issue in resource.issue or ()]
        if fhir.is_failure(issues):
            return self._begin("the search failed")
        self.pages.append(document)
        self._matches |= matches
        self._total = max(self._total, page.total or 0)
        self._next = next((link.url for link in page.link or () if link.relation == "next"), None)
        if self._next:
            self.gap = "it has more pages"
        elif len(self._matches) < self._total:
            self.gap = f"it holds {len(self._matches)} of {self._total} matches"
        else:
            self.gap = None

    async def finish(self, fetcher: "Fetcher") -> None:
        """Fetches the pages that are still missing."""
        from dementia_risk.web.fetching import FetchFailed

        try:
            if not self._next:
                first = await fetcher.get(self._query, FHIR_JSON)
                self._begin("it was not prefetched")
                self.add(first)
            while self._next:
                self.add(await fetcher.get(self._next, FHIR_JSON))
        except FetchFailed as failure:
            self.gap = f"{self.gap}, and could not be fetched: {failure}"


def from_prefetch(
    chosen: Mapping[str, str], prefetch: Mapping[str, msgspec.Raw], patient_id: str
) -> dict[str, Search]:
    """A search for each template, holding whatever the EHR prefetched for it."""
    searches = {key: Search(template, patient_id) for key, template in chosen.items()}
    for key in searches.keys() & prefetch.keys():
        if prefetch[key] == msgspec.Raw(b"null"):
            searches[key].gap = None  # the EHR looked, and there is none
        else:
            searches[key].add(prefetch[key])
    return searches


def fetch_gaps(searches: Iterable[Search], fetcher: "Fetcher") -> None:
    """Finishes every search that is not whole, side by side."""
    fetcher.run(lambda: asyncio.gather(*(search.finish(fetcher) for search in searches if search.gap)))


def fetch_medications(references: Iterable[str], fetcher: "Fetcher") -> list[bytes]:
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
