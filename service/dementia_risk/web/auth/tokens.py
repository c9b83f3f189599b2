"""Checks signed tokens: an EHR's CDS Hooks JWTs, and OAuth2 access tokens in JWT form."""

import contextlib
import hashlib
import math
import os
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import jwt
from flask import g

from dementia_risk.errors import SettingsError
from dementia_risk.web import logs, metrics
from dementia_risk.web.responses import JSON
from dementia_risk.web.settings import PREFIX, Settings, require_private_transport

# Asymmetric only: with a shared secret, whoever can check a token can forge one.
ALGORITHMS = ["ES256", "ES384", "ES512", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "EdDSA"]
CLOCK_SKEW_SECONDS = 30
# A CDS token is made for one call. Its id is remembered until it expires, so that must be soon.
LONGEST_CDS_TOKEN_SECONDS = 3600
KEYS_FRESH_SECONDS = 300
# However many tokens name an unknown key, the issuer is asked no more often than this.
KEYS_RETRY_SECONDS = 10
# PyJWT lets the others through from a token whose parts are of the wrong type.
BAD_TOKEN = (jwt.PyJWTError, TypeError, ValueError, OverflowError, RecursionError)


class KeySet:
    """A JWKS file, read at start-up and reload, or a URL, fetched when it is first needed."""

    def __init__(self, setting: str, source: str, fetch_seconds: float) -> None:
        self.url = source if "://" in source else None
        self._fetch_seconds = fetch_seconds
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._asked_at = -math.inf
        self._lock = threading.Lock()
        if self.url:
            require_private_transport(setting, self.url)
            return
        try:
            self._keys = signing_keys(Path(source).read_bytes())
        except (OSError, ValueError, AttributeError, jwt.PyJWTError) as error:
            raise SettingsError(f"{PREFIX}{setting}: {source} is not a JWKS file ({error}).") from error

    def key(self, key_id: str | None) -> jwt.PyJWK | None:
        """The signing key of this id, or None if the set has none."""
        return self._keys.get(key_id)

    def is_due(self, key_id: str | None) -> bool:
        """Whether to fetch the keys before checking a token that names this one."""
        wait = KEYS_FRESH_SECONDS if key_id in self._keys else KEYS_RETRY_SECONDS
        return self.url is not None and time.monotonic() > self._asked_at + wait

    def refresh(self) -> None:
        """Fetches the keys, unless another thread has just done so. It blocks."""
        with self._lock:
            if self.url and time.monotonic() > self._asked_at + KEYS_RETRY_SECONDS:
                self._fetch(self.url)

    def _fetch(self, url: str) -> None:
        from dementia_risk.web.fetching import Fetcher, FetchFailed

        fetcher = Fetcher([url], url, None, self._fetch_seconds)
        try:
            self._keys = signing_keys(fetcher.run(lambda: fetcher.get(url, JSON)))
        except (FetchFailed, ValueError, AttributeError, jwt.PyJWTError) as error:
            # The keys already held stay in use, so that an outage at the issuer is not one here.
            logs.write("key_set_failed", url=url, reason=str(error))
        self._asked_at = time.monotonic()


def signing_keys(document: bytes) -> dict[str | None, jwt.PyJWK]:
    """The keys of a JWKS document that are for signatures, by their ids."""
    keys = jwt.PyJWKSet.from_json(document.decode()).keys
    return {key.key_id: key for key in keys if key.public_key_use in (None, "sig")}


class SpentIds:
    """The CDS tokens already used: an empty file each, which only one worker can be the first to create.

    Each worker also remembers its own, which is all that is left while the folder is full or deleted.
    """

    def __init__(self, scratch: Path | None) -> None:
        self._folder = Path(scratch or tempfile.mkdtemp(prefix="dementia-risk-"), "spent")
        self._expiries: dict[str, float] = {}
        self._lock = threading.Lock()
        self._swept_at = 0.0

    def spend(self, issuer: str, token_id: str, expires: float) -> bool:
        """Marks a single-use token as used. False if it already was."""
        name = hashlib.sha256(ascii((issuer, token_id)).encode()).hexdigest()
        with self._lock:
            if name in self._expiries:
                return False
            self._expiries[name] = expires
            try:
                self._sweep()
                return self._is_first_to_mark(name, expires)
            except OSError as error:
                g.fault = logs.fault(error)
                metrics.FAULTS.inc()
                return True

    def _is_first_to_mark(self, name: str, expires: float) -> bool:
        self._make_folder()
        try:
            (self._folder / name).touch(exist_ok=False)
        except FileExistsError:
            return False
        os.utime(self._folder / name, (expires, expires))
        return True

    def _make_folder(self) -> None:
        """A cleaner may delete it at any time, and another user could then put one in its place."""
        scratch = self._folder.parent
        scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        if hasattr(os, "geteuid") and scratch.lstat().st_uid != os.geteuid():
            raise PermissionError(f"{scratch} belongs to another user")
        self._folder.mkdir(exist_ok=True)

    def _sweep(self) -> None:
        now = time.time()
        if now > self._swept_at + CLOCK_SKEW_SECONDS:
            self._swept_at = now
            oldest = now - 2 * CLOCK_SKEW_SECONDS
            self._expiries = {name: expiry for name, expiry in self._expiries.items() if expiry >= oldest}
            self._make_folder()
            for marker in self._folder.iterdir():
                with contextlib.suppress(FileNotFoundError):  # another worker is sweeping too
                    if marker.stat().st_mtime < oldest:
                        marker.unlink()


