"""The real server under faults. bench/serve_soak.py is the long version of the test of flat memory."""

import contextlib
import http.client
import json
import os
import resource
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import dementia_risk
from dementia_risk.model.catalog import bundled_dir
from dementia_risk.web import limits
from tests.web.fhir_server import fhir_server
from tests.web.patients import BATCH, HOOK, SCORE, THIN, chart, hook_call
from tests.web.server import command, environment, memory_mb, sample, serve, wait_for

RECORD = json.dumps({"inputs": THIN}).encode()
CLINIC = "/v1/models/clinic"


def head(path, length, more=""):
    size = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return f"POST {path} HTTP/1.1\r\nHost: test\r\n{size}\r\n{more}\r\n".encode()


def connect(server, sending=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(sending)
    return connection


def answer_on(connection):
    answer = http.client.HTTPResponse(connection)
    answer.begin()
    return answer


def is_closed_by_server(connection):
    with connection, contextlib.suppress(ConnectionResetError):
        while connection.recv(1 << 20):
            pass
    return True


def install(folder, source, version):
    """A bundled model as `clinic`, and what it should answer at each MMSE."""
    target = folder / "clinic"
    shutil.copytree(bundled_dir() / source, target, dirs_exist_ok=True)
    manifest = json.loads((target / "manifest.json").read_text()) | {"id": "clinic", "version": version}
    (target / "manifest.json").write_text(json.dumps(manifest))
    model = dementia_risk.load(target)
    return {(model.manifest.version, mmse): model.score({"age": 70, "mmse": mmse}) for mmse in range(18, 31)}


class Load:
    """Callers who score without pause and never retry: half keep their connections, and half reconnect."""

    def __init__(self, server):
        self.server = server
        self.answers, self.failures = [], []
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._call, args=[n % 2]) for n in range(4)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.continues()
        return self

    def __exit__(self, *error):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def continues(self):
        so_far = len(self.answers)
        wait_for(lambda: len(self.answers) > so_far + 100)

    def _call(self, reconnects):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=30)
        while not self._stop.wait(0.004):
            mmse = 18 + len(self.answers) % 13
            try:
                connection.request(
                    "POST", f"{CLINIC}/score", json.dumps({"inputs": {"age": 70, "mmse": mmse}})
                )
                self.answers.append((mmse, json.load(connection.getresponse())))
            except (OSError, http.client.HTTPException) as error:
                self.failures.append(error)
                connection.close()
            if reconnects:
                connection.close()
        connection.close()

    def versions_if_all_right(self, expected):
        for mmse, answer in self.answers:
            assert answer == expected[answer["model"]["version"], mmse]
        return {answer["model"]["version"].partition("+")[0] for _, answer in self.answers}


def test_reloads_and_a_killed_worker_give_no_wrong_or_mixed_answer(tmp_path):
    expected = install(tmp_path, "paquid-mmse-5y", "old")
    with (
        serve(models=tmp_path, workers=2) as server,
        server.client(headers={"Connection": "close"}) as client,
    ):
        with Load(server) as load:
            expected |= install(tmp_path, "paquid-mmse-10y", "new")
            server.process.send_signal(signal.SIGHUP)
            wait_for(lambda: server.events("reloaded"))
            load.continues()
        assert load.failures == []
        assert load.versions_if_all_right(expected) == {"old", "new"}
        # Counts survive the workers that made them, and gauges do not.
        metrics = client.get("/metrics").text
        assert sample(metrics, "results_total", status="scored") == len(load.answers)
        new = dementia_risk.load(tmp_path / "clinic").manifest.version
        assert sample(metrics, "model_workers") == sample(metrics, "model_workers", version=new) == 2

        with Load(server) as load:
            install(tmp_path, "paquid-mmse-5y", "corrupt")
            (tmp_path / "clinic" / "model.onnx").write_bytes(b"half a file")
            server.process.send_signal(signal.SIGHUP)
            assert "checksum" in wait_for(lambda: server.events("reload_refused"))[0]["reason"]
            load.continues()
            assert load.failures == []
            # Their replacements must take the good model from the master, and not the bad one from disk.
            killed = server.workers
            for worker in killed:
                os.kill(worker, signal.SIGKILL)
            wait_for(lambda: len(set(server.workers) - set(killed)) == 2)
            load.continues()
        assert len(load.failures) <= 4  # only what was in flight
        assert load.versions_if_all_right(expected) == {"new"}
        assert sample(client.get("/metrics").text, "refused_reloads_total") == 1


def test_sigterm_lets_every_accepted_request_finish():
    records = json.dumps({"records": [{"inputs": THIN}] * 3000}).encode()
    with serve() as server:
        server.client().get("/readyz")
        slow, batch = (
            connect(server, head(SCORE, len(RECORD)) + RECORD[:9]),
            connect(server, head(BATCH, len(records))),
        )
        server.process.terminate()
        time.sleep(1.5)  # past the second in which new requests are still taken
        assert server.process.poll() is None
        slow.sendall(RECORD[9:])
        batch.sendall(records)
        assert json.load(answer_on(slow))["status"] == "scored"
        assert len(json.load(answer_on(batch))["results"]) == 3000
        assert server.process.wait(20) == 0


