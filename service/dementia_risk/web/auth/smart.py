"""SMART App Launch from an EHR, as a public client with PKCE, and the checks on who signed in."""

import base64
import hashlib
import re
import secrets
import time
from collections.abc import Iterable
from typing import Annotated, NamedTuple, TypeVar

import httpx
import jwt
import msgspec
from flask import g

from dementia_risk.web.auth import tokens
from dementia_risk.web.auth.seals import AGAIN, SignIn
from dementia_risk.web.fetching import Fetcher, FetchFailed, is_another_servers, is_plain
from dementia_risk.web.problems import Problem
from dementia_risk.web.responses import JSON
from dementia_risk.web.settings import PREFIX, Settings, origin_of

T = TypeVar("T")

# FHIR allows 64 characters, which Epic's ids can exceed. Dots alone would be a step in an address.
_ID = r"(?!\.+$)[A-Za-z0-9._-]{1,256}"
_CLINICIAN = re.compile(
    rf"(?P<base>https?://[^\s?#]+/)?(Practitioner|PractitionerRole)/{_ID}(/_history/{_ID})?"
)
# Anyone can begin a launch, and must not be able to make the service call the EHR each time.
DISCOVERY_SECONDS = 60


class Grant(NamedTuple):
    """What the EHR allowed: this clinician, this patient, and a token to read the chart with."""

    user: str
    patient_id: str
    access_token: str
    scope: str | None


class _SmartConfiguration(msgspec.Struct):
    authorization_endpoint: str
    token_endpoint: str
    issuer: str | None = None
    jwks_uri: str | None = None
    capabilities: list[str] = []
    authorization_response_iss_parameter_supported: bool | None = None


class Discovered(NamedTuple):
    """A listed server's SMART configuration, with its two endpoints checked and made absolute."""

    server: str
    configuration: _SmartConfiguration
    fetched_at: float

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self.fetched_at + DISCOVERY_SECONDS


