"""Writes who was shown what, and what they did with it, as FHIR R4 AuditEvents."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import UUID, uuid4

from dementia_risk.assessment.assessment import Assessment
from dementia_risk.model.result import Result
from dementia_risk.outputs.canonical import canonical

Json = dict[str, Any]

_HL7 = "http://terminology.hl7.org/CodeSystem"
# Longer than any vendor's address of a user, and short enough that no caller can fill the disk in one line.
_LONGEST_REFERENCE = 512


class Call(NamedTuple):
    """The request that an event belongs to."""

    route: str
    status: int
    request_id: str
    # The application, as the log names it.
    caller: str
    # The person, where the EHR named one.
    user: str | None
    # The FHIR server that a launch came from, on which the user and the patient have their ids.
    ehr: str | None
    # The names of the inputs that the caller gave, so that a what-if is not taken for the chart's answer.
    inputs_given: Iterable[str]


class CardFeedback(NamedTuple):
    """What a clinician did with one card."""

    # None where the EHR named something that cannot be one of our cards.
    card: UUID | None
    outcome: str
    reason: str
    acted_at: datetime | None


def assessment_event(
    call: Call, patient: str | None, assessment: Assessment | None, shown: str, card: Json | None
) -> Json:
    """The event for one patient. `shown` says what the caller got, and `card` is the card if one was sent."""
    entities = []
    if patient:
        entities.append(
            {
                "what": _reference(patient),
                "type": {"system": f"{_HL7}/audit-entity-type", "code": "1", "display": "Person"},
                "role": {"system": f"{_HL7}/object-role", "code": "1", "display": "Patient"},
            }
        )
    if card:
        details = [("summary", card["summary"])]
        details += [("suggestion", suggestion["uuid"]) for suggestion in card.get("suggestions", ())]
        entities.append(_entity("card", details, card["uuid"]))
    if assessment:
        entities.append(_summary_entity(assessment))
        entities += map(_model_entity, assessment.results)
    return _event(call, shown, entities)


def feedback_event(call: Call, feedback: CardFeedback) -> Json:
    """The event for one item of feedback. The card's uuid ties it to the event that showed the card."""
    details = [("outcome", feedback.outcome), ("reason", feedback.reason)]
    event = _event(call, "feedback", [_entity("card", details, feedback.card)])
    if feedback.acted_at:
        event["period"] = {"start": feedback.acted_at.isoformat(), "end": feedback.acted_at.isoformat()}
    return event


def _event(call: Call, kind: str, entities: list[Json]) -> Json:
    agents: list[Json] = [{"who": {"identifier": {"value": call.caller}}, "requestor": not call.user}]
    if call.user:
        agents.insert(0, {"who": _reference(call.user), "requestor": True})
    request = [("route", call.route), ("status", call.status), ("id", call.request_id), ("ehr", call.ehr)]
    request += [("input_given", name) for name in call.inputs_given]
    return {
        "resourceType": "AuditEvent",
        "id": str(uuid4()),
        "type": {"system": f"{_HL7}/audit-event-type", "code": "rest"},
        "subtype": [{"system": canonical("CodeSystem/audit-event"), "code": kind}],
        "action": "E",
        "recorded": datetime.now(UTC).isoformat(),
        "outcome": _outcome_code(call.status),
        "agent": agents,
        "source": {"observer": {"display": "Dementia Risk"}},
        "entity": [*entities, _entity("request", request)],
    }


def _outcome_code(status: int) -> str:
    """FHIR's codes for success, a minor failure and a serious one."""
    if status < 400:
        return "0"
    return "4" if status < 500 else "8"


def _summary_entity(assessment: Assessment) -> Json:
    """Findings go in by code, since their texts may quote a chart."""
    summary = assessment.summary
    details = [(key, summary.get(key)) for key in ("state", "reason", "lead", "band", "headline")]
    details += [("finding", found["code"]) for found in summary["findings"]]
    details += [("next_step", step["code"]) for step in summary["next_steps"]]
    return _entity("summary", details)


def _model_entity(result: Result) -> Json:
    details = [(key, result.get(key)) for key in ("status", "as_of", "probability", "estimate", "band")]
    return _entity("model", [*result["model"].items(), *details])


def _entity(name: str, details: Iterable[tuple[str, object]], uuid: UUID | str | None = None) -> Json:
    entity: Json = {
        "name": name,
        "detail": [{"type": key, "valueString": str(value)} for key, value in details if value is not None],
    }
    if uuid:
        entity["what"] = {"identifier": {"system": "urn:ietf:rfc:3986", "value": f"urn:uuid:{uuid}"}}
    return entity


def _reference(target: str) -> Json:
    """Escaped as a URL is, so that whatever an EHR sends makes a valid reference."""
    return {"reference": quote(target[:_LONGEST_REFERENCE], safe="/:@", errors="replace")}