class Tokens:
    def __init__(self, settings: Settings, scratch: Path | None) -> None:
        self._settings = settings
        seconds = settings.fetch_seconds
        self._ehrs = {
            name: KeySet("CDS_ISSUERS", keys, seconds) for name, keys in settings.cds_issuers.items()
        }
        self._oauth = {}
        if settings.oauth_issuer:
            self._oauth[settings.oauth_issuer] = KeySet("OAUTH_KEY_SET", settings.oauth_key_set, seconds)
        if self._ehrs:
            self._spent = SpentIds(scratch)

    def key_set_to_refresh(self, token: str) -> KeySet | None:
        """The key set that must be fetched before this token can be checked, if any."""
        with contextlib.suppress(*BAD_TOKEN):  # `caller` refuses it
            header, issuer = unverified(token)
            for key_set in (self._ehrs.get(issuer), self._oauth.get(issuer)):
                if key_set and key_set.is_due(header.get("kid")):
                    return key_set
        return None

    def caller(self, token: str, route: str) -> str | None:
        """Who a valid token stands for, or None."""
        try:
            if self._ehrs and route.startswith("/cds-services"):
                return self._ehr(token, route)
            return self._oauth_client(token)
        except BAD_TOKEN as error:
            # The caller gets a bare 401; the operator can see in the log which check it failed.
            g.fault = {"type": type(error).__name__}
            return None

    def _ehr(self, token: str, route: str) -> str:
        claims = _verified(token, self._ehrs, self._settings.public(route), ["exp", "iat", "jti"])
        expires = float(claims["exp"])
        if expires > time.time() + LONGEST_CDS_TOKEN_SECONDS + CLOCK_SKEW_SECONDS:
            raise LivesTooLongError
        if not self._spent.spend(claims["iss"], claims["jti"], expires):
            raise AlreadyUsedError
        return claims["iss"]

    def _oauth_client(self, token: str) -> str:
        claims = _verified(token, self._oauth, self._settings.oauth_audience, ["exp"])
        granted = claims.get("scope") or claims.get("scp") or ""
        needed = self._settings.oauth_scope
        if needed and needed not in (granted.split() if isinstance(granted, str) else granted):
            raise MissingScopeError
        # The application, not `sub`: the person signed in may be the patient.
        return f"oauth:{claims.get('client_id') or claims.get('azp') or claims['iss']}"


class LivesTooLongError(jwt.InvalidTokenError): ...


class AlreadyUsedError(jwt.InvalidTokenError): ...


class MissingScopeError(jwt.InvalidTokenError): ...


class UnknownKeyError(jwt.InvalidTokenError): ...


def unverified(token: str) -> tuple[dict[str, Any], Any]:
    """The header and the issuer, which say what key to check the token with."""
    parts = jwt.decode_complete(token, options={"verify_signature": False})
    return parts["header"], parts["payload"].get("iss")


def _verified(token: str, issuers: dict[str, KeySet], audience: str, required: list[str]) -> dict[str, Any]:
    header, issuer = unverified(token)
    if issuer not in issuers:
        raise jwt.InvalidIssuerError
    key_set = issuers[issuer]
    # `jku` is never followed. It may only repeat the configured address.
    if key_set.url and header.get("jku", key_set.url) != key_set.url:
        raise UnknownKeyError
    key = key_set.key(header.get("kid"))
    if key is None:
        raise UnknownKeyError
    return jwt.decode(
        token, key.key, ALGORITHMS, {"require": required}, audience=audience, leeway=CLOCK_SKEW_SECONDS
    )
