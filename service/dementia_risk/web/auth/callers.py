"""Who is calling: an API key, an OAuth2 access token, an EHR's CDS Hooks JWT, or a launch's pass."""

import hashlib
import hmac
from pathlib import Path
from typing import TYPE_CHECKING

from flask import g

from dementia_risk.web.problems import Problem
from dementia_risk.web.settings import Settings

if TYPE_CHECKING:
    from dementia_risk.web.auth.seals import Pass, Seals
    from dementia_risk.web.auth.tokens import KeySet, Tokens

LAUNCH_CALLER = "smart-launch"
PASS_PREFIX = "launch-pass."
# All that the patient view needs besides /launch/assess. Neither takes or gives anything of a patient.
_OPEN_TO_A_PASS = ("/v1/models", "/v1/models/<model_id>/report")


class Gate:
    def __init__(self, settings: Settings, scratch: Path | None) -> None:
        self._settings = settings
        self._is_open = not settings.authenticates
        self._digests = [_digest(key.encode()) for key in settings.api_keys]
        self._tokens: Tokens | None = None
        if settings.cds_issuers or settings.oauth_issuer:
            # PyJWT and cryptography cost start-up time that a service with keys alone need not pay.
            from dementia_risk.web.auth import tokens

            self._tokens = tokens.Tokens(settings, scratch)
        self.seals: Seals | None = None
        if settings.smart_client_id:
            from dementia_risk.web.auth import seals

            self.seals = seals.Seals(settings)

    def caller(self, authorization: str, route: str) -> str:
        """From the Authorization header: a name for the log that gives away no secret, or else a 401."""
        if self.seals and _bearer(authorization).startswith(PASS_PREFIX):
            if route not in _OPEN_TO_A_PASS:
                raise Problem("unauthorized", "A launch's pass opens only its own patient's view.")
            self.admit_pass(authorization)
            return LAUNCH_CALLER
        if self._is_open:
            return "local"
        if credential := _bearer(authorization):
            # Digests have one length, and all are compared, so the time taken says nothing about any key.
            given = _digest(credential.encode("latin-1"))
            matches = [hmac.compare_digest(given, digest) for digest in self._digests]
            if any(matches):
                return f"key-{matches.index(True) + 1}"
            if self._tokens and (caller := self._tokens.caller(credential, route)):
                return caller
        raise Problem("unauthorized", "Send a valid key or token as `Authorization: Bearer`.")

    def admit_pass(self, authorization: str) -> "Pass":
        """The launch's pass in the Authorization header, or else a 401. It notes in `g` whom it is for."""
        credential = _bearer(authorization)
        if not (self.seals and credential.startswith(PASS_PREFIX)):
            raise Problem("unauthorized", "Send the launch's pass as `Authorization: Bearer`.")
        admitted = self.seals.passes.open(credential.removeprefix(PASS_PREFIX))
        if not self._settings.lists(admitted.server):
            raise Problem("unauthorized", "The EHR that gave this pass is no longer listed.")
        note_launch(admitted)
        return admitted

    def key_set_to_refresh(self, authorization: str) -> "KeySet | None":
        """The issuer's keys, if they must be fetched before this caller can be checked."""
        return self._tokens.key_set_to_refresh(_bearer(authorization)) if self._tokens else None


def note_launch(admitted: "Pass") -> None:
    """Notes in `g`, for the audit, the clinician, the patient and the EHR that a pass is for."""
    g.caller, g.user, g.patient, g.ehr = LAUNCH_CALLER, admitted.user, admitted.patient, admitted.server


def _bearer(authorization: str) -> str:
    scheme, _, credential = authorization.partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
