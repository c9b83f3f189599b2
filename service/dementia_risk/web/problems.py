"""A refused request, and its two forms: RFC 9457 problem details, and an OperationOutcome under /fhir."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

from dementia_risk.clinical.findings import ShownFinding
from dementia_risk.model.result import InputError, ModelReference

# Each code's HTTP status and FHIR issue type.
CODES = {
    "malformed": (400, "structure"),
    "unauthorized": (401, "login"),
    "not_found": (404, "not-found"),
    "method_not_allowed": (405, "not-supported"),
    "timeout": (408, "timeout"),
    "chart_incomplete": (412, "incomplete"),
    "too_large": (413, "too-long"),
    "unsupported_media_type": (415, "not-supported"),
    "invalid": (422, "invalid"),
    "ineligible": (422, "business-rule"),
    "insufficient_data": (422, "required"),
    "internal": (500, "exception"),
    "overloaded": (503, "throttled"),
}
_HEADERS = {"unauthorized": [("WWW-Authenticate", "Bearer")], "overloaded": [("Retry-After", "1")]}


class ProblemDetails(TypedDict):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[InputError]
    advice: list[str]
    model: NotRequired[ModelReference]
    warnings: NotRequired[list[str]]
    # From /v1/assess: the refused values, in clinicians' words.
    findings: NotRequired[list[ShownFinding]]
    # For a table whose sheet or columns the caller must settle: the match that /v1/tables/match proposes.
    match: NotRequired[dict[str, Any]]


class Problem(Exception):
    def __init__(
        self,
        code: str,
        detail: str,
        *,
        errors: Sequence[InputError] = (),
        advice: Sequence[str] = (),
        model: ModelReference | None = None,
        warnings: Sequence[str] = (),
        findings: Sequence[ShownFinding] = (),
        headers: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.status, self._issue_type = CODES[code]
        self.headers = headers or _HEADERS.get(code, [])
        self.details: ProblemDetails = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": code,
            "detail": detail,
            "errors": list(errors),
            "advice": list(advice),
        }
        if model:
            self.details["model"] = model
        if warnings:
            self.details["warnings"] = list(warnings)
        if findings:
            self.details["findings"] = list(findings)

    @property
    def operation_outcome(self) -> dict[str, object]:
        issue = {"severity": "error", "code": self._issue_type, "diagnostics": self.details["detail"]}
        return {"resourceType": "OperationOutcome", "issue": [issue]}


def refusal(code: str, errors: Sequence[InputError], **context: Any) -> Problem:
    """The problem for a record that gets no number, with its errors."""
    return Problem(code, " ".join(error["message"] for error in errors), errors=errors, **context)


def invalid(name: str, message: str) -> Problem:
    """The problem for one invalid member or parameter."""
    return refusal("invalid", [{"input": name, "message": message}])


def overloaded() -> Problem:
    """The problem for a full queue."""
    return Problem("overloaded", "The service is at its limit. Try again shortly.")