def test_stalled_clients_delay_nobody_and_are_closed():
    stalls = [
        b"",
        b"\r\n",
        b"POST /v1/mod",
        head(SCORE, 500)[:-4],
        head(SCORE, 500) + b"{",
        head(SCORE, None) + b"5\r\n{",
    ]
    with serve(env={"DEMENTIA_RISK_STALL_SECONDS": "0.5"}) as server, server.client() as client:
        client.get("/readyz")
        stalled = [connect(server, stalls[n % len(stalls)]) for n in range(204)]
        assert client.post(SCORE, content=RECORD).status_code == 200
        # The chunked one has three seconds, so the answer came while it and its like were still held.
        stalled[-1].setblocking(False)
        with pytest.raises(BlockingIOError):
            stalled[-1].recv(1)
        stalled[-1].settimeout(30)

        second_request = connect(server, head(SCORE, len(RECORD)) + RECORD)
        answer_on(second_request).read()
        second_request.sendall(b"POST /v1/mod")
        assert answer_on(stalled[4]).status == answer_on(stalled[5]).status == 408
        assert all(map(is_closed_by_server, [*stalled, second_request]))


def test_stalled_uploads_delay_no_chart_and_get_408():
    with serve(env={"DEMENTIA_RISK_STALL_SECONDS": "0.5"}) as server, server.client() as client:
        client.get("/readyz")
        stalled = [connect(server, head(BATCH, limits.MB) + b"{") for _ in range(limits.UPLOAD_REQUESTS + 1)]
        wait_for(lambda: len(server.events("request")) == 2)
        assert client.post(HOOK, json=hook_call(chart())).json()["cards"]
        assert [event["status"] for event in server.events("request")] == [200, 503, 200]
        statuses = sorted(answer_on(connection).status for connection in stalled)
        assert statuses == [408] * limits.UPLOAD_REQUESTS + [503]
        assert client.post(BATCH, content=b'{"records": []}' + b" " * limits.MB).status_code == 200
        assert all(map(is_closed_by_server, stalled))


def test_a_client_that_never_reads_its_answer_is_dropped_without_its_batch_being_held():
    records = json.dumps({"records": [{"inputs": THIN}] * 30_000}).encode()
    with serve(env={"DEMENTIA_RISK_STALL_SECONDS": "0.3"}) as server:
        server.client().get("/readyz")
        with connect(server, head(BATCH, len(records)) + records):
            wait_for(lambda: len(server.events("request")) == 2)
            assert 0 < sample(server.client().get("/metrics").text, "results_total") < 30_000


def test_half_a_body_is_never_scored(server):
    with server.client() as client:
        before = sample(client.get("/metrics").text, "results_total")
        connect(server, head(SCORE, len(RECORD) + 5) + RECORD).close()
        assert client.post(SCORE, content=iter([RECORD[:50], RECORD[50:]])).status_code == 200
        assert sample(client.get("/metrics").text, "results_total") == before + 1


def test_each_limit_is_refused_under_a_memory_cap():
    with serve(env={"DEMENTIA_RISK_API_KEYS": "key"}) as server:
        client = server.client(headers={"Authorization": "Bearer key"})
        client.post(BATCH, json={"records": []})
        (worker,) = server.workers
        cap = int(memory_mb(worker, "VmData") + 400) * limits.MB
        resource.prlimit(worker, resource.RLIMIT_DATA, (cap, cap))

        # These two are answered from the headers alone: no byte of the body is ever sent.
        with connect(server, head(BATCH, 10**12, "Authorization: Bearer key\r\n")) as connection:
            assert answer_on(connection).status == 413
        with connect(server, head(BATCH, limits.UPLOAD_BYTES)) as connection:
            assert answer_on(connection).status == 401
        with connect(server, b"GET / HTTP/1.1\r\nX: " + b"a" * limits.HEADER_BYTES) as connection:
            assert answer_on(connection).status == 431
        megabyte = b" " * limits.MB
        assert client.post(SCORE, content=megabyte * 8).status_code == 413
        assert client.post(BATCH, content=iter([megabyte] * 65)).status_code == 413
        assert client.post(SCORE, content=RECORD, headers={"Content-Encoding": "gzip"}).status_code == 415
        for route in (BATCH, "/v1/assess", "/fhir/RiskAssessment/$assess", HOOK):
            assert client.post(route, content=b'{"a":' * 100_000).status_code == 400
            assert client.post(route, content=b"[" + b"[]," * 20_000_000 + b"0]").status_code == 413
        assert server.workers == [worker]


