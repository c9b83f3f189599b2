"""A service that needs a key, set up for SMART launch by the documented settings."""

import json
from urllib.parse import urlencode

import pytest

from tests.dashboard.ehr import CLIENT_ID, SECRET, TOKEN, running_ehr
from tests.dashboard.page import expect
from tests.dashboard.patients import AS_OF, bundle_of, chart, chart_resources, simulated_list
from tests.documentation import code_blocks
from tests.web.server import serve

KEY = "a-key-for-the-dashboard-tests-only"


@pytest.fixture(scope="module")
def servers():
    (example,) = code_blocks("docs/dashboard.md", "ini")
    with running_ehr() as ehr, running_ehr() as unlisted:
        for blank, value in {"https://ehr.example": ehr.origin, "<secret>": SECRET, "<key>": KEY}.items():
            example = example.replace(blank, value)
        settings = dict(line.split("=") for line in example.split())
        with serve(env=settings | {"DEMENTIA_RISK_AS_OF": AS_OF}, workers=2) as service:
            ehr.sends_back_to = service.url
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

    page.get_by_text("The evidence in detail").click()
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
        guarded.press("Download Excel")
    assert guarded.stored() == []
    page.reload()
    expect(page.get_by_label("Access key")).to_have_value("")


def test_a_launch_asks_for_nothing_and_reads_every_page_of_the_chart(guarded, ehr, servers):
    requests = []
    guarded.page.on("request", lambda request: requests.append(request))
    page = launch(guarded, ehr)
    expect(page.get_by_role("heading", level=1)).to_have_text("Test Example")
    launched = guarded.settled().results.text_content()

    assert ehr.asked.items() >= {"client_id": CLIENT_ID, "aud": ehr.url, "launch": "context-1"}.items()
    searches = [(path, bearer) for path, bearer in ehr.calls if "patient=" in path]
    assert {bearer for _, bearer in searches} == {f"Bearer {TOKEN}"}
    assert any("start=2" in path for path, _ in searches)
    at_the_ehr = [request.url for request in requests if request.url.startswith(f"{ehr.origin}/")]
    assert [url.partition("?")[0] for url in at_the_ehr] == [f"{ehr.origin}/authorize"]
    assert guarded.stored() == []
    assert page.url == f"{guarded.url}/launch"
    for private in (TOKEN, "Practitioner", "Patient/p1", "one-time-code"):
        assert private not in servers[0].output

    page.goto(guarded.url)
    sign_in(page)
    expect(guarded.form).to_be_visible()
    assert "THIN" in launched
    assert guarded.open_chart(chart()).results.text_content() == launched


def test_a_launched_page_takes_entries_for_one_patient_until_its_pass_ends(guarded, ehr):
    page = launch(guarded, ehr)
    expect(guarded.risk).to_be_visible()
    for other_patients in ("Screening", "New patient", "Open FHIR bundle…"):
        expect(page.get_by_text(other_patients, exact=True)).to_be_hidden()
    assert guarded.accessibility_faults() == []
    page.get_by_text("The evidence in detail").click()
    with page.expect_popup() as report:
        page.get_by_role("link", name="Validation report").first.click()
    expect(report.value.get_by_role("heading", level=1)).to_be_visible()

    calls = len(ehr.calls)
    guarded.field("MMSE").fill("22")
    expect(guarded.results).to_contain_text("The MMSE is under 24")
    assert len(ehr.calls) == calls

    def spoil_the_pass(route):
        route.continue_(headers=route.request.headers | {"authorization": "Bearer launch-pass.spoilt"})

    page.route("**/launch/assess*", spoil_the_pass)
    guarded.field("MMSE").fill("29")
    expect(guarded.results).to_contain_text("Launch again from the EHR")
    expect(guarded.risk).to_have_count(0)
    expect(page.get_by_label("Access key")).to_be_hidden()


