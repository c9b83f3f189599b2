"""A service that needs a key, set up for SMART launch by the documented settings."""

from urllib.parse import urlencode

import pytest

from tests.dashboard.ehr import CLIENT_ID, TOKEN, running_ehr
from tests.dashboard.page import expect
from tests.dashboard.patients import AS_OF, bundle_of, chart, chart_resources, simulated_list
from tests.documentation import code_blocks
from tests.web.server import serve

KEY = "a-key-for-the-dashboard-tests-only"


@pytest.fixture(scope="module")
def servers():
    (example,) = code_blocks("docs/dashboard.md", "ini")
    settings = dict(line.split("=") for line in example.split())
    with running_ehr() as ehr, running_ehr() as unlisted:
        listed = settings["DEMENTIA_RISK_FHIR_SERVERS"].replace("https://ehr.example", ehr.origin)
        settings |= {"DEMENTIA_RISK_FHIR_SERVERS": listed, "DEMENTIA_RISK_AS_OF": AS_OF}
        with serve(env=settings | {"DEMENTIA_RISK_API_KEYS": KEY}) as service:
            yield service, ehr, unlisted


@pytest.fixture
def ehr(servers):
    servers[1].reset(chart_resources())
    return servers[1]


@pytest.fixture
def unlisted(servers):
    yield servers[2]
    assert servers[2].calls == []


@pytest.fixture
def guarded(visit, servers):
    return visit(servers[0].url)


def launch(dashboard, ehr):
    dashboard.page.goto(f"{dashboard.url}/launch?{urlencode({'iss': ehr.url, 'launch': 'context-1'})}")
    return dashboard.page


def sign_in(page, key=KEY):
    page.get_by_label("Access key").fill(key)
    page.keyboard.press("Enter")


def test_the_key_is_asked_for_and_kept_only_in_memory(guarded):
    page = guarded.page
    page.goto(guarded.url)
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is wrong or has expired.")
    assert guarded.accessibility_faults() == []
    sign_in(page)
    expect(guarded.enter({"Age": 72, "MMSE": 25}).risk).to_be_visible()

    with page.expect_popup() as report:
        page.get_by_role("link", name="Validation report").click()
    expect(report.value.get_by_role("heading", level=1)).to_contain_text(
        "PAQUID 5-year risk from age and the MMSE"
    )
    expect(report.value.locator("body")).not_to_have_css("max-width", "none")  # its own styles apply

    # A token that expires loses no entry.
    page.route("**/v1/assess*", lambda route: route.fulfill(status=401), times=1)
    guarded.field("MMSE").fill("22")
    sign_in(page)
    expect(guarded.results).to_contain_text("The MMSE is under 24")

    expect(guarded.open_list(simulated_list(30), "thin").rows.first).to_be_visible()
    with page.expect_download():
        guarded.press("Download results")
    assert guarded.stored() == []
    page.reload()
    expect(page.get_by_label("Access key")).to_have_value("")


def test_a_launch_reads_every_page_of_the_chart(guarded, ehr):
    sent = []
    guarded.page.on("request", lambda request: "/v1/" in request.url and sent.append(request.headers))
    page = launch(guarded, ehr)
    sign_in(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Test Example")
    launched = guarded.settled().results.inner_text()

    assert ehr.asked.items() >= {"client_id": CLIENT_ID, "aud": ehr.url, "launch": "context-1"}.items()
    assert {"launch", "patient/Condition.read"} <= set(ehr.asked["scope"].split())
    searches = [(path, bearer) for path, bearer in ehr.calls if "patient=" in path]
    assert {bearer for _, bearer in searches} == {f"Bearer {TOKEN}"}
    assert any("start=2" in path for path, _ in searches)
    assert TOKEN not in str(sent)
    assert guarded.stored() == []
    assert page.url == f"{guarded.url}/launch"

    assert "THIN" in launched
    assert guarded.open_chart(chart()).results.inner_text() == launched


def test_a_search_that_stops_short_gives_advice_and_no_risk(guarded, ehr, unlisted):
    ehr.resources = chart_resources(mmse=22)
    elsewhere = bundle_of([], "searchset") | {
        "link": [{"relation": "next", "url": f"{unlisted.url}/Condition"}]
    }
    ehr.interfere = lambda path: (200, {}, elsewhere) if "/Condition" in path else None
    sign_in(launch(guarded, ehr))
    expect(guarded.results).to_contain_text("The MMSE is under 24")
    expect(guarded.results).to_contain_text("The Condition search failed, stopped short")
    expect(guarded.risk).to_have_count(0)


def test_a_refused_search_for_referrals_does_not_stop_the_assessment(guarded, ehr):
    ehr.interfere = lambda path: (403, {}, {}) if "/ServiceRequest" in path else None
    sign_in(launch(guarded, ehr))
    expect(guarded.risk).to_be_visible()


def test_a_launch_that_cannot_be_trusted_stops_with_a_reason(guarded, ehr, unlisted):
    page, alert = guarded.page, guarded.page.get_by_role("alert")
    launch(guarded, unlisted)
    expect(alert).to_contain_text("not among the service's DEMENTIA_RISK_FHIR_SERVERS")

    other_sign_in = {"authorization_endpoint": f"{ehr.origin}/authorize", "token_endpoint": unlisted.origin}
    ehr.interfere = lambda path: (200, {}, other_sign_in) if "smart-configuration" in path else None
    launch(guarded, ehr)
    expect(alert).to_contain_text(f"The EHR signs users in at {unlisted.origin}")

    other_state = {"Location": f"{guarded.url}/launch?code=one-time-code&state=another"}
    ehr.interfere = lambda path: (302, other_state, b"") if "/authorize" in path else None
    launch(guarded, ehr)
    expect(alert).to_contain_text("This launch is incomplete or was already used")
    assert ("/token", None) not in ehr.calls
    assert guarded.stored() == []

    (other_patient, *_) = chart_resources(patient_id="p2")
    ehr.interfere = lambda path: (200, {}, other_patient) if "/Patient/" in path else None
    launch(guarded, ehr)
    sign_in(page)
    expect(alert).to_contain_text("The EHR sent another patient")
