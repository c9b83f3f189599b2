"""CDS Hooks 2.0: discovery, `patient-view` and feedback."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import msgspec
from flask import Blueprint, Response, g

from dementia_risk.assessment.interruption import calls_for_card, silence_would_mislead
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError, SettingsError
from dementia_risk.model.model import Model
from dementia_risk.outputs import card as cards
from dementia_risk.outputs.audit_event import CardFeedback
from dementia_risk.outputs.referral import ReferralCodes, suggestion_id
from dementia_risk.web import bodies, limits, metrics, schemas
from dementia_risk.web.capacity import slow
from dementia_risk.web.gathering import Access, gather_chart
from dementia_risk.web.problems import Problem
from dementia_risk.web.responses import json_response
from dementia_risk.web.routes.assess import assess_and_count
from dementia_risk.web.service import current_service
from dementia_risk.web.settings import PREFIX, Settings

SERVICE_ID = "dementia-risk"
_CLINICIANS = ("Practitioner", "PractitionerRole")

blueprint = Blueprint("cds_hooks", __name__, url_prefix="/cds-services")

_Prefetch = dict[str, msgspec.Raw] | None
_HOOK_CALL = schemas.HookCall()
_FEEDBACK = schemas.Feedback()
_MEMBERS_READ = {
    field.data_key or name for schema in (_HOOK_CALL, _FEEDBACK) for name, field in schema.fields.items()
}


def check_settings(settings: Settings, models: Mapping[str, Model]) -> None:
    """Refuses the hook's settings at start-up, so that no clinician's call meets the fault."""
    if unknown := [name for name in settings.card_models if name not in models]:
        raise SettingsError(
            f"{PREFIX}CARD_MODELS names {unknown[0]}, but the models are {', '.join(models)}."
        )
    try:
        parse_as_of(None)
    except DataError as error:
        raise SettingsError(f"{PREFIX}AS_OF: {error}") from error


@blueprint.get("")
def discovery() -> Response:
    """Describes the service and what it wants prefetched."""
    service = {
        "id": SERVICE_ID,
        "hook": "patient-view",
        "title": "Dementia risk",
        "description": "Shows one card when a chart holds signs of impairment or a raised risk of dementia.",
        "prefetch": current_service().prefetch,
    }
    return json_response({"services": [service]})


@blueprint.post(f"/{SERVICE_ID}")
@slow()
def patient_view() -> Response:
    """Takes a hook call, and gives one card or none."""
    call = schemas.load_cds_hooks(_HOOK_CALL, _read_members(limits.UPLOAD_BYTES))
    g.user, g.patient = call["context"]["user_id"], call["context"]["patient_id"]
    # A patient or proxy must not meet this number alone in a portal. `userId` may be a full URL.
    if call["context"]["user_id"].rpartition("/")[0].rpartition("/")[2] not in _CLINICIANS:
        return _cards("not_clinician")
    service = current_service()
    settings = service.settings
    models = service.card_models
    granted = call["fhir_authorization"] or {}
    access = Access(call["fhir_server"], granted.get("access_token"), granted.get("scope"))
    timeline, gaps, _ = gather_chart(service, call["context"]["patient_id"], access, call["prefetch"])
    if timeline is None:
        return _cards("no_card")
    assessment = assess_and_count(models, timeline)
    if calls_for_card(assessment, settings.card_band, any_horizon=bool(settings.card_models)):
        if settings.silent:
            return _cards("silent_card")
        launch_url = settings.public("/launch") if settings.smart_client_id else None
        referral_codes = ReferralCodes(settings.referral_code, settings.referral_category)
        g.card = cards.card_for(assessment, service.models, launch_url, referral_codes)
        return _cards("card", g.card)
    if silence_would_mislead(assessment):
        raise _incomplete(gaps)
    return _cards("no_card")


@blueprint.post(f"/{SERVICE_ID}/feedback")
def feedback() -> Response:
    """Counts what clinicians did with cards, and leaves it for the audit file."""
    items = schemas.load_cds_hooks(_FEEDBACK, _read_members(limits.RECORD_BYTES))["feedback"]
    g.feedback = list(map(_card_feedback, items))
    for item in g.feedback:
        metrics.FEEDBACK.labels(item.outcome, item.reason).inc()
    return json_response({})


def _card_feedback(item: dict[str, Any]) -> CardFeedback:
    """Only a uuid, a time and our own codes are kept. A clinician's comment is never read."""
    card = acted_at = None
    with suppress(ValueError):
        card = UUID(item["card"])
    with suppress(ValueError, OverflowError):
        stated = datetime.fromisoformat(item["outcome_timestamp"] or "")
        acted_at = stated.astimezone(UTC) if stated.tzinfo else None
    accepted = [suggestion["id"] for suggestion in item["accepted_suggestions"] or ()]
    if card and item["outcome"] == "accepted" and suggestion_id(card) in accepted:
        reason = "draft-referral"
    else:
        reason = _reason_label(item["override_reason"] or item["override_reasons"])
    return CardFeedback(card, item["outcome"], reason, acted_at)


def _reason_label(override: dict[str, Any] | None) -> str:
    if not (override and override["reason"] and override["reason"]["code"]):
        return "none"
    code = override["reason"]["code"]
    return code if code in cards.OVERRIDE_REASONS else "other"


def _read_members(limit_bytes: int) -> dict[str, Any]:
    """The body's members. Each prefetched search stays raw bytes, for the chart reader."""
    body = bodies.read_json(limit_bytes)
    try:
        members = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
        return {
            name: msgspec.json.decode(value, type=_Prefetch if name == "prefetch" else Any)
            for name, value in members.items()
            if name in _MEMBERS_READ
        }
    except ValueError as error:
        raise schemas.not_cds_hooks(f"{error}.") from error


def _incomplete(reasons: Mapping[str, str]) -> Problem:
    _note_outcome("chart_incomplete")
    return Problem(
        "chart_incomplete",
        "The chart is incomplete. Prefetch it whole, or send a `fhirServer` that is listed in "
        f"{PREFIX}FHIR_SERVERS.",
        errors=[{"input": name, "message": reason} for name, reason in reasons.items()],
    )


def _cards(outcome: str, *shown: dict[str, Any]) -> Response:
    _note_outcome(outcome)
    return json_response({"cards": shown})


def _note_outcome(outcome: str) -> None:
    metrics.HOOK_CALLS.labels(outcome).inc()
    g.hook_outcome = outcome
