"""An EHR on loopback: the paging FHIR server, with SMART's discovery, authorization and token routes.

`launch(client, ehr)` does what the page does, for an app made with `ehr.settings`.
"""

import base64
import contextlib
import hashlib
import json
import threading
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.web.fhir_server import FhirServer, Handler

CLIENT_ID = "dashboard-client"
PUBLIC_URL = "https://risk.example"
SECRET = "a-secret-for-the-dashboard-tests-only"
KEY = "a-key-for-the-dashboard-tests-only"
TOKEN = "ehr-access-token"
SIGNING_KEY = rsa.generate_private_key(65537, 2048)


class Ehr(FhirServer):
    # Stands in for the name service that would lead from PUBLIC_URL to the service under test.
    sends_back_to = PUBLIC_URL

    def __init__(self):
        super().__init__([])
        self.RequestHandlerClass = SmartHandler
        self.settings = {
            "api_keys": (KEY,),
            "smart_client_id": CLIENT_ID,
            "smart_secret": SECRET,
            "public_url": PUBLIC_URL,
            "fhir_servers": (self.url,),
        }
        self.reset([])

    def reset(self, resources):
        self.resources, self.calls, self.asked = resources, [], {}
        self.interfere = lambda path: None
        self.has_code = False
        self.configuration = {
            "authorization_endpoint": f"{self.origin}/authorize",
            "token_endpoint": f"{self.origin}/token",
            "issuer": self.origin,
            "jwks_uri": f"{self.origin}/keys",
            "capabilities": ["launch-ehr", "sso-openid-connect", "permission-v2"],
        }
        # A test may change what the id token and the token response say. None leaves a member out.
        self.claims, self.granted = {}, {}
        # What else comes back beside the code.
        self.sent_back = {}
        self.sign = lambda claims: jwt.encode(claims, SIGNING_KEY, "RS256", {"kid": "first"})

    def key_set(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(SIGNING_KEY.public_key(), as_dict=True)
        return {"keys": [key | {"kid": "first"}]}

    def answer(self, path):
        parts = urlsplit(path)
        if parts.path == "/fhir/.well-known/smart-configuration":
            return 200, {}, self.configuration
        if parts.path == "/.well-known/openid-configuration":
            return 200, {}, {"issuer": self.origin, "jwks_uri": f"{self.origin}/keys"}
        if parts.path == "/keys":
            return 200, {}, self.key_set()
        if parts.path == "/authorize":
            self.asked, self.has_code = dict(parse_qsl(parts.query)), True
            assert self.asked["redirect_uri"] == f"{PUBLIC_URL}/launch"
            back = urlencode({"code": "one-time-code", "state": self.asked["state"]} | self.sent_back)
            return 302, {"Location": f"{self.sends_back_to}/launch?{back}"}, b""
        return super().answer(path)

    def redeem(self, form):
        """RFC 7636, section 4.6."""
        digest = hashlib.sha256(form.pop("code_verifier").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        is_proven = (self.asked["code_challenge_method"], self.asked["code_challenge"]) == ("S256", challenge)
        expected = {
            "grant_type": "authorization_code",
            "code": "one-time-code",
            "client_id": CLIENT_ID,
            "redirect_uri": self.asked["redirect_uri"],
        }
        if not (self.has_code and is_proven and form == expected):
            return 400, {}, {"error": "invalid_grant"}
        self.has_code = False
        claims = {
            "iss": self.origin,
            "sub": "user-7",
            "aud": CLIENT_ID,
            "iat": int(time.time()),
            "exp": int(time.time()) + 300,
            "nonce": self.asked["nonce"],
            "fhirUser": "Practitioner/7",
        }
        id_token = self.sign(_present(claims | self.claims))
        granted = {"access_token": TOKEN, "patient": "p1", "id_token": id_token}
        return 200, {}, _present(granted | self.granted)


def _present(members):
    return {name: value for name, value in members.items() if value is not None}


class SmartHandler(Handler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.calls.append((self.path, None))
        status, headers, body = self.server.interfere(self.path) or self.server.redeem(form)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@contextlib.contextmanager
def running_ehr():
    with Ehr() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def signed_in(client, ehr):
    """The body for /launch/finish, once the clinician has been to the EHR's sign-in."""
    started = client.post("/launch/start", json={"iss": ehr.url, "launch": "context-1"})
    assert started.status_code == 200, started.text
    back = httpx.get(started.json["address"], trust_env=False, verify=False).headers["Location"]
    return dict(parse_qsl(urlsplit(back).query), sign_in=started.json["sign_in"])


def launch(client, ehr):
    """The answer of /launch/finish."""
    return client.post("/launch/finish", json=signed_in(client, ehr))


def assess_launched(client, launched, **inputs):
    """The answer of /launch/assess, for the JSON that `launch` gave."""
    body = {"chart": launched["chart"], "inputs": inputs}
    return client.post("/launch/assess", json=body, headers={"Authorization": f"Bearer {launched['pass']}"})
