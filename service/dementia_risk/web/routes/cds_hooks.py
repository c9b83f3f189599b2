"""CDS Hooks 2.0: discovery, `patient-view` and feedback."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import msgspec
from flask import Blueprint

from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError, SettingsError
from dementia_risk.model.scoring import Model
from dementia_risk.outputs import card as cards
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.web import bodies, limits, metrics, prefetch
from dementia_risk.web.exchange import Exchange, Reply, encode, reply
from dementia_risk.web.problems import Problem
from dementia_risk.web.routes.assess import assess_and_count
from dementia_risk.web.settings import PREFIX, Settings

if TYPE_CHECKING:
    from dementia_risk.web.fetching import Fetcher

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
    card = _card(exchange, call)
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


def _fetcher(exchange: Exchange, call: HookCall) -> "Fetcher | None":
    settings = exchange.service.settings
    if not (call.fhir_server and settings.fhir_servers):
        return None
    exchange.move_to("fetch")
    from dementia_risk.web.fetching import Fetcher

    token = call.fhir_authorization.access_token if call.fhir_authorization else None
    return Fetcher(settings.fhir_servers, call.fhir_server.rstrip("/") + "/", token, settings.fetch_seconds)


def _card(exchange: Exchange, call: HookCall) -> dict[str, Any] | None:
    service, patient_id = exchange.service, call.context.patient_id
    searches = prefetch.from_prefetch(service.prefetch, call.prefetch or {}, patient_id)
    fetcher = None
    if any(search.gap for search in searches.values()) and (fetcher := _fetcher(exchange, call)):
        prefetch.fetch_gaps(searches.values(), fetcher)
    gaps = {key: search.gap for key, search in searches.items() if search.gap}
    unchecked = {searches[key].resource_type for key in gaps}
    if unchecked & prefetch.REQUIRED_TYPES:
        raise _incomplete({key: f"{key}: {gap}." for key, gap in gaps.items()})
    if not any(search.pages for search in searches.values() if search.resource_type == "Patient"):
        return None
    pages = [page for search in searches.values() for page in search.pages]
    read = partial(
        read_chart,
        patient_id=patient_id,
        complete={search.resource_type for search in searches.values()} - unchecked,
        keep_codes=needs_codes(service.models.values()),
    )
    timeline = read(pages)
    if timeline.lacking_medications and (fetcher := fetcher or _fetcher(exchange, call)):
        timeline = read([*pages, *prefetch.fetch_medications(timeline.lacking_medications, fetcher)])
    assessment = assess_and_count(exchange, list(service.models.values()), timeline)
    # Silence would read as a low risk, unless what was found already decides the answer.
    failed = sorted(timeline.failed - {"service"})
    if failed and not (assessment.advice or cards.is_settled(assessment)):
        raise _incomplete({domain: timeline.gaps[domain] for domain in failed})
    return cards.card_for(assessment, service.models, service.settings, sorted(unchecked))


def _incomplete(reasons: Mapping[str, str]) -> Problem:
    metrics.HOOK_CALLS.labels("chart_incomplete").inc()
    return Problem(
        "chart_incomplete",
        "The chart is incomplete. Prefetch it whole, or send a `fhirServer` that is listed in "
        f"{PREFIX}FHIR_SERVERS.",
        errors=[{"input": name, "message": reason} for name, reason in reasons.items()],
    )


def _cards(outcome: str, *shown: dict[str, Any]) -> Reply:
    metrics.HOOK_CALLS.labels(outcome).inc()
    return reply(encode({"cards": shown}))