def test_overload_gets_503_in_bounded_memory_while_single_records_are_still_scored(server):
    megabyte = b" " * limits.MB
    with server.client() as client:
        client.get("/readyz")
        before = memory_mb(server.workers[0])
        uploads = [connect(server, head(BATCH, limits.UPLOAD_BYTES)) for _ in range(12)]
        for upload in uploads:
            for _ in range(50):
                upload.sendall(megabyte)
        assert memory_mb(server.workers[0]) - before < 1.3 * limits.HELD_BYTES / limits.MB
        refusal = answer_on(uploads[-1])
        assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
        assert client.post(SCORE, content=RECORD).status_code == 200
        for upload in uploads:
            upload.close()
        wait_for(lambda: client.post(BATCH, content=b'{"records": []}' + megabyte * 20).status_code == 200)


def test_a_stuck_fhir_server_fills_only_its_own_queue():
    released = threading.Event()
    with fhir_server(chart()) as ehr, ThreadPoolExecutor(limits.FETCH_REQUESTS + 4) as callers:
        ehr.interfere = lambda path: released.wait(30) and None
        waiting = hook_call(chart(), fhirServer=ehr.url)
        del waiting["prefetch"]["patient"]
        env = {"DEMENTIA_RISK_FHIR_SERVERS": ehr.url, "DEMENTIA_RISK_FETCH_SECONDS": "30"}
        with serve(env=env) as server, server.client() as client:
            calls = [
                callers.submit(client.post, HOOK, json=waiting) for _ in range(limits.FETCH_REQUESTS + 4)
            ]
            wait_for(lambda: sum(call.done() for call in calls) == 4)
            assert client.post(HOOK, json=hook_call(chart())).json()["cards"]
            assert client.post(SCORE, content=RECORD).status_code == 200
            assert [call.result().status_code for call in calls if call.done()] == [503] * 4
            released.set()
            assert sum(call.result().status_code == 200 for call in calls) == limits.FETCH_REQUESTS


def test_memory_stays_flat(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def memory_after(requests):
        for n in range(requests):
            path, body = [
                (SCORE, RECORD),
                (SCORE, RECORD[:-n]),
                (f"/v1/models/{n}-{requests}/score", RECORD),
            ][n % 3]
            connection.request("POST", path, body)
            connection.getresponse().read()
        return memory_mb(server.workers[0], "Rss")

    settled = memory_after(4500)  # long enough for the garbage collector to have run
    assert memory_after(6000) - settled < 1


def failure_to_start(*arguments, **details):
    run = subprocess.run(
        command(*arguments, **details), env=environment(), capture_output=True, text=True, timeout=60
    )
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


def test_start_up_stops_with_the_cause(tmp_path, server):
    assert "DEMENTIA_RISK_API_KEYS" in failure_to_start("--host", "0.0.0.0")
    assert f"port {server.port}" in failure_to_start("--port", server.port)
    install(tmp_path, "paquid-mmse-5y", "1")
    (tmp_path / "clinic" / "model.onnx").write_bytes(b"")
    assert "clinic" in failure_to_start(models=tmp_path)


def write_certificate(folder, name):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    (folder / f"{name}.crt").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(secret)
    return folder / f"{name}.crt", folder / f"{name}.key"


def test_tls_serves_with_a_good_key_and_never_falls_back_to_plain_http(tmp_path):
    cert, key = write_certificate(tmp_path, "ours")
    _, other_key = write_certificate(tmp_path, "other")
    assert str(other_key) in failure_to_start("--tls-cert", cert, "--tls-key", other_key)
    trust = ssl.create_default_context(cafile=cert)
    trust.check_hostname = False
    with serve("--tls-cert", cert, "--tls-key", key) as server:
        assert server.client(verify=trust).post(SCORE, content=RECORD).json()["status"] == "scored"
        with pytest.raises(httpx.TransportError):
            server.client().get(server.url.replace("https", "http"))
        shutil.copy(other_key, key)
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: server.events("reload_refused"))
        os.kill(server.workers[0], signal.SIGKILL)
        wait_for(lambda: "SIGKILL" in server.output)
        assert server.client(verify=trust).post(SCORE, content=RECORD).status_code == 200


@pytest.mark.parametrize("more", ["", "Connection: close\r\n", "Expect: 100-continue\r\n"])
@pytest.mark.parametrize("following", [b"", b"POST /v1/mo", head(SCORE, len(RECORD)) + RECORD])
def test_a_request_is_answered_whatever_follows_it_in_its_packet(server, more, following):
    with connect(server, head(SCORE, len(RECORD), more) + RECORD + following) as connection:
        assert json.load(answer_on(connection))["status"] == "scored"


def test_a_client_that_offers_http_2_as_javas_does_keeps_its_body(server):
    offer = "Connection: Upgrade, HTTP2-Settings\r\nHTTP2-Settings: AAEAAEAA\r\nUpgrade: h2c\r\n"
    with connect(server) as connection:
        for _ in range(2):
            connection.sendall(head(SCORE, len(RECORD), offer) + RECORD)
            assert json.load(answer_on(connection))["status"] == "scored"
