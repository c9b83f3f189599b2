"""The service's settings. Each field comes from the variable DEMENTIA_RISK_<FIELD>."""

import ipaddress
import os
from collections.abc import Mapping
from typing import Annotated, Literal, get_origin
from urllib.parse import urlsplit

import msgspec

from dementia_risk.errors import SettingsError
from dementia_risk.records.fhir.withholding import routine_warnings

PREFIX = "DEMENTIA_RISK_"
SECRET_CHARACTERS = 32
Seconds = Annotated[float, msgspec.Meta(gt=0, le=600)]
Coding = Annotated[str, msgspec.Meta(pattern=r"^[^|\s]+\|\S+( \S+)*$")]  # system|code


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    api_keys: tuple[str, ...] = ()
    # A key set is a JWKS file or URL.
    cds_issuers: dict[str, str] = {}
    oauth_issuer: str = ""
    oauth_audience: str = ""
    oauth_key_set: str = ""
    oauth_scope: str = ""
    public_url: str = ""
    cors_origins: tuple[str, ...] = ()
    stall_seconds: Seconds = 10
    stop_seconds: Seconds = 30

    fhir_servers: tuple[str, ...] = ()
    fetch_seconds: Seconds = 5
    prefetch: dict[str, str] = {}
    card_models: tuple[str, ...] = ()
    card_band: Literal["raised", "high"] = "raised"
    silent: bool = False
    referral_code: Coding = ""
    referral_category: Coding = ""
    audit_file: str = ""
    smart_client_id: str = ""
    smart_secret: str = ""
    # By FHIR server, the origins besides its own at which it signs users in or keeps its keys.
    smart_sign_in_origins: dict[str, tuple[str, ...]] = {}

    def __post_init__(self) -> None:
        oauth = (self.oauth_issuer, self.oauth_audience, self.oauth_key_set)
        if any((*oauth, self.oauth_scope)) and not all(oauth):
            raise SettingsError(f"Set all of {PREFIX}OAUTH_ISSUER, _OAUTH_AUDIENCE and _OAUTH_KEY_SET.")
        if (self.cds_issuers or self.smart_client_id) and not self.public_url:
            raise SettingsError(
                f"Set {PREFIX}PUBLIC_URL to the address that the EHR calls: "
                "a CDS token's audience and a card's SMART link are built on it."
            )
        for origin in self.cors_origins:
            _require_origin("CORS_ORIGINS", origin)
        if self.public_url:
            _require_plain_address("PUBLIC_URL", self.public_url)
        for server in self.fhir_servers:
            _require_plain_address("FHIR_SERVERS", server)
            require_private_transport("FHIR_SERVERS", server)
        if self.smart_client_id or self.smart_secret:
            self._check_launch()

    def _check_launch(self) -> None:
        if not self.smart_client_id:
            raise SettingsError(f"{PREFIX}SMART_SECRET is set, so set {PREFIX}SMART_CLIENT_ID too.")
        if len(self.smart_secret) < SECRET_CHARACTERS:
            raise SettingsError(
                f"Set {PREFIX}SMART_SECRET to at least {SECRET_CHARACTERS} random characters, the same on "
                "every replica: it signs a launched clinician's pass. `openssl rand -hex 32` makes one."
            )
        if self.smart_secret in self.api_keys:
            raise SettingsError(
                f"{PREFIX}SMART_SECRET is also an API key, whose holder could forge a pass. Make another."
            )
        if not self.fhir_servers:
            raise SettingsError(
                f"Set {PREFIX}FHIR_SERVERS to the EHR's FHIR address: only a listed EHR can launch."
            )
        require_private_transport("PUBLIC_URL", self.public_url)
        if not (self.authenticates or is_loopback(urlsplit(self.public_url).hostname or "")):
            raise SettingsError(
                f"Anyone who can reach {self.public_url} could use the service: a SMART launch guards only "
                f"its own page. Set {PREFIX}API_KEYS (or a token issuer)."
            )
        for server, origins in self.smart_sign_in_origins.items():
            self._check_sign_in_origins(server, origins)

    def _check_sign_in_origins(self, server: str, origins: tuple[str, ...]) -> None:
        setting = "SMART_SIGN_IN_ORIGINS"
        if server not in self.fhir_servers:
            raise SettingsError(f"{PREFIX}{setting}: write each key as it stands in {PREFIX}FHIR_SERVERS.")
        of_other_servers = set(map(origin_of, self.fhir_servers)) - {origin_of(server)}
        for origin in origins:
            _require_plain_address(setting, origin)
            _require_origin(setting, origin)
            require_private_transport(setting, origin)
            if origin in of_other_servers:
                raise SettingsError(
                    f"{PREFIX}{setting}: {server} may not sign users in at {origin}, where another server "
                    f"is listed. If that host only signs users in, remove it from {PREFIX}FHIR_SERVERS."
                )

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        """Lists are comma-separated and maps are JSON. An empty variable is an unset one."""
        values = {}
        for field in msgspec.structs.fields(cls):
            name = PREFIX + field.name.upper()
            if not (text := environ.get(name, "").strip()):
                continue
            try:
                if get_origin(field.type) is dict:
                    values[field.name] = msgspec.json.decode(text, type=field.type)
                elif get_origin(field.type) is tuple:
                    values[field.name] = tuple(filter(None, map(str.strip, text.split(","))))
                else:
                    values[field.name] = msgspec.convert(text, field.type, strict=False)
            except msgspec.DecodeError as error:
                raise SettingsError(f"{name}: {error}. docs/operations.md gives its form.") from error
        routine_warnings()  # so that a malformed list stops start-up, and not a later request
        return cls(**values)

    @property
    def authenticates(self) -> bool:
        return bool(self.api_keys or self.cds_issuers or self.oauth_issuer)

    def lists(self, server: str) -> bool:
        """Whether an address is an entry of `fhir_servers`, with or without a final slash."""
        return server.rstrip("/") in [listed.rstrip("/") for listed in self.fhir_servers]

    def public(self, path: str) -> str:
        """The address at which the EHR reaches one of our paths."""
        return self.public_url.rstrip("/") + path


def origin_of(address: str) -> str:
    """The scheme, host and port of a URL."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}"


def is_loopback(host: str) -> bool:
    """Whether a host name or address is this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _require_origin(setting: str, origin: str) -> None:
    if origin != origin_of(origin) or "*" in origin:
        raise SettingsError(
            f"{PREFIX}{setting}: {origin} is not an origin. Write it as https://host or "
            "https://host:port, with no path or wildcard."
        )


def _require_plain_address(setting: str, url: str) -> None:
    """Paths are added to these addresses. The error does not quote one, since it may hold a password."""
    try:
        parts = urlsplit(url)
        is_plain = parts.port != 0 and "@" not in parts.netloc and not any(mark in url for mark in "*?#")
    except ValueError:  # the port is no number, or the host is malformed
        is_plain = False
    if not is_plain:
        raise SettingsError(
            f"{PREFIX}{setting}: write an address as https://host/path or https://host:8443/path, "
            "with no user name, password, *, ? or #."
        )


def require_private_transport(setting: str, url: str) -> None:
    """Tokens, charts and signing keys never cross a network in the clear."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if not (host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host)))):
        raise SettingsError(f"{PREFIX}{setting}: {url} must be an https URL (or http on this machine).")
