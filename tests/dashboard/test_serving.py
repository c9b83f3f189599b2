import re

import pytest

from dementia_risk.model.catalog import open_models
from dementia_risk.web.app import create_app
from dementia_risk.web.routes.dashboard import FILES
from dementia_risk.web.settings import Settings


@pytest.fixture(scope="module")
def client():
    settings = Settings(
        api_keys=("a-key-for-the-dashboard-tests-only",),
        smart_client_id="client",
        smart_secret="s" * 32,
        public_url="https://risk.example",
        fhir_servers=("https://ehr.example/fhir",),
    )
    return create_app(open_models(), settings).test_client()


def policy(answer):
    return dict(rule.split(" ", 1) for rule in answer.headers["Content-Security-Policy"].split("; "))


def test_the_page_runs_only_its_own_files_and_is_never_cached(client):
    page = client.get("/")
    assert page.headers["Cache-Control"] == "no-store"
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert set(policy(page).values()) == {"'none'", "'self'", "'script'"}
    assert policy(page)["default-src"] == policy(page)["frame-ancestors"] == "'none'"


def test_only_the_launch_page_may_be_framed_by_the_ehr(client):
    allowed = {"frame-ancestors": "https://ehr.example"}
    assert policy(client.get("/launch")) == policy(client.get("/")) | allowed


def test_files_need_no_key_and_name_no_other_host(client):
    for path in FILES.rglob("*.*"):
        answer = client.get(f"/dashboard/{path.relative_to(FILES).as_posix()}")
        assert answer.data == path.read_bytes()
        assert set(re.findall(r"https?://[^\s\"']+", answer.text)) <= {"http://www.w3.org/2000/svg"}
    assert client.get("/dashboard/absent.js").status_code == 404
    assert client.get("/dashboard/../dashboard.py").status_code == 404
    assert client.get("/v1/models").status_code == 401
