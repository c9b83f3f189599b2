"""A small FHIR server on loopback, which pages its searches and is as fussy as the large vendors."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.web.patients import bundle


def tokens_of(*concepts):
    codings = [coding for concept in concepts for coding in concept.get("coding", ())]
    return {token for each in codings for token in (each["code"], f"{each.get('system')}|{each['code']}")}


class FhirServer(ThreadingHTTPServer):
    request_queue_size = 512
    page_size = 2

    def __init__(self, resources):
        super().__init__(("127.0.0.1", 0), Handler)
        self.resources = resources
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/fhir"
        self.calls = []
        # A test may answer a path itself, with (status, headers, body), or return None.
        self.interfere = lambda path: None

    def handle_error(self, request, client_address):
        pass  # the service hangs up on answers that are too slow or too large

    def answer(self, path):
        parts = urlsplit(path)
        kind, _, resource_id = parts.path.removeprefix("/fhir/").partition("/")
        query = dict(parse_qsl(parts.query))
        found = [each for each in self.resources if each["resourceType"] == kind]
        if resource_id:
            return next(((200, {}, each) for each in found if each["id"] == resource_id), (404, {}, {}))
        needs_one_of = {"Observation": {"code", "category"}, "MedicationRequest": {"intent"}}
        if not needs_one_of.get(kind, {"patient"}) & query.keys():
            return 400, {}, {"resourceType": "OperationOutcome"}
        if "code" in query:
            wanted = set(query["code"].split(","))
            found = [each for each in found if wanted & tokens_of(each["code"])]
        if "category" in query:
            wanted = set(query["category"].split(","))
            found = [each for each in found if wanted & tokens_of(*each.get("category", ()))]
        start = int(query.get("start", 0))
        end = start + self.page_size
        later = {"relation": "next", "url": f"{self.url}/{kind}?{urlencode(query | {'start': end})}"}
        notice = {
            "resourceType": "OperationOutcome",
            "issue": [{"severity": "warning", "code": "processing"}],
        }
        links = [later] if end < len(found) else []
        return 200, {}, bundle([*found[start:end], notice], "searchset", total=len(found), link=links)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls.append((self.path, self.headers["Authorization"]))
        status, headers, body = self.server.interfere(self.path) or self.server.answer(self.path)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def fhir_server(resources=()):
    with FhirServer(resources) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
