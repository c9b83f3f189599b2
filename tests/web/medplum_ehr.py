"""The loopback EHR, with its reads and searches answered by Medplum's engine in place of our own."""

import contextlib
import json
import shutil
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.dashboard.ehr import running_ehr

FOLDER = Path(__file__).parent / "medplum"


class Engine:
    """Medplum matches, counts and cuts pages. It writes no `next` links, so those are added here."""

    page_size = 2

    def __init__(self, process, ehr):
        self._process, self._ehr, self._lock = process, ehr, threading.Lock()
        self._sign_in = ehr.answer

    def answer(self, path):
        parts = urlsplit(path)
        if not parts.path.startswith("/fhir/") or ".well-known" in path:
            return self._sign_in(path)
        address, query = parts.path.removeprefix("/fhir/"), dict(parse_qsl(parts.query))
        if not query:
            return self._ask(address)
        # Its store in memory compares references as they are written.
        query["patient"] = "Patient/" + query["patient"].removeprefix("Patient/")
        status, headers, page = self._ask(f"{address}?{urlencode(query | {'_count': self.page_size})}")
        end = int(query.get("_offset", 0)) + self.page_size
        if end < page.get("total", 0):
            later = f"{self._ehr.url}/{address}?{urlencode(query | {'_offset': end})}"
            page["link"] = [{"relation": "next", "url": later}]
        return status, headers, page

    def _ask(self, url):
        with self._lock:
            print(
                json.dumps({"resources": self._ehr.resources, "url": url}),
                file=self._process.stdin,
                flush=True,
            )
            status, body = json.loads(self._process.stdout.readline())
        return status, {}, body


@contextlib.contextmanager
def medplum_ehr():
    if not (shutil.which("node") and (FOLDER / "node_modules/@medplum/fhir-router").is_dir()):
        pytest.skip("needs Node and Medplum's search engine, which `make test` installs if there is npm")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", FOLDER / "search.mjs"], **pipes) as process, running_ehr() as ehr:
        ehr.answer = Engine(process, ehr).answer
        assert ehr.answer("/fhir/Patient/nobody")[0] == 404  # waits until it has started
        yield ehr
