"""Who is calling: an API key, an OAuth2 access token, or an EHR's CDS Hooks JWT."""

import hashlib
import hmac
from pathlib import Path
from typing import TYPE_CHECKING

from dementia_risk.web.exchange import Exchange
from dementia_risk.web.problems import Problem
from dementia_risk.web.settings import Settings

if TYPE_CHECKING:
    from dementia_risk.web.auth.tokens import Tokens

_CALLER = "dementia_risk.caller"


class Gate:
    def __init__(self, settings: Settings, scratch: Path | None) -> None:
        self._is_open = not settings.authenticates
        self._digests = [_digest(key.encode()) for key in settings.api_keys]
        self._tokens: Tokens | None = None
        if settings.cds_issuers or settings.oauth_issuer:
            # PyJWT and cryptography cost start-up time that a service with keys alone need not pay.
            from dementia_risk.web.auth import tokens

            self._tokens = tokens.Tokens(settings, scratch)

    def caller(self, exchange: Exchange) -> str:
        """A name for the log that gives away no secret."""
        if self._is_open:
            return "local"
        # A view that moved to a thread starts again, and its single-use token must not count twice.
        if _CALLER not in exchange.environ:
            exchange.environ[_CALLER] = self._identify(exchange)
        return exchange.environ[_CALLER]

    def _identify(self, exchange: Exchange) -> str:
        scheme, _, credential = exchange.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() == "bearer":
            credential = credential.strip()
            # Digests have one length, and all are compared, so the time taken says nothing about any key.
            given = _digest(credential.encode("latin-1"))
            matches = [hmac.compare_digest(given, digest) for digest in self._digests]
            if any(matches):
                return f"key-{matches.index(True) + 1}"
            if self._tokens and (caller := self._tokens.caller(credential, exchange)):
                return caller
        raise Problem("unauthorized", "Send a valid key or token as `Authorization: Bearer`.")


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
