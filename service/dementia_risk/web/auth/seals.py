"""What a launched page holds for the service, so that the service stores no session.

Each is encrypted and signed with Fernet. Any worker or replica with the same secret can open it, and the
page can neither read nor change it.
"""

import base64
import hmac
import zlib
from typing import Generic, TypeVar

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from dementia_risk.records.timeline import Timeline
from dementia_risk.web.problems import Problem
from dementia_risk.web.settings import Settings

T = TypeVar("T")

AGAIN = "Launch again from the EHR."
SIGN_IN_SECONDS = 5 * 60
PASS_SECONDS = 15 * 60


class SignIn(msgspec.Struct):
    """A launch that has gone to the EHR's sign-in and not yet come back."""

    server: str
    state: str
    nonce: str
    verifier: str
    token_endpoint: str
    # Servers of SMART's first version state neither.
    issuer: str | None
    jwks_uri: str | None
    # Whether the server promised to name its issuer beside the code (RFC 9207).
    promises_iss: bool
    # As the EHR gave them, so that the page can launch again if a search fails.
    iss: str = ""
    launch: str = ""


class Pass(msgspec.Struct):
    """One clinician's leave to see one patient. `user` and `patient` are FHIR references."""

    launch_id: str
    user: str
    patient: str
    server: str


class Chart(msgspec.Struct):
    """The chart as it was gathered for one launch, its gaps included."""

    launch_id: str
    timeline: Timeline


class Seal(Generic[T]):
    """Seals one kind of content under a key of its own, so that no kind can stand in for another."""

    def __init__(self, settings: Settings, kind: type[T], seconds: int) -> None:
        purpose = msgspec.json.encode([kind.__name__, settings.smart_client_id, settings.public("/launch")])
        key = hmac.digest(settings.smart_secret.encode(), purpose, "sha256")
        self._fernet = Fernet(base64.urlsafe_b64encode(key))
        self._decoder = msgspec.msgpack.Decoder(kind)
        self._seconds = seconds

    def close(self, content: T) -> str:
        """The content as text that only this service can read."""
        return self._fernet.encrypt(zlib.compress(msgspec.msgpack.encode(content))).decode()

    def open(self, sealed: str) -> T:
        """The content, or a 401 if the text is forged, of another kind or too old."""
        try:
            return self._decoder.decode(zlib.decompress(self._fernet.decrypt(sealed, self._seconds)))
        except (InvalidToken, ValueError):
            raise Problem("unauthorized", f"This launch has expired or is not valid. {AGAIN}") from None


class Seals:
    """The three kinds, under the site's secret."""

    def __init__(self, settings: Settings) -> None:
        self.sign_in = Seal(settings, SignIn, SIGN_IN_SECONDS)
        self.passes = Seal(settings, Pass, PASS_SECONDS)
        self.chart = Seal(settings, Chart, PASS_SECONDS)
