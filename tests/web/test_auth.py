import json
import time
import uuid

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from dementia_risk.errors import SettingsError
from dementia_risk.web.auth import tokens
from dementia_risk.web.server.processes import require_authentication
from dementia_risk.web.settings import Settings
from tests.web.fhir_server import fhir_server
from tests.web.patients import HOOK, SCORE, THIN, chart, hook_call
from tests.web.server import serve

EHR, PUBLIC, LOGIN = "https://ehr.example", "https://risk.example", "https://login.example"
KEY, OTHER_KEY = ec.generate_private_key(ec.SECP384R1()), ec.generate_private_key(ec.SECP384R1())
RSA_KEY = rsa.generate_private_key(65537, 2048)
SECRET = b"a shared secret that is long enough for HS384 ..."
KEY_SET = {
    "keys": [
        jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "ec"},
        jwt.algorithms.RSAAlgorithm.to_jwk(RSA_KEY.public_key(), as_dict=True) | {"kid": "rsa"},
        jwt.algorithms.HMACAlgorithm.to_jwk(SECRET, as_dict=True) | {"kid": "shared"},
    ]
}


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def signed(key=KEY, algorithm="ES384", header=None, lasts=300, **changes):
    now = int(time.time())
    claims = {
        "iss": EHR,
        "aud": f"{PUBLIC}/cds-services",
        "iat": now,
        "exp": now + lasts,
        "jti": str(uuid.uuid4()),
    }
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    return bearer(
        jwt.PyJWS().encode(json.dumps(claims).encode(), key, algorithm, {"kid": "ec", **(header or {})})
    )


@pytest.fixture
def key_file(tmp_path):
    (tmp_path / "keys.json").write_text(json.dumps(KEY_SET))
    return str(tmp_path / "keys.json")


@pytest.fixture
def hooks(client_with, key_file):
    return client_with(cds_issuers={EHR: key_file}, public_url=PUBLIC)


def test_with_keys_only_health_and_the_dashboard_stay_open(client_with):
    client = client_with(api_keys=("first", "second"))
    rules = [
        rule for rule in client.application.url_map.iter_rules() if not rule.endpoint.startswith("dashboard.")
    ]
    open_routes = set()
    for rule in rules:
        method = "POST" if "POST" in rule.methods else "GET"
        path = rule.rule.replace("<model_id>", "thin")
        answer = client.open(path, method=method)
        if answer.status_code != 401:
            open_routes.add(path)
        else:
            assert answer.headers["WWW-Authenticate"] == "Bearer"
        assert client.open(path, method=method, headers=bearer("second")).status_code != 401
    assert open_routes == {"/healthz", "/readyz"}


@pytest.mark.parametrize(
    "header", ["Bearer", "Bearer ", "Bearer firs", "Bearer first,", "Basic first", "first", "Bearer é"]
)
def test_a_near_miss_is_no_key(client_with, header):
    settings = Settings.from_environment({"DEMENTIA_RISK_API_KEYS": "first, ,"})
    client = client_with(api_keys=settings.api_keys)
    assert client.get("/v1/models", headers={"Authorization": header}).status_code == 401


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "10.1.2.3", "risk.example"])
def test_any_address_but_loopback_needs_authentication(host):
    with pytest.raises(SettingsError, match="DEMENTIA_RISK_API_KEYS"):
        require_authentication(host, Settings.from_environment({"DEMENTIA_RISK_API_KEYS": " , "}))
    require_authentication(host, Settings(api_keys=("key",)))
    require_authentication(host, Settings(cds_issuers={EHR: "keys.json"}, public_url=PUBLIC))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CDS_ISSUERS", "https://ehr.example"),
        ("CDS_ISSUERS", '{"https://ehr.example": "keys.json"}'),
        ("OAUTH_ISSUER", LOGIN),
        ("CORS_ORIGINS", "*"),
        ("CORS_ORIGINS", "https://ehr.example/"),
        ("FHIR_SERVERS", "http://ehr.example/fhir"),
        ("SILENT", "perhaps"),
        ("FETCH_SECONDS", "0"),
    ],
)
def test_a_malformed_or_unsafe_setting_is_refused(name, value):
    with pytest.raises(SettingsError, match="DEMENTIA_RISK_"):
        Settings.from_environment({f"DEMENTIA_RISK_{name}": value})


def test_a_cds_token_works_once_and_only_at_its_endpoint(hooks):
    token = signed()
    assert hooks.post(HOOK, json=hook_call(chart()), headers=token).status_code == 401
    assert hooks.get("/cds-services", headers=token).status_code == 200
    assert hooks.get("/cds-services", headers=token).status_code == 401
    token = signed(RSA_KEY, "RS384", {"kid": "rsa"}, aud=[EHR, PUBLIC + HOOK])
    assert hooks.post(HOOK, json=hook_call(chart()), headers=token).json["cards"]
    assert hooks.get("/v1/models", headers=signed(aud=f"{PUBLIC}/v1/models")).status_code == 401


