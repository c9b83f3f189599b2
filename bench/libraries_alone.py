"""What the libraries cost with none of our code between them: the least that our answers could take.

Each is given the requests, files and logistic model of serve.py and screening.py, and our own answers.
"""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import polars as pl

import dementia_risk
from bench.screening import fit, simulate
from bench.serve import BATCH, RECORDS
from bench.serve_load import cpu_seconds, free_port, load
from bench.timing import best_cpu_seconds, silenced
from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.cli import main as command
from tests.web.server import wait_for

ROWS = 600_000
# A server that only runs the graph, for the same row each time, and sends 2 KB.
SERVER = """
import sys, dementia_risk, numpy, uvicorn
graph, row, body = dementia_risk.load(sys.argv[1]).graph, numpy.full((1, 12), 0.5), bytes(2000)
async def app(scope, receive, send):
    await receive()
    graph.run(row)
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2000")]})
    await send({"type": "http.response.body", "body": body})
uvicorn.run(app, port=int(sys.argv[2]), lifespan="off", log_level="warning", proxy_headers=False)
"""


def one_record(model):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, "-c", SERVER, model, str(port)]) as server:
        try:
            wait_for(is_listening)
            load(url, RECORDS, 1)
            before = cpu_seconds(server.pid)
            requests = load(url, RECORDS, 3).requests
            return (cpu_seconds(server.pid) - before) / requests
        finally:
            server.terminate()


def batch(model):
    model = dementia_risk.load(model).model
    checked = model.checks.check_records([record["inputs"] for record in RECORDS])
    results = results_of(Answers(model, checked), for_sending=True)
    return best_cpu_seconds(lambda: (msgspec.json.decode(BATCH), msgspec.json.encode(results)), 5) / len(
        RECORDS
    )


def file(model):
    source, target = model.with_name("in.csv"), model.with_name("out.csv")
    simulate(ROWS, seed=2).drop("outcome").write_csv(source)
    with silenced():
        command(["score", str(model), str(source), "-o", str(target)], standalone_mode=False)
    scored = pl.read_csv(target)
    return best_cpu_seconds(lambda: (pl.read_csv(source), scored.write_csv(target)), 5) / ROWS


def main():
    print("| Work | Libraries alone | CPU µs per record |\n| --- | --- | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        fit("logistic", Path(scratch))
        model = Path(scratch, "logistic")
        print(f"| One record | uvicorn, and onnxruntime on the graph | {1e6 * one_record(model):.0f} |")
        print(f"| 1,000 records | msgspec, on the request and our answer | {1e6 * batch(model):.1f} |")
        print(f"| CSV to CSV | polars, on the file and our scored file | {1e6 * file(model):.2f} |")


if __name__ == "__main__":
    main()
