"""The real server, on a free loopback port."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def command(*arguments, models=None, workers=1):
    folder = ["--models", str(models)] if models else []
    port = ["--port", "0", "--workers", str(workers)]
    return [sys.executable, "-m", "dementia_risk", "serve", *port, *folder, *map(str, arguments)]


def environment(env=None):
    """`env` holds variables by their full names. The developer's own settings stay out."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DEMENTIA_RISK_")}
    return inherited | (env or {})


class Server:
    def __init__(self, process, log):
        self.process = process
        self._log = log
        wait_for(lambda: self.events("started") or process.poll() is not None)
        assert process.poll() is None, self.output
        self.url = self.events("started")[0]["url"]
        self.port = httpx.URL(self.url).port

    @property
    def output(self):
        """Standard output and standard error together."""
        return self._log.read_text()

    def events(self, kind):
        lines = (json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == kind]

    @property
    def workers(self):
        pid = self.process.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def client(self, **options):
        return httpx.Client(
            base_url=self.url, **{"timeout": 60, "trust_env": False, "verify": False, **options}
        )


@contextlib.contextmanager
def serve(*arguments, env=None, models=None, workers=1):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("ab") as output:
            process = subprocess.Popen(
                command(*arguments, models=models, workers=workers),
                env=environment({"TMPDIR": folder, **(env or {})}),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            yield Server(process, log)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def sample(exposition, name, **labels):
    """The sum of a metric's series that have these labels."""
    return sum(
        series.value
        for family in text_string_to_metric_families(exposition)
        for series in family.samples
        if series.name == f"dementia_risk_{name}" and labels.items() <= series.labels.items()
    )


def memory_mb(pid, field="Pss"):
    """Pss shares the pages that processes have in common between them, so that it can be summed."""
    figures = Path(f"/proc/{pid}/smaps_rollup").read_text() + Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"^{field}:\s+(\d+)", figures, re.MULTILINE)[1]) / 1024
