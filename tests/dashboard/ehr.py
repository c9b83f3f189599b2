"""An EHR on loopback: the paging FHIR server, with SMART's discovery, authorization and token routes."""

import base64
import contextlib
import hashlib
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.web.fhir_server import FhirServer, Handler

CLIENT_ID = "dashboard-client"
TOKEN = "ehr-access-token"
CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Authorization"}


class Ehr(FhirServer):
    def __init__(self):
        super().__init__([])
        self.RequestHandlerClass = SmartHandler
        self.reset([])

    def reset(self, resources):
        self.resources, self.calls, self.asked = resources, [], {}
        self.interfere = lambda path: None

    def answer(self, path):
        parts = urlsplit(path)
        if parts.path.endswith("/.well-known/smart-configuration"):
            routes = {"authorization_endpoint": "/authorize", "token_endpoint": "/token"}
            return 200, {}, {name: self.origin + route for name, route in routes.items()}
        if parts.path == "/authorize":
            self.asked = dict(parse_qsl(parts.query))
            back = urlencode({"code": "one-time-code", "state": self.asked["state"]})
            return 302, {"Location": f"{self.asked['redirect_uri']}?{back}"}, b""
        return super().answer(path)

    def grants(self, form):
        """RFC 7636, section 4.6."""
        digest = hashlib.sha256(form.pop("code_verifier").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        return (self.asked["code_challenge_method"], self.asked["code_challenge"]) == (
            "S256",
            challenge,
        ) and form == {
            "grant_type": "authorization_code",
            "code": "one-time-code",
            "client_id": CLIENT_ID,
            "redirect_uri": self.asked["redirect_uri"],
        }


class SmartHandler(Handler):
    def do_OPTIONS(self):
        self.send_response(204)
        self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.calls.append((self.path, None))
        self.send_response(200 if self.server.grants(form) else 400)
        self.end_headers()
        self.wfile.write(f'{{"access_token": "{TOKEN}", "patient": "p1"}}'.encode())

    def end_headers(self):
        for name, value in CORS.items():
            self.send_header(name, value)
        super().end_headers()


@contextlib.contextmanager
def running_ehr():
    with Ehr() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
