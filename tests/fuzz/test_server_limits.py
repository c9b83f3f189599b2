"""The limits of docs/operations.md on ids, open requests, queued batches and idle connections."""

import asyncio
import http.client
import json
import sys

import pytest

from dementia_risk.web import limits
from dementia_risk.web.server.adapter import Adapter
from tests.web import server as real
from tests.web.patients import BATCH, HOOK, SCORE, THIN


def test_the_longest_id(client):
    answers = [
        client.post(SCORE, json={"id": "a" * length, "inputs": THIN})
        for length in (limits.ID_CHARACTERS, limits.ID_CHARACTERS + 1)
    ]
    assert [answer.status_code for answer in answers] == [200, 422]
    assert answers[1].json["errors"][0]["input"] == "id"


def test_the_most_feedback(client):
    answers = [
        client.post(f"{HOOK}/feedback", json={"feedback": [{"card": "c", "outcome": "accepted"}] * cards})
        for cards in (limits.FEEDBACK_ITEMS, limits.FEEDBACK_ITEMS + 1)
    ]
    assert [answer.status_code for answer in answers] == [200, 400]


async def statuses_of_calls_held_open(adapter, path, document, calls):
    """No call may finish its answer until every call has begun one."""
    body, statuses, all_begun = json.dumps(document).encode(), [], asyncio.Event()
    scope = {"method": "POST", "raw_path": path.encode(), "query_string": b"", "server": ("test", 80)}
    scope |= {"path": path, "client": None}
    scope |= {"http_version": "1.1", "scheme": "http", "headers": [(b"content-length", b"%d" % len(body))]}

    async def send(message):
        if "status" in message:
            statuses.append(message["status"])
            if len(statuses) == calls:
                all_begun.set()
            await all_begun.wait()

    async def call():
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body, "more_body": False})
        await adapter(scope, messages.get, send)

    await asyncio.wait_for(asyncio.gather(*(call() for _ in range(calls))), 60)
    return sorted(statuses)


@pytest.mark.parametrize(
    ("path", "document", "most"),
    [(SCORE, {"inputs": THIN}, limits.OPEN_REQUESTS), (BATCH, {"records": []}, limits.COMPUTE_REQUESTS)],
    ids=["open requests", "batches"],
)
def test_one_call_too_many_gets_503_and_the_places_are_given_back(client, path, document, most):
    adapter = Adapter(client.application, stall_seconds=30)
    for calls, expected in ((most + 1, [200] * most + [503]), (1, [200])):
        assert asyncio.run(statuses_of_calls_held_open(adapter, path, document, calls)) == expected


def test_an_idle_connection_is_closed(monkeypatch):
    impatient = (
        "import dementia_risk.web.server.processes as s, dementia_risk.cli as c;"
        "s.KEEP_ALIVE_SECONDS = 1; c.main()"
    )
    arguments = real.command()[3:]
    monkeypatch.setattr(real, "command", lambda **_: [sys.executable, "-c", impatient, *arguments])
    with real.serve(env={"DEMENTIA_RISK_STALL_SECONDS": "60"}) as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
        connection.request("GET", "/readyz")
        connection.getresponse().read()
        assert connection.sock.recv(1) == b""
        connection.close()
