"""Who is calling: an API key, an OAuth2 access token, or an EHR's CDS Hooks JWT."""

import hashlib
import hmac
from pathlib import Path
from typing import TYPE_CHECKING

from dementia_risk.web.problems import Problem
from dementia_risk.web.settings import Settings

if TYPE_CHECKING:
    from dementia_risk.web.auth.tokens import KeySet, Tokens


class Gate:
    def __init__(self, settings: Settings, scratch: Path | None) -> None:
        self._is_open = not settings.authenticates
        self._digests = [_digest(key.encode()) for key in settings.api_keys]
        self._tokens: Tokens | None = None
        if settings.cds_issuers or settings.oauth_issuer:
            # PyJWT and cryptography cost start-up time that a service with keys alone need not pay.
            from dementia_risk.web.auth import tokens

            self._tokens = tokens.Tokens(settings, scratch)

    def caller(self, authorization: str, route: str) -> str:
        """From the Authorization header: a name for the log that gives away no secret, or else a 401."""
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

    def key_set_to_refresh(self, authorization: str) -> "KeySet | None":
        """The issuer's keys, if they must be fetched before this caller can be checked."""
        return self._tokens.key_set_to_refresh(_bearer(authorization)) if self._tokens else None


def _bearer(authorization: str) -> str:
    scheme, _, credential = authorization.partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
