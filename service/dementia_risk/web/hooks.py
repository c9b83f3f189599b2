"""CDS Hooks 2.0: discovery, `patient-view` and feedback."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from flask import Blueprint

from dementia_risk.errors import DataError, SettingsError
from dementia_risk.model.as_of import parse_as_of
from dementia_risk.model.scoring import Model
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.fhir_chart import read_chart
from dementia_risk.web import bodies, cards, limits, metrics, prefetch
from dementia_risk.web.charts import assess_and_count
from dementia_risk.web.exchange import Exchange, Reply, encode, reply
from dementia_risk.web.problems import Problem
from dementia_risk.web.settings import PREFIX, Settings

SERVICE_ID = "dementia-risk"
_CLINICIANS = ("Practitioner", "PractitionerRole")

blueprint = Blueprint("hooks", __name__, url_prefix="/cds-services")

T = TypeVar("T")
Id = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.ID_CHARACTERS)]


class HookContext(msgspec.Struct, rename="camel"):
    user_id: str
    patient_id: Id


class FhirAuthorization(msgspec.Struct):
    access_token: str


class HookCall(msgspec.Struct, rename="camel"):
    hook: Literal["patient-view"]
    context: HookContext
    fhir_server: str | None = None
    fhir_authorization: FhirAuthorization | None = None
    prefetch: dict[str, msgspec.Raw] | None = None


class ReasonCoding(msgspec.Struct):
    code: str | None = None


class OverrideReason(msgspec.Struct):
    reason: ReasonCoding | None = None


class CardFeedback(msgspec.Struct, rename="camel"):
    card: str
    outcome: Literal["accepted", "overridden"]
    override_reason: OverrideReason | None = None


class Feedback(msgspec.Struct):
    feedback: list[CardFeedback]


def check_settings(settings: Settings, models: Mapping[str, Model]) -> None:
    if unknown := [name for name in settings.card_models if name not in models]:
        raise SettingsError(
            f"{PREFIX}CARD_MODELS names {unknown[0]}, but the models are {', '.join(models)}."
        )
    try:
        parse_as_of(None)
    except DataError as error:
        raise SettingsError(f"{PREFIX}AS_OF: {error}") from error


@blueprint.get("")
def discovery(exchange: Exchange) -> Reply:
    service = {
        "id": SERVICE_ID,
        "hook": "patient-view",
        "title": "Dementia risk",
        "description": "Shows one card when a chart holds signs of impairment or a raised risk of dementia.",
        "prefetch": exchange.service.prefetch,
    }
    return reply(encode({"services": [service]}))


@blueprint.post(f"/{SERVICE_ID}")
def patient_view(exchange: Exchange) -> Reply:
    body = exchange.body(limits.UPLOAD_BYTES)
    exchange.move_to("compute")
    call = _decode(body, HookCall)
    # A patient or proxy must not meet this number alone in a portal. `userId` may be a full URL.
    if call.context.user_id.rpartition("/")[0].rpartition("/")[2] not in _CLINICIANS:
        return _cards("not_clinician")
    card = _card(exchange, call, _searches(exchange, call))
    if card is None:
        return _cards("no_card")
    return _cards("silent_card") if exchange.service.settings.silent else _cards("card", card)


@blueprint.post(f"/{SERVICE_ID}/feedback")
def feedback(exchange: Exchange) -> Reply:
    for item in _decode(exchange.body(limits.RECORD_BYTES), Feedback).feedback:
        code = item.override_reason and item.override_reason.reason and item.override_reason.reason.code
        # Only our own codes become labels. A clinician's comment is never read.
        reason = code if code in cards.OVERRIDE_REASONS else "other" if code else "none"
        metrics.FEEDBACK.labels(item.outcome, reason).inc()
    return reply(b"{}")


def _decode(body: bytes, kind: type[T]) -> T:
    bodies.check_structure(body)
    try:
        return msgspec.json.decode(bodies.without_mark(body), type=kind)
    except ValueError as error:
        raise Problem("malformed", f"The body is not what CDS Hooks 2.0 sends here: {error}.") from error


def _searches(exchange: Exchange, call: HookCall) -> dict[str, prefetch.Search]:
    settings = exchange.service.settings
    searches = prefetch.from_prefetch(exchange.service.prefetch, call.prefetch or {}, call.context.patient_id)
    if call.fhir_server and settings.fhir_servers and any(search.gap for search in searches.values()):
        exchange.move_to("fetch")
        from dementia_risk.web.fetching import Fetcher

        token = call.fhir_authorization.access_token if call.fhir_authorization else None
        base = call.fhir_server.rstrip("/") + "/"
        prefetch.fetch_gaps(
            searches.values(), Fetcher(settings.fhir_servers, base, token, settings.fetch_seconds)
        )
    return searches


def _card(exchange: Exchange, call: HookCall, searches: dict[str, prefetch.Search]) -> dict[str, Any] | None:
    gaps = {key: search for key, search in searches.items() if search.gap}
    unchecked = {search.resource_type for search in gaps.values()}
    if unchecked & prefetch.REQUIRED_TYPES:
        metrics.HOOK_CALLS.labels("chart_incomplete").inc()
        raise Problem(
            "chart_incomplete",
            "The chart is incomplete. Prefetch it whole, or send a `fhirServer` that is listed in "
            f"{PREFIX}FHIR_SERVERS.",
            errors=[{"input": key, "message": f"{key}: {search.gap}."} for key, search in gaps.items()],
        )
    if not any(search.pages for search in searches.values() if search.resource_type == "Patient"):
        return None
    timeline = read_chart(
        [page for search in searches.values() for page in search.pages],
        patient_id=call.context.patient_id,
        complete={search.resource_type for search in searches.values()} - unchecked,
        keep_codes=needs_codes(exchange.service.models.values()),
    )
    service = exchange.service
    assessment = assess_and_count(exchange, list(service.models.values()), timeline)
    return cards.card_for(assessment, service.models, service.settings, sorted(unchecked))


def _cards(outcome: str, *shown: dict[str, Any]) -> Reply:
    metrics.HOOK_CALLS.labels(outcome).inc()
    return reply(encode({"cards": shown}))
