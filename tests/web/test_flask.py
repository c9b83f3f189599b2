"""The app is an ordinary Flask app, under the test client and under our own server alike."""

import asyncio
import json
import threading

import httpx
import pytest
from flask import Response, abort, g, request, stream_with_context
from werkzeug.exceptions import ClientDisconnected

from dementia_risk.web import limits
from dementia_risk.web.capacity import slow
from dementia_risk.web.server.adapter import Adapter
from tests.web.patients import BATCH, HOOK, SCORE, THIN, chart, hook_call

RECORD = json.dumps({"inputs": THIN}).encode()
PADDING = b" " * (3 * limits.INLINE_BYTES)


@pytest.fixture
def app(client):
    return client.application


def served(app, method, path, **details):
    """One request through the server's adapter, with no socket."""

    async def call():
        transport = httpx.ASGITransport(Adapter(app, stall_seconds=10))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.request(method, path, **details)

    return asyncio.run(call())


def every_route(app):
    for rule in app.url_map.iter_rules():
        path = rule.rule.replace("<model_id>", "thin").replace("<path:name>", "main.js")
        yield "POST" if "POST" in rule.methods else "GET", path


def test_a_sites_own_guard_blocks_every_route_and_its_own_header_is_on_every_answer(app, client):
    app.before_request(lambda: abort(403))

    @app.after_request
    def mark(response):
        response.headers["X-Site"] = "ours"
        return response

    for method, path in every_route(app):
        for answer in (client.open(path, method=method), served(app, method, path, content=RECORD)):
            assert (answer.status_code, answer.headers["X-Site"]) == (403, "ours"), path


def test_a_sites_own_error_handler_words_its_errors(app, client):
    app.register_error_handler(404, lambda error: ({"lost": True}, 404))
    assert client.get("/nothing").json == {"lost": True}


def test_a_sites_own_route_needs_a_key_and_knows_its_caller(client_with):
    client = client_with(api_keys=("key",))
    client.application.add_url_rule("/me", "me", lambda: g.caller)
    assert client.get("/me").status_code == 401
    assert client.get("/me", headers={"Authorization": "Bearer key"}).text == "key-1"


@pytest.mark.parametrize(
    ("path", "body", "is_inline"),
    [
        (SCORE, RECORD, True),
        (SCORE, RECORD + PADDING, False),
        (BATCH, b'{"records": [%s]}' % RECORD, False),
        ("/v1/assess", RECORD + PADDING, False),
        (HOOK, json.dumps(hook_call(chart())).encode(), False),
    ],
    ids=["record", "large record", "batch", "assess", "hook"],
)
def test_the_app_runs_once_in_the_right_place_and_a_hook_may_read_the_body(app, path, body, is_inline):
    seen = []

    @app.before_request
    def watch():
        seen.append((request.get_data(), threading.current_thread() is threading.main_thread()))

    assert served(app, "POST", path, content=body).status_code == 200
    assert seen == [(body, is_inline)]


@pytest.mark.parametrize(("over", "status"), [(0, 200), (1, 413)])
def test_a_chunked_body_is_never_cut_to_fit_the_limit(app, over, status):
    async def chunks():
        yield RECORD
        yield b" " * (limits.RECORD_BYTES - len(RECORD) + over)

    assert served(app, "POST", SCORE, content=chunks()).status_code == status


def test_a_hook_that_reads_a_refused_body_does_not_stop_the_event_loop(app, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_REQUESTS", 0)

    @app.after_request
    def read(response):
        with pytest.raises(ClientDisconnected):
            request.get_data()
        return response

    assert served(app, "POST", BATCH, content=PADDING).status_code == 503


def test_a_streamed_answer_keeps_its_request_between_threads(app):
    @app.get("/count")
    @slow()
    def count():
        return Response(stream_with_context(f"{request.args['name']}{n}" for n in range(3)))

    assert served(app, "GET", "/count?name=a").text == "a0a1a2"


def test_an_underscore_does_not_pass_for_a_header_that_a_proxy_sets(app):
    app.add_url_rule("/user", "user", lambda: request.headers.get("X-User", "nobody"))
    assert served(app, "GET", "/user", headers={"X-User": "a"}).text == "a"
    assert served(app, "GET", "/user", headers={"X_User": "a"}).text == "nobody"