@pytest.mark.parametrize(
    "fault",
    [
        {"key": OTHER_KEY},
        {"key": None, "algorithm": "none"},
        {"key": SECRET, "algorithm": "HS384", "header": {"kid": "shared"}},
        {"header": {"kid": "rsa"}},
        {"header": {"kid": "unknown"}},
        {"iss": "https://other.example"},
        {"iss": [EHR]},
        {"aud": PUBLIC},
        {"lasts": -120},
        {"lasts": 86_400},
        {"iat": 2**40},
        {"exp": float("inf")},
        *({claim: None} for claim in ("iss", "aud", "exp", "iat", "jti")),
    ],
    ids=lambda fault: "-".join(fault),
)
def test_a_faulty_cds_token_gets_the_same_bare_401(hooks, fault):
    answer = hooks.get("/cds-services", headers=signed(**fault))
    assert answer.status_code == 401
    assert answer.json == hooks.get("/cds-services").json


def test_the_specifications_token_fails_for_its_age_and_not_its_signature(client_with, shared, capfd):
    examples = shared / "data/fhir/cds-hooks/spec-2.0.1-examples"
    issuers = {"https://fhir-ehr.example.com/": str(examples / "jwks-public.json")}
    client = client_with(cds_issuers=issuers, public_url="https://cds.example.org")
    token = (examples / "expired-example-jwt.txt").read_text().strip()
    assert client.get("/cds-services", headers=bearer(token)).status_code == 401
    assert "ExpiredSignatureError" in capfd.readouterr().out


def test_spent_ids_are_forgotten_only_after_their_tokens_expire(tmp_path):
    for token_id, expires in (("old", time.time() - 100), ("live", time.time() + 100)):
        assert tokens.SpentIds(tmp_path).spend(EHR, token_id, expires)
    assert tokens.SpentIds(tmp_path).spend(EHR, "old", time.time())
    assert not tokens.SpentIds(tmp_path).spend(EHR, "live", time.time())


def test_an_oauth_token_needs_the_issuer_audience_and_scope(client_with, key_file):
    client = client_with(
        oauth_issuer=LOGIN, oauth_audience="risk", oauth_key_set=key_file, oauth_scope="score"
    )

    def status(**changes):
        token = signed(**{"iss": LOGIN, "aud": "risk", "scope": "openid score", "jti": None} | changes)
        return client.post(SCORE, json={"inputs": THIN}, headers=token).status_code

    assert status() == status() == status(scope=None, scp=["score"]) == 200
    assert status(iss=EHR) == status(aud="mail") == status(scope="scores") == status(lasts=-120) == 401


def test_a_key_set_is_fetched_again_for_a_new_key_but_not_for_every_stranger(client_with, monkeypatch):
    with fhir_server() as issuer:
        issuer.interfere = lambda path: (200, {}, {"keys": KEY_SET["keys"][:1]})
        client = client_with(cds_issuers={EHR: f"{issuer.origin}/keys"}, public_url=PUBLIC)

        def status(*arguments, **details):
            return client.get("/cds-services", headers=signed(*arguments, **details)).status_code

        assert issuer.calls == []
        assert status() == status(header={"jku": f"{issuer.origin}/keys"}) == 200
        assert (
            status(header={"jku": f"{issuer.origin}/other"})
            == status(RSA_KEY, "RS384", {"kid": "rsa"})
            == 401
        )
        assert issuer.calls == [("/keys", None)]
        monkeypatch.setattr(tokens, "KEYS_RETRY_SECONDS", 0)
        issuer.interfere = lambda path: (200, {}, KEY_SET)
        assert status(RSA_KEY, "RS384", {"kid": "rsa"}) == 200
        monkeypatch.setattr(tokens, "KEYS_FRESH_SECONDS", 0)
        issuer.interfere = lambda path: (500, {}, b"")
        assert status() == 200


def test_on_the_real_server_a_token_survives_moves_between_threads_and_is_spent_for_all_workers():
    with fhir_server(chart()) as ehr:
        ehr.interfere = lambda path: (200, {}, KEY_SET) if path == "/keys" else None
        settings = {
            "CDS_ISSUERS": json.dumps({EHR: f"{ehr.origin}/keys"}),
            "PUBLIC_URL": PUBLIC,
            "FHIR_SERVERS": ehr.url,
        }
        with serve(
            env={f"DEMENTIA_RISK_{name}": value for name, value in settings.items()}, workers=2
        ) as server:
            call = hook_call(chart(), prefetch={}, fhirServer=ehr.url, padding="x" * 200_000)
            with server.client(headers=signed(aud=PUBLIC + HOOK) | {"Connection": "close"}) as client:
                assert client.post(HOOK, json=call).json()["cards"]
                assert {client.post(HOOK, json=call).status_code for _ in range(20)} == {401}
            assert server.events("request")[0]["caller"] == EHR


def test_cors_is_for_listed_origins_only(client, client_with):
    listed = client_with(cors_origins=(EHR,), api_keys=("key",))
    asking = {"Origin": EHR, "Access-Control-Request-Method": "POST"}
    preflight = listed.options(HOOK, headers=asking)
    assert (preflight.status_code, preflight.access_control_allow_origin) == (204, EHR)
    assert "authorization" in preflight.access_control_allow_headers
    refused = listed.post(HOOK, headers={"Origin": EHR})
    assert (refused.status_code, refused.access_control_allow_origin) == (401, EHR)
    assert listed.options(HOOK, headers=asking | {"Origin": LOGIN}).access_control_allow_origin is None
    assert client.get("/v1/models", headers={"Origin": EHR}).access_control_allow_origin is None