def test_a_site_with_no_keys_launches_with_its_cards_models_and_asks_for_no_key(
    visit, tmp_path, ehr, monkeypatch
):
    keys = tmp_path / "keys.json"
    keys.write_text(json.dumps(ehr.key_set()))
    settings = {
        "DEMENTIA_RISK_CDS_ISSUERS": json.dumps({ehr.origin: str(keys)}),
        "DEMENTIA_RISK_PUBLIC_URL": "https://risk.example",
        "DEMENTIA_RISK_SMART_CLIENT_ID": CLIENT_ID,
        "DEMENTIA_RISK_SMART_SECRET": SECRET,
        "DEMENTIA_RISK_FHIR_SERVERS": ehr.url,
        "DEMENTIA_RISK_CARD_MODELS": "paquid-mmse-5y",
        "DEMENTIA_RISK_AS_OF": AS_OF,
    }
    with serve(env=settings) as service:
        monkeypatch.setattr(ehr, "sends_back_to", service.url)
        dashboard = visit(service.url)
        page = launch(dashboard, ehr)
        expect(dashboard.risk).to_be_visible()
        expect(dashboard.results).not_to_contain_text("THIN")
        page.goto(service.url)
        expect(page.get_by_role("alert")).to_contain_text("Open it from a chart in the EHR")


def test_a_search_that_stops_short_gives_advice_and_no_risk(guarded, ehr, unlisted):
    ehr.resources = chart_resources(mmse=22)
    elsewhere = bundle_of([], "searchset") | {
        "link": [{"relation": "next", "url": f"{unlisted.url}/Condition"}]
    }
    ehr.interfere = lambda path: (200, {}, elsewhere) if "/Condition" in path else None
    launch(guarded, ehr)
    expect(guarded.results).to_contain_text("The MMSE is under 24")
    expect(guarded.results).to_contain_text("The Condition search failed, stopped short")
    expect(guarded.risk).to_have_count(0)


def test_a_failed_search_is_told_once_and_can_be_tried_again(guarded, ehr):
    ehr.interfere = lambda path: (500, {}, {}) if "/Condition" in path else None
    page = launch(guarded, ehr)
    expect(page.get_by_role("heading", name="Part of the chart is missing")).to_be_visible()
    assert guarded.settled().results.inner_text().count("search failed") == 1
    assert guarded.accessibility_faults() == []
    assert guarded.stored() == []

    ehr.reset(chart_resources())
    guarded.press("Try again")
    expect(guarded.risk).to_be_visible()
    assert ehr.asked["launch"] == "context-1"
    expect(page.locator("#chart-problem")).to_be_empty()


def test_a_refused_search_for_referrals_does_not_stop_the_assessment(guarded, ehr):
    ehr.interfere = lambda path: (403, {}, {}) if "/ServiceRequest" in path else None
    launch(guarded, ehr)
    expect(guarded.risk).to_be_visible()


def test_a_launch_that_cannot_be_trusted_stops_with_a_reason(guarded, ehr, unlisted):
    alert = guarded.page.get_by_role("alert")
    launch(guarded, unlisted)
    expect(alert).to_contain_text("not among the service's DEMENTIA_RISK_FHIR_SERVERS")

    ehr.sent_back["iss"] = unlisted.origin
    launch(guarded, ehr)
    expect(alert).to_contain_text("came back from another issuer")

    other_state = {"Location": f"{guarded.url}/launch?code=one-time-code&state=another"}
    ehr.interfere = lambda path: (302, other_state, b"") if "/authorize" in path else None
    launch(guarded, ehr)
    expect(alert).to_contain_text("This launch is incomplete or was already used")
    assert ("/token", None) not in ehr.calls
    assert guarded.stored() == []

    ehr.reset(chart_resources())
    ehr.claims["fhirUser"] = "Patient/p1"
    launch(guarded, ehr)
    expect(alert).to_contain_text("This app is for clinicians")

    ehr.reset(chart_resources())
    (other_patient, *_) = chart_resources(patient_id="p2")
    ehr.interfere = lambda path: (200, {}, other_patient) if "/Patient/" in path else None
    launch(guarded, ehr)
    expect(alert).to_contain_text("The chart lacks the patient's Patient resource")