class _OpenIdConfiguration(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _TokenResponse(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(min_length=1)]
    scope: str | None = None
    id_token: str | None = None
    patient: str | None = None


def discover(settings: Settings, server: str) -> Discovered:
    """Fetches the SMART configuration of a server that `listed_server` gave, or raises a 401."""
    address = f"{server}/.well-known/smart-configuration"
    fetcher = Fetcher(settings.fhir_servers, address, None, settings.fetch_seconds)
    found = _read(fetcher, "SMART configuration", _SmartConfiguration)
    found.authorization_endpoint = _own_endpoint(settings, server, found.authorization_endpoint)
    found.token_endpoint = _own_endpoint(settings, server, found.token_endpoint)
    return Discovered(server, found, time.monotonic())


def begin(
    settings: Settings, discovered: Discovered, iss: str, launch: str, resource_types: Iterable[str]
) -> tuple[str, SignIn]:
    """Takes the EHR's launch parameters. Gives the address of its sign-in, and what `finish` will need."""
    found = discovered.configuration
    sign_in = SignIn(
        server=discovered.server,
        state=secrets.token_urlsafe(32),
        nonce=secrets.token_urlsafe(32),
        verifier=secrets.token_urlsafe(32),
        token_endpoint=found.token_endpoint,
        issuer=found.issuer,
        jwks_uri=found.jwks_uri,
        promises_iss=bool(found.authorization_response_iss_parameter_supported),
        iss=iss,
        launch=launch,
    )
    permission = "rs" if "permission-v2" in found.capabilities else "read"
    reading = [f"patient/{name}.{permission}" for name in sorted(set(resource_types))]
    challenge = base64.urlsafe_b64encode(hashlib.sha256(sign_in.verifier.encode()).digest())
    parameters = {
        "response_type": "code",
        "client_id": settings.smart_client_id,
        "redirect_uri": settings.public("/launch"),
        "scope": " ".join(["launch", "openid", "fhirUser", *reading]),
        "aud": iss,
        "launch": launch,
        "state": sign_in.state,
        "nonce": sign_in.nonce,
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    return str(httpx.URL(found.authorization_endpoint).copy_merge_params(parameters)), sign_in


def finish(settings: Settings, sign_in: SignIn, state: str, code: str, iss: str | None) -> Grant:
    """Redeems the EHR's code. Gives the grant if a clinician signed in with a chart open, or else a 401."""
    if not secrets.compare_digest(state.encode(), sign_in.state.encode()):
        raise _refused(f"This launch is incomplete or was already used. {AGAIN}")
    # The settings may have changed since the launch began.
    listed_server(settings, sign_in.server)
    _check_who_gave_the_code(settings, sign_in, iss)
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": settings.public("/launch"),
        "client_id": settings.smart_client_id,
        "code_verifier": sign_in.verifier,
    }
    granted = _ask(settings, sign_in, "access token", sign_in.token_endpoint, _TokenResponse, form)
    if not granted.id_token:
        raise _refused("The EHR did not say who signed in. Have it grant this app `openid` and `fhirUser`.")
    user = _signed_in_user(settings, sign_in, granted.id_token)
    # A patient or proxy must not meet this number alone in a portal.
    if not (isinstance(user, str) and (clinician := _CLINICIAN.fullmatch(user))):
        raise _refused("This app is for clinicians, and the EHR did not sign you in as one.")
    if clinician["base"] and _url(clinician["base"]) != _url(f"{sign_in.server}/"):
        raise _refused(
            "The EHR signed you in as a clinician of another FHIR server than the one that launched."
        )
    if not (granted.patient and re.fullmatch(_ID, granted.patient)):
        raise _refused(f"The EHR named no patient. Open a chart first. {AGAIN}")
    return Grant(user, granted.patient, granted.access_token, granted.scope)


def _check_who_gave_the_code(settings: Settings, sign_in: SignIn, iss: str | None) -> None:
    """RFC 9207: a code that another server gave must not be posted to this one, which could redeem it."""
    if iss is None:
        if sign_in.promises_iss:
            raise _refused(f"The EHR's sign-in did not name its issuer, as it had promised to. {AGAIN}")
        return
    if sign_in.issuer and iss != sign_in.issuer:
        raise _refused(f"The sign-in came back from another issuer than this EHR's. {AGAIN}")
    # A server could give another's issuer as its own.
    _own_endpoint(settings, sign_in.server, iss)


def _signed_in_user(settings: Settings, sign_in: SignIn, id_token: str) -> object:
    """The `fhirUser` of an id token that passes the checks of OpenID Connect Core 1.0, section 3.1.3.7."""
    try:
        header, claimed_issuer = tokens.unverified(id_token)
        issuer, jwks_uri = _issuer_and_keys(settings, sign_in, claimed_issuer)
        keys = tokens.signing_keys(bytes(_ask(settings, sign_in, "signing keys", jwks_uri, msgspec.Raw)))
        key_id = header.get("kid")
        if key_id is None and len(keys) == 1:
            (key_id,) = keys  # an issuer with one key need not name it
        if key_id not in keys:
            raise tokens.UnknownKeyError
        claims = jwt.decode(
            id_token,
            keys[key_id].key,
            tokens.ALGORITHMS,
            {"require": ["exp", "iat", "sub", "nonce"]},
            audience=settings.smart_client_id,
            issuer=[issuer],
            leeway=tokens.CLOCK_SKEW_SECONDS,
        )
        # A token for several audiences must say that it was issued to this one.
        if claims.get("azp", claims["aud"]) not in (settings.smart_client_id, [settings.smart_client_id]):
            raise jwt.InvalidAudienceError
        if claims["nonce"] != sign_in.nonce:
            raise WrongNonceError
    except (*tokens.BAD_TOKEN, AttributeError) as error:
        g.fault = {"type": type(error).__name__}
        raise _refused(f"The EHR's word on who signed in could not be verified. {AGAIN}") from None
    return claims.get("fhirUser")


class WrongNonceError(jwt.InvalidTokenError): ...


def _issuer_and_keys(settings: Settings, sign_in: SignIn, claimed_issuer: str) -> tuple[str, str]:
    """The issuer that the server stands by, and the address of its keys."""
    if sign_in.issuer and sign_in.jwks_uri:
        return sign_in.issuer, sign_in.jwks_uri
    # SMART 1 leaves the issuer to the token. It may name only the host that the server signs users in at.
    if not sign_in.issuer and origin_of(claimed_issuer) != origin_of(sign_in.token_endpoint):
        raise jwt.InvalidIssuerError
    issuer = sign_in.issuer or claimed_issuer
    if sign_in.jwks_uri:
        return issuer, sign_in.jwks_uri
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    found = _ask(settings, sign_in, "OpenID configuration", address, _OpenIdConfiguration)
    if found.issuer != issuer:
        raise jwt.InvalidIssuerError
    return issuer, found.jwks_uri


def listed_server(settings: Settings, iss: str) -> str:
    """The server that a launch's `iss` names, without a final slash, or a 401 if it is not listed."""
    if not settings.lists(iss):
        raise _refused(f"This EHR is not among the service's {PREFIX}FHIR_SERVERS.")
    return iss.rstrip("/")


def _own_endpoint(settings: Settings, server: str, address: str) -> str:
    """An address that a server named, made absolute, if that server may sign users in there."""
    url = str(_url(address, relative_to=f"{server}/"))
    # A browser reads %2e%2e as a step up, which could lead to another server of the same host.
    if not is_plain(_url(url)):
        raise _refused("The EHR's sign-in names an address that holds a user name or `..`.")
    if is_another_servers(url, server, settings.fhir_servers):
        raise _refused(f"The EHR's sign-in names an address of another server in {PREFIX}FHIR_SERVERS.")
    allowed = [server]
    for listed, origins in settings.smart_sign_in_origins.items():
        if listed.rstrip("/") == server:
            allowed += origins
    origin = origin_of(url)
    if origin not in [origin_of(str(_url(each))) for each in allowed]:
        raise _refused(
            f"The EHR signs users in at {origin}. If it is its own, add it to {PREFIX}SMART_SIGN_IN_ORIGINS."
        )
    return url


def _url(address: str, relative_to: str = "") -> httpx.URL:
    try:
        return httpx.URL(relative_to).join(address)
    except (httpx.InvalidURL, ValueError):
        raise _refused("The EHR gave an address that is not a URL.") from None


def _ask(
    settings: Settings,
    sign_in: SignIn,
    what: str,
    address: str,
    kind: type[T],
    form: dict[str, str] | None = None,
) -> T:
    """A JSON answer from one of the server's own endpoints, which may not redirect elsewhere."""
    endpoint = _own_endpoint(settings, sign_in.server, address)
    return _read(Fetcher([endpoint], endpoint, None, settings.fetch_seconds), what, kind, form)


def _read(fetcher: Fetcher, what: str, kind: type[T], form: dict[str, str] | None = None) -> T:
    """The JSON answer at the fetcher's own address, to a GET or to a posted `form`."""
    address = fetcher.home
    try:
        body = fetcher.run(lambda: fetcher.post(address, form) if form else fetcher.get(address, JSON))
        return msgspec.json.decode(body, type=kind)
    except FetchFailed as failure:
        raise _refused(f"The EHR's {what} could not be fetched: {failure}. {AGAIN}") from None
    except ValueError:
        raise _refused(f"The EHR's {what} came in a form that SMART App Launch does not allow.") from None


def _refused(reason: str) -> Problem:
    return Problem("unauthorized", reason)
