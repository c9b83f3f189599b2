"""The ways in which a FHIR server says that records are missing or withheld."""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec

from dementia_risk.errors import SettingsError
from dementia_risk.records.fhir import other_resources as other
from dementia_risk.records.fhir import resources as fhir
from dementia_risk.records.fhir.concepts import codes_of, label_of
from dementia_risk.records.fhir.resources import Concept
from dementia_risk.records.fhir.side_fields import listed

# In the place of a code: FHIR's data-absent-reason, HL7's null flavour, and the "no information" of the
# International Patient Summary, first in its own codes and then in SNOMED's.
_MASKED_CODES = {"masked", "MSK", "no-problem-info", "no-medication-info", "1287211007"}
_PART_OF_THE_RECORD = re.compile(
    "not contain the entire record|withheld|redacted|not authori[sz]ed|break.the.glass|confidential"
    "|may be (missing|incomplete)|not (yet )?complete|(been|were|items) (excluded|filtered|omitted)",
    re.IGNORECASE,
)
_WITHHELD_LABELS = {"REDACTED", "MASKED"}
# GP Connect's warnings on a List.
_LIST_WARNINGS = {"confidential-items", "data-in-transit", "data-awaiting-filing"}
_EMPTY_FOR_WANT_OF_DATA = {"withheld", "unavailable", "notasked", "notstarted", "closed"}
# The lists and sections in which dementia would be found, by title or by LOINC code.
_COULD_HOLD_DEMENTIA = re.compile(r"problem|diagnos[ie]s|medicat|11450-4|10160-0", re.IGNORECASE)


class _Extension(fhir.Element, frozen=True):
    value_code: str | None = None
    value_coding: fhir.Coding | None = None
    value_codeable_concept: Concept | None = None

    @property
    def codes(self) -> set[str]:
        codings = Concept((self.value_coding,)) if self.value_coding else self.value_codeable_concept
        return {str(self.value_code), *(code for _, code in codes_of(codings))}


class _Section(fhir.Element, frozen=True):
    title: Any = None
    code: Any = None
    empty_reason: Any = None


def is_failure(issues: Iterable[fhir.Issue]) -> bool:
    """Whether an outcome says that records are missing or withheld, whatever else the search found."""
    return any(
        issue.severity in ("error", "fatal")
        or issue.code in ("incomplete", "too-costly", "timeout", "throttled")
        or withholds(issue)
        for issue in issues
    )


def withholds(issue: fhir.Issue) -> bool:
    """Whether an issue says that records were kept back, and the site has not called it routine."""
    wording = _wording(issue)
    # Epic says so under the general code `processing`.
    says_so = issue.code in ("suppressed", "forbidden") or _PART_OF_THE_RECORD.search(wording)
    return bool(says_so) and wording not in routine_warnings()


def _wording(issue: fhir.Issue) -> str:
    """The most exact words of an issue, since one code may stand for whatever a server withholds."""
    details = fhir.salvage(issue.details, Concept) or Concept()
    codes = [coding.code for coding in details.coding or ()]
    return str(next(filter(None, (issue.diagnostics, details.text, *codes)), issue.code)).strip()


def routine_warnings() -> frozenset[str]:
    """The warnings that, by the site's word in DEMENTIA_RISK_ROUTINE_WARNINGS, hide nothing that we read."""
    return _listed_warnings(os.environ.get("DEMENTIA_RISK_ROUTINE_WARNINGS", "").strip())


@cache
def _listed_warnings(setting: str) -> frozenset[str]:
    try:
        return frozenset(map(str.strip, msgspec.json.decode(setting or "[]", type=list[str])))
    except msgspec.DecodeError as error:
        raise SettingsError(
            f'DEMENTIA_RISK_ROUTINE_WARNINGS: {error}. Give a JSON list such as ["The whole warning."].'
        ) from error


def is_withheld(record: fhir.Condition | fhir.MedicationUse) -> bool:
    """Whether the server has kept back what the diagnosis or the medicine is."""
    code = record.code if isinstance(record, fhir.Condition) else record.medication_codeable_concept
    if any(written in _MASKED_CODES for _, written in codes_of(code)):
        return True
    if code == Concept():
        return True  # only an extension is left, which says why the code is absent
    if code is not None:
        return False
    labels = _security_labels(record)
    # A summary may leave out a Condition's code, but always says which medicine an order is for.
    is_cut = isinstance(record, fhir.Condition) and "SUBSETTED" in labels
    return is_cut or bool(labels & _WITHHELD_LABELS)


def is_redacted(bundle: fhir.Bundle) -> bool:
    """Whether a Bundle is labelled as one from which records were taken out."""
    return bool(_security_labels(bundle) & _WITHHELD_LABELS - routine_warnings())


def says_records_are_missing(resource: other.Other) -> bool:
    """Whether a List, or a section of a document, says that diagnoses or medicines are not all there."""
    if isinstance(resource, other.List):
        codes = {code for each in listed(resource.extension, _Extension) for code in each.codes}
        warnings = codes & _LIST_WARNINGS
        as_section = _Section(resource.title, resource.code, resource.empty_reason)
        return bool(warnings - routine_warnings()) or _lacks_records(as_section)
    if isinstance(resource, other.Composition):
        return any(map(_lacks_records, listed(resource.section, _Section)))
    return False


def _lacks_records(section: _Section) -> bool:
    reasons = {code for reason in listed(section.empty_reason, Concept) for _, code in codes_of(reason)}
    subject = f"{section.title} {[label_of(code) for code in listed(section.code, Concept)]}"
    return bool(reasons & _EMPTY_FOR_WANT_OF_DATA and _COULD_HOLD_DEMENTIA.search(subject))


def _security_labels(resource: fhir.Resource) -> set[str]:
    return {str(label.code) for label in listed(resource.meta and resource.meta.security, fhir.Coding)}
