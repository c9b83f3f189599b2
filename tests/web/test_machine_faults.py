"""The real server on a machine that misbehaves: its log, its audit file and its temporary folder."""

import contextlib
import fcntl
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from dementia_risk.web import limits
from tests.web.patients import HOOK, THIN, chart, hook_call
from tests.web.server import command, environment, sample, serve, wait_for
from tests.web.test_auth import EHR, KEY_SET, PUBLIC, signed
from tests.web.test_faults import answer_on


@contextlib.contextmanager
def serve_with_pipes(env=None, prepare=None, stdout=subprocess.PIPE):
    """The process and a client. Nothing is read from its pipes but the line that gives its address."""
    pipes = {"stdout": stdout, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command(), env=environment(env), preexec_fn=prepare, start_new_session=True, **pipes
    ) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline().decode())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def workers_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def reload(process):
    old = wait_for(lambda: workers_of(process))
    process.send_signal(signal.SIGHUP)
    wait_for(lambda: not set(old) & set(workers_of(process)), 60)


def assert_assesses(client):
    assert client.post("/v1/assess", json={"inputs": THIN}).json()["summary"]
    assert client.post(HOOK, json=hook_call(chart())).json()["cards"]
    assert client.get("/healthz").status_code == 200


def count(client, name, **labels):
    return sample(client.get("/metrics").text, name, **labels)


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)


def ask_for_health(client, times):
    with connect(client) as connection:
        for _ in range(times):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
            answer_on(connection).read()


def test_an_unread_log_costs_no_answer_and_each_line_is_either_written_or_counted():
    calls = limits.WAITING_LOG_LINES + 1000
    with serve_with_pipes() as (process, client):
        ask_for_health(client, calls)
        assert_assesses(client)
        lost = count(client, "lost_log_lines_total")
        assert 0 < lost < 1000
        # The reader comes back, and gets `started` and every line that was kept, whole.
        for _ in range(1 + calls + 3 - int(lost)):
            assert json.loads(process.stdout.readline())["event"] in ("started", "request")


def test_unread_pipes_hold_up_no_warning_no_reload_and_no_stop():
    with serve_with_pipes() as (process, client):
        fcntl.fcntl(process.stderr, fcntl.F_SETPIPE_SZ, 4096)
        ask_for_health(client, 1000)
        for _ in range(200):  # uvicorn warns of each
            with connect(client) as connection:
                connection.sendall(b"no HTTP\r\n\r\n")
                assert answer_on(connection).status == 400
        reload(process)
        assert_assesses(client)
        assert count(client, "lost_log_lines_total") > 600  # what the old worker left unwritten
        process.terminate()
        assert process.wait(60) == 0


@pytest.mark.parametrize("closed", ["at start", "by its reader"])
def test_a_closed_log_is_counted_as_lost_and_its_number_goes_to_no_other_file(closed):
    with serve_with_pipes(prepare=(lambda: os.close(1)) if closed == "at start" else None) as (
        process,
        client,
    ):
        process.stdout.close()
        assert_assesses(client)
        wait_for(lambda: count(client, "lost_log_lines_total") >= 3)
        for pid in (process.pid, *workers_of(process)):
            assert str(Path(f"/proc/{pid}/fd/1").readlink()).startswith((os.devnull, "pipe:"))


def test_a_locked_audit_file_costs_no_answer(tmp_path):
    path = tmp_path / "audit.ndjson"
    with serve(env={"DEMENTIA_RISK_AUDIT_FILE": str(path)}) as server, server.client() as client:
        with path.open() as backup:
            fcntl.flock(backup, fcntl.LOCK_SH)
            assert_assesses(client)
        assert_assesses(client)
        assert count(client, "audit_failures_total") == len(path.read_text().splitlines()) == 2


def test_with_no_room_for_any_file_it_starts_reloads_and_counts(tmp_path):
    def fill_every_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    with serve_with_pipes({"TMPDIR": str(tmp_path)}, fill_every_disk) as (process, client):
        assert_assesses(client)
        reload(process)
        assert_assesses(client)
        assert count(client, "requests_total", route="/v1/assess", status="200") == 2


def test_a_cleaner_stops_no_reload_loses_no_count_and_frees_no_token(tmp_path):
    folder, keys = tmp_path / "temporary", tmp_path / "keys.json"
    folder.mkdir()
    keys.write_text(json.dumps(KEY_SET))
    env = {
        "TMPDIR": str(folder),
        "DEMENTIA_RISK_API_KEYS": "key",
        "DEMENTIA_RISK_CDS_ISSUERS": json.dumps({EHR: str(keys)}),
        "DEMENTIA_RISK_PUBLIC_URL": PUBLIC,
    }
    with serve(env=env) as server, server.client(headers={"Authorization": "Bearer key"}) as client:

        def statuses(token, times):
            return [
                client.post(HOOK, json=hook_call(chart()), headers=token).status_code for _ in range(times)
            ]

        first, second, third = (signed(aud=PUBLIC + HOOK) for _ in range(3))
        assert statuses(first, 1) == [200]
        shutil.rmtree(folder)
        assert statuses(first, 1) == [401]
        reload(server.process)
        assert statuses(second, 2) == [200, 401]
        assert count(client, "faults_total") == 0

        shutil.rmtree(folder)
        folder.touch()  # now no marker can be made, as on a full disk
        assert statuses(third, 2) == [200, 401]
        assert count(client, "faults_total") == 1
        assert count(client, "hook_calls_total") == 3


def test_counts_and_histograms_add_up_over_more_reloads_than_there_are_slots():
    with serve() as server, server.client() as client:
        for _ in range(5):
            client.get("/readyz")
            reload(server.process)
        exposition = client.get("/metrics").text
    assert sample(exposition, "requests_total", route="/readyz") == 5
    assert sample(exposition, "request_duration_seconds_count", route="/readyz") == 5
    assert sample(exposition, "request_duration_seconds_bucket", route="/readyz", le="+Inf") == 5
    assert sample(exposition, "model_workers", model="thin") == 1
