"""The real server with clients that read slowly, close half of their connection, or speak HTTP/1.0."""

import contextlib
import json
import signal
import socket

import pytest

from dementia_risk.web import limits
from dementia_risk.web.capacity import Capacity, Ticket
from dementia_risk.web.problems import Problem
from tests.web.patients import BATCH, HOOK, SCORE, THIN, bundle, chart, hook_call, observation
from tests.web.server import sample, serve, wait_for
from tests.web.test_faults import RECORD, answer_on, connect, head

NO_TIME_LIMIT = {"DEMENTIA_RISK_STALL_SECONDS": "600"}
TABLES = "/v1/tables/assess"


def batch(records):
    body = json.dumps({"records": [{"inputs": THIN}] * records}).encode()
    return head(BATCH, len(body)) + body


def table(rows, accept):
    body = b"age,sex,mmse\n" + b"72,female,27\n" * rows
    return head(TABLES, len(body), f"Content-Type: text/csv\r\nAccept: {accept}\r\n") + body


def stalled(server, request):
    """Sends a request and reads nothing. Small packets keep the system from buffering much of the answer."""
    connection = socket.socket()
    connection.settimeout(120)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1024)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(request)
    return connection


def test_stalled_downloads_turn_away_batches_and_never_a_clinician():
    half = limits.COMPUTE_REQUESTS // 2
    long_chart = chart(*[observation("39156-5", 24, "kg/m2")] * 500)
    with serve(env=NO_TIME_LIMIT) as server, server.client() as client:
        with contextlib.ExitStack() as downloads:
            for download in [table(1100, "application/json")] * half + [batch(1100)] * half:
                connection = downloads.enter_context(stalled(server, download))
                assert connection.recv(12) == b"HTTP/1.1 200"
            assert client.post(BATCH, json={"records": []}).status_code == 503
            assert client.post("/v1/assess", json={"inputs": THIN}).status_code == 200
            assert client.post("/v1/assess", json=bundle(long_chart)).status_code == 200
            assert client.post(HOOK, json=hook_call(long_chart)).json()["cards"]
        wait_for(lambda: client.post(BATCH, json={"records": []}).status_code == 200)
        assert wait_for(lambda: server.events("answer_cut"))[0]["reason"] == "client_gone"


def test_a_batch_waits_unparsed_for_the_memory_that_a_stalled_download_holds():
    # Two of these cannot both be reserved. The last record is refused, but is parsed all the same.
    parts = limits.BATCH_WORK_BYTES // limits.WORK_PER_JSON_PART // 2
    records = [{"inputs": THIN}] * 3000 + [{"inputs": {"age": [0] * parts}}]
    body = json.dumps({"records": records}).encode()
    with serve(env=NO_TIME_LIMIT) as server, server.client() as client:
        first = stalled(server, head(BATCH, len(body)) + body)
        assert first.recv(12) == b"HTTP/1.1 200"
        with stalled(server, head(BATCH, len(body)) + body) as second:
            assert client.post(HOOK, json=hook_call(chart())).json()["cards"]
            assert client.post(BATCH, json={"records": []}).status_code == 200
            second.settimeout(2)
            with pytest.raises(TimeoutError):
                second.recv(1)
            first.close()
            second.settimeout(120)
            assert second.recv(12) == b"HTTP/1.1 200"


def test_memory_that_never_comes_gives_503_and_patients_keep_their_share(monkeypatch):
    monkeypatch.setattr(limits, "WORK_WAIT_SECONDS", 0)
    capacity = Capacity()

    def reserve(work_bytes, is_batch):
        ticket = Ticket(capacity, is_batch=is_batch)
        ticket.join("compute")
        ticket.run(ticket.reserve, work_bytes)
        return ticket

    whole_lane = reserve(limits.WORK_BYTES, is_batch=True)
    reserve(limits.WORK_BYTES - limits.BATCH_WORK_BYTES, is_batch=False)
    for is_batch in (True, False):
        with pytest.raises(Problem) as refusal:
            reserve(1, is_batch)
        assert refusal.value.status == 503
    whole_lane.keep(limits.MB)
    reserve(limits.WORK_PER_FILE, is_batch=True)


def test_a_reload_logs_each_download_that_it_cuts():
    with (
        serve(env=NO_TIME_LIMIT | {"DEMENTIA_RISK_STOP_SECONDS": "0.5"}) as server,
        server.client() as client,
    ):
        with stalled(server, batch(5000)) as streamed, stalled(server, table(5000, "text/csv")) as whole:
            answers = [answer_on(streamed), answer_on(whole)]
            server.process.send_signal(signal.SIGHUP)
            wait_for(lambda: len(server.events("answer_cut")) == 2)
            cuts = {(event["request_id"], event["reason"]) for event in server.events("answer_cut")}
            assert cuts == {(answer.headers["X-Request-Id"], "worker_stopping") for answer in answers}
        assert client.post("/v1/assess", json={"inputs": THIN}).status_code == 200
        assert sample(client.get("/metrics").text, "faults_total") == 0
        assert "Traceback" not in server.output


def everything_from(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


@pytest.mark.parametrize(
    ("request_bytes", "answers"),
    [
        (head(SCORE, len(RECORD)) + RECORD, 1),
        (head("/v1/assess", len(RECORD)) + RECORD, 1),
        ((head("/v1/assess", len(RECORD)) + RECORD) * 2, 2),
        (head("/v1/assess", len(RECORD) + 1) + RECORD, 0),
    ],
    ids=["a record", "an assessment", "two at once", "half a body"],
)
def test_a_half_closed_client_gets_an_answer_to_each_whole_request(server, request_bytes, answers):
    connection = connect(server, request_bytes)
    connection.shutdown(socket.SHUT_WR)
    assert everything_from(connection).count(b"HTTP/1.1 200") == answers


def test_a_half_closed_client_gets_all_of_a_streamed_answer(server):
    with connect(server, batch(2500)) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert len(json.load(answer_on(connection))["results"]) == 2500


@pytest.mark.parametrize("records", [1, 500, 2500], ids=["whole", "in slices", "streamed"])
def test_http_1_0_gets_no_chunks(server, records):
    request = batch(records).replace(b"HTTP/1.1\r\n", b"HTTP/1.0\r\nExpect: 100-continue\r\n")
    headers, _, body = everything_from(connect(server, request)).partition(b"\r\n\r\n")
    assert b"chunked" not in headers
    assert len(json.loads(body)["results"]) == records
