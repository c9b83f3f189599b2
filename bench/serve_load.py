"""Load and measurement for the benchmarks of the server. Needs wrk, and Linux's /proc."""

import json
import re
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.web.server import memory_mb

_SCRIPT = """
local turn = 0
init = function()
  for at, body in ipairs(bodies) do
    bodies[at] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
request = function()
  turn = turn % #bodies + 1
  return bodies[turn]
end
done = function(summary, latency)
  local failed = summary.errors
  io.write(string.format("figures %d %d %d %d\\n", summary.requests, latency:percentile(50),
    latency:percentile(99), failed.status + failed.connect + failed.read + failed.write + failed.timeout))
end
"""


class Load(NamedTuple):
    requests: int
    median_ms: float
    p99_ms: float


def load(url, bodies, seconds, connections=8):
    """Posts the bodies in turn, again and again."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        listed = ", ".join(f"[[{json.dumps(body)}]]" for body in bodies)
        script.write(f"local bodies = {{{listed}}}\n{_SCRIPT}")
        script.flush()
        command = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout",
            "30s",
            "-s",
            script.name,
            url,
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, median, p99, failures = map(int, re.search(r"figures (.*)", output)[1].split())
    assert failures == 0, output
    return Load(requests, median / 1000, p99 / 1000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in family(int(child)))]


def cpu_seconds(pid):
    """Of every thread of a server and its workers."""
    threads = (file for member in family(pid) for file in Path(f"/proc/{member}/task").glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


def total_mb(pid, field="Pss"):
    return sum(memory_mb(member, field) for member in family(pid))
