"""The dashboard's SMART launch: the EHR signs the clinician in, and the service gathers the chart once.

No key opens these routes. The first two admit whom the EHR admits, and the third takes the pass they give.
"""

import contextlib
import secrets
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
from flask import Blueprint, Response, g, request

from dementia_risk.model.model import Model
from dementia_risk.records.fhir.banner import banner
from dementia_risk.web import bodies, limits, prefetch, schemas
from dementia_risk.web.auth.callers import PASS_PREFIX, note_launch
from dementia_risk.web.capacity import join_fetch_queue, slow
from dementia_risk.web.gathering import Access, gather_chart
from dementia_risk.web.problems import Problem, invalid, overloaded
from dementia_risk.web.responses import json_response
from dementia_risk.web.routes.assess import assess_entries
from dementia_risk.web.service import current_service
from dementia_risk.web.settings import PREFIX

if TYPE_CHECKING:
    from dementia_risk.web.auth.seals import Seals

T = TypeVar("T")

blueprint = Blueprint("smart", __name__, url_prefix="/launch")

# Anyone can begin a launch, so launches may take only some of the places that the hook also fetches in.
# Each step has its own, so that new launches never turn away a clinician who has signed in.
_STARTING = threading.Semaphore(limits.FETCH_AT_ONCE // 4)
_FINISHING = threading.Semaphore(limits.FETCH_AT_ONCE // 2)
_QUERY = schemas.AssessQuery(only=["model"])


class _Start(msgspec.Struct, forbid_unknown_fields=True):
    # Both go into an address, which has a limit, and a character may take twelve there.
    iss: Annotated[str, msgspec.Meta(max_length=1024)]
    launch: Annotated[str, msgspec.Meta(max_length=4096)]


class _Finish(msgspec.Struct, forbid_unknown_fields=True):
    sign_in: str
    state: str
    code: str
    iss: str | None = None


class _Assess(msgspec.Struct, forbid_unknown_fields=True):
    chart: str
    inputs: msgspec.Raw = msgspec.Raw(b"{}")


@blueprint.post("/start")
@slow()
def start() -> Response:
    """Takes `iss` and `launch`. Gives the EHR's sign-in `address`, and the `sign_in` to bring back."""
    seals, service = _seals(), current_service()
    asked = _read(_Start, limits.INLINE_BYTES)
    from dementia_risk.web.auth import smart  # PyJWT and httpx cost start-up time

    types = [*map(prefetch.resource_type, service.prefetch.values()), "Medication"]
    server = smart.listed_server(service.settings, asked.iss)
    discovered = service.discovered.get(server)
    if not (discovered and discovered.is_fresh):
        with _waiting_on_the_ehr(_STARTING):
            discovered = service.discovered[server] = smart.discover(service.settings, server)
    address, sign_in = smart.begin(service.settings, discovered, asked.iss, asked.launch, types)
    return json_response({"address": address, "sign_in": seals.sign_in.close(sign_in)})


@blueprint.post("/finish")
@slow()
def finish() -> Response:
    """Takes `sign_in` with the EHR's `state`, `code` and any `iss`. Gives a `pass` and the sealed `chart`."""
    seals, service = _seals(), current_service()
    asked = _read(_Finish, limits.INLINE_BYTES)
    from dementia_risk.web.auth import smart
    from dementia_risk.web.auth.seals import Chart, Pass

    sign_in = seals.sign_in.open(asked.sign_in)
    with _waiting_on_the_ehr(_FINISHING):
        grant = smart.finish(service.settings, sign_in, asked.state, asked.code, asked.iss)
    admitted = Pass(secrets.token_urlsafe(16), grant.user, f"Patient/{grant.patient_id}", sign_in.server)
    note_launch(admitted)
    g.is_launch = True  # for the audit file

    gathered = gather_chart(
        service, grant.patient_id, Access(sign_in.server, grant.access_token, grant.scope)
    )
    if gathered.timeline is None:
        raise Problem("not_found", "The EHR has no record of the patient that it launched with.")
    return json_response(
        {
            "pass": PASS_PREFIX + seals.passes.close(admitted),
            "chart": seals.chart.close(Chart(admitted.launch_id, gathered.timeline)),
            "patient": banner(gathered.pages, gathered.timeline.id),
            "models": [model.manifest.id for model in service.card_models],
            "gaps": gathered.gaps,
            "again": {"iss": sign_in.iss, "launch": sign_in.launch},
        }
    )


@blueprint.post("/assess")
@slow()
def assess() -> Response:
    """Takes the pass, its `chart` and any `inputs`. Answers as /v1/assess does, and calls no EHR."""
    seals = _seals()
    admitted = current_service().gate.admit_pass(request.headers.get("Authorization", ""))
    asked = _read(_Assess, limits.UPLOAD_BYTES)
    chart = seals.chart.open(asked.chart)
    if chart.launch_id != admitted.launch_id:
        raise Problem("unauthorized", "This pass is for another chart.")
    inputs = bodies.parse(bytes(asked.inputs))
    if not isinstance(inputs, dict):
        raise invalid("inputs", 'inputs must be an object, such as {"mmse": 27}.')
    return json_response(assess_entries(_models(), chart.timeline, None, inputs))


def _models() -> list[Model]:
    """The hook's models, so that the page agrees with the card, or the one that a what-if names."""
    service = current_service()
    model_id = schemas.load_query(_QUERY, request.args).get("model")
    return [service.model(model_id)] if model_id else service.card_models


def _seals() -> "Seals":
    seals = current_service().gate.seals
    if seals is None:
        raise Problem("not_found", f"SMART launch is not set up: the service needs {PREFIX}SMART_CLIENT_ID.")
    return seals


def _read(kind: type[T], limit_bytes: int) -> T:
    body = bodies.read_json(limit_bytes)
    try:
        return msgspec.json.decode(body, type=kind)
    except ValueError as error:
        raise Problem("malformed", f"The body is not what the dashboard sends: {error}.") from error


@contextlib.contextmanager
def _waiting_on_the_ehr(places: threading.Semaphore) -> Iterator[None]:
    if not places.acquire(blocking=False):
        raise overloaded()
    try:
        join_fetch_queue()
        yield
    finally:
        places.release()
