"""Explained records over HTTP: `dementia-risk serve` beside its peers, on simulated patients.

Run from the repository root: python -m bench.serve. Every server has two workers, the same fitted models and
the same records, and its answers are checked against ours. Ours has its default settings, with logs and
metrics on. Rounds are interleaved, and a figure is their median. The peers are installed into their own
environment on the first run.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from bench.peer_environment import peers_python
from bench.screening import INPUTS, LEARNERS, OURS, TOLERANCE, fit, simulate
from bench.serve_load import cpu_seconds, free_port, load, total_mb
from tests.web.patients import SCORE, THIN
from tests.web.server import serve, wait_for

ROOT = Path(__file__).resolve().parents[1]
KSERVE = "KServe + shap"
TUNED = "Hand-tuned FastAPI + onnxruntime + shap"
EQUAL = "The same, doing our work"
ON_OUR_GRAPH = "The same, doing our work on our graph"
# Each peer, and the function that makes its app.
PEERS = {
    "FastAPI + scikit-learn + shap": "serve_peers:usual",
    KSERVE: "serve_peers:kserve",
    TUNED: "serve_peers:tuned",
    EQUAL: "serve_equal_peers:with_shap",
    ON_OUR_GRAPH: "serve_equal_peers:with_our_graph",
}
BATCHERS = (OURS, TUNED, EQUAL, ON_OUR_GRAPH)
CONNECTIONS = 8
RECORDS = [{"inputs": inputs} for inputs in simulate(1000, seed=2).select(INPUTS).to_dicts()]
BATCH = json.dumps({"records": RECORDS})
# Beyond training, unsupported, missing and unreadable.
UNTIDY = [{"inputs": RECORDS[0]["inputs"] | {"x3": value}} for value in (3.5, 700, None, True, "2")]

client = httpx.Client(trust_env=False, timeout=120, headers={"Content-Type": "application/json"})


class Running(NamedTuple):
    name: str
    url: str
    pid: int

    def score_url(self, learner):
        return f"{self.url}/v1/models/{learner}" + (":predict" if self.name == KSERVE else "/score")

    def batch_url(self, learner):
        return f"{self.url}/v1/models/{learner}/batch"


@contextlib.contextmanager
def peer(python, name, folder):
    port = free_port()
    command = [python, "-m", "uvicorn", "--factory", f"bench.{PEERS[name]}", "--host", "127.0.0.1"]
    command += [
        "--port",
        str(port),
        "--workers",
        "2",
        "--no-access-log",
        "--timeout-worker-healthcheck",
        "120",
    ]
    env = os.environ | {"PEER_MODELS": str(folder), "OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
    log = folder / f"{port}.log"
    with (
        log.open("a") as output,
        subprocess.Popen(command, cwd=ROOT, env=env, stdout=output, stderr=output) as process,
    ):
        try:
            wait_for(
                lambda: log.read_text().count("startup complete") == 2 or "Traceback" in log.read_text(), 180
            )
            assert "Traceback" not in log.read_text(), log.read_text()
            yield Running(name, f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


def check_answers(ours, other, learner):
    """Single records and a batch. A peer that does our work must also refuse and warn as we do."""
    does_our_work = other.name in (EQUAL, ON_OUR_GRAPH)
    mine, theirs = [], []
    for server, results in ((ours, mine), (other, theirs)):
        results += [client.post(server.score_url(learner), json=record).json() for record in RECORDS[:20]]
        if other.name in BATCHERS:
            records = UNTIDY + RECORDS if does_our_work else RECORDS
            results += client.post(server.batch_url(learner), json={"records": records}).json()["results"]
    my_parts, their_parts = (
        [parts_of(each) for each in side if "contributions" in each] for side in (mine, theirs)
    )
    if learner == "logistic" or other.name == ON_OUR_GRAPH:
        np.testing.assert_allclose(their_parts, my_parts, atol=TOLERANCE)
    else:
        # For trees shap runs in its fastest mode, whose background differs a little from ours.
        assert np.corrcoef(np.ravel(my_parts), np.ravel(their_parts))[0, 1] > 0.98, other.name
        for result in mine + theirs:
            result.pop("contributions", None)
    for my, their in zip(mine, theirs, strict=True):
        if does_our_work:
            check_equal(my, their)
        else:
            check_equal(my["probability"], their["probability"])


def parts_of(result):
    """The contributions to the score, in the order of the inputs."""
    parts = result["contributions"]
    by_input = parts if isinstance(parts, dict) else {part["input"]: part["score"] for part in parts}
    return [by_input[name] for name in INPUTS]


def check_equal(mine, theirs):
    """Two JSON values are the same, but for the last digits of numbers."""
    if isinstance(mine, dict):
        assert mine.keys() == theirs.keys(), (mine, theirs)
        for key in mine:
            check_equal(mine[key], theirs[key])
    elif isinstance(mine, list):
        for pair in zip(mine, theirs, strict=True):
            check_equal(*pair)
    else:
        assert mine == theirs or abs(mine - theirs) < TOLERANCE, (mine, theirs)


def one_record(server, learner, seconds):
    requests = load(server.score_url(learner), RECORDS, seconds, CONNECTIONS).requests
    time.sleep(0.1)
    return requests + CONNECTIONS  # those in flight at the end are worked on too


def thousand_records(server, learner, seconds):
    deadline, requests = time.monotonic() + seconds / 2, 0
    while time.monotonic() < deadline:
        answer = client.post(server.batch_url(learner), content=BATCH)
        assert answer.content.count(b'"contributions"') == len(RECORDS)
        requests += 1
    return requests * len(RECORDS)


def compare(servers, rounds, seconds):
    batchers = [server for server in servers if server.name in BATCHERS]
    works = [("One record", one_record, servers), ("1,000 records", thousand_records, batchers)]
    costs = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for title, work, entrants in works:
            for learner in LEARNERS:
                for server in entrants:
                    before = cpu_seconds(server.pid)
                    records = work(server, learner, seconds)
                    costs[title, server.name][learner].append((cpu_seconds(server.pid) - before) / records)
    print(
        f"| CPU µs per record (times ours) | Server | {' | '.join(LEARNERS)} |\n| --- | --- |{' ---: |' * 3}"
    )
    for (title, name), own in costs.items():
        pairs = [
            (statistics.median(own[each]), statistics.median(costs[title, OURS][each])) for each in LEARNERS
        ]
        print(f"| {title} | {name} | {' | '.join(f'{1e6 * a:,.0f} ({a / b:.1f})' for a, b in pairs)} |")


def bundled_models():
    started = time.perf_counter()
    with serve(workers=2) as server:
        client.get(f"{server.url}/readyz").raise_for_status()
        ready = time.perf_counter() - started
        wait_for(lambda: len(server.workers) == 2)
        load(server.url + SCORE, [{"inputs": THIN}], 1, 64)
        busy = load(server.url + SCORE, [{"inputs": THIN}], 4, 64)
        megabytes = total_mb(server.process.pid)
    print("| Bundled models, two workers | |\n| --- | ---: |")
    print(f"| Ready after | {ready:.2f} s |\n| Memory under load (Pss) | {megabytes:.0f} MB |")
    print(f"| Requests a second, 64 connections | {busy.requests / 4:,.0f} |")
    print(f"| Median latency | {busy.median_ms:.1f} ms |")
    print(f"| p99, times the median | {busy.p99_ms / busy.median_ms:.1f} |\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=1)
    parser.add_argument("--peers", type=Path, default=ROOT / ".venv-serve-peers")
    options = parser.parse_args()
    python = peers_python(
        options.peers,
        same=["numpy", "scikit-learn", "onnxruntime", "skl2onnx"],
        others=["shap", "fastapi", "uvicorn[standard]", "orjson", "prometheus-client", "kserve"],
    )
    bundled_models()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        for learner in LEARNERS:
            fit(learner, folder := Path(scratch))
        server = stack.enter_context(serve(models=folder, workers=2))
        ours = Running(OURS, server.url, server.process.pid)
        others = [stack.enter_context(peer(python, name, folder)) for name in PEERS]
        for other in others:
            for learner in LEARNERS:
                check_answers(ours, other, learner)
        compare([ours, *others], options.rounds, options.seconds)


if __name__ == "__main__":
    main()
