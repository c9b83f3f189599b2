"""The main path in Firefox: type a patient, read the answer, open a list."""

import pytest

import dementia_risk
from tests.dashboard.firefox import FIREFOX, firefox
from tests.dashboard.patients import simulated_list


@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr on PATH")
def test_a_patient_is_typed_and_a_list_is_opened(service, tmp_path):
    risk = dementia_risk.load("paquid-mmse-5y").score({"age": 78, "sex": "male", "mmse": 26})["probability"]
    average = dementia_risk.load("age-sex").score({"age": 78, "sex": "male"})["probability"]
    (tmp_path / "list.csv").write_text(simulated_list(20))
    (tmp_path / "profile").mkdir()
    with firefox(tmp_path / "profile") as tab:
        tab.open(service.url)
        tab.click("#inputs label", "Age")
        tab.type("78")
        tab.click("#inputs label", "Male")
        tab.find(".risk", f"{average * 100:.0f} in 100")
        tab.click(".asks button", "MMSE")
        tab.type("26")
        tab.find(".risk", f"{risk * 100:.0f} in 100")

        tab.click("button", "New patient")
        tab.click(".masthead a", "Screening")
        tab.choose_file("#list-file", tmp_path / "list.csv")
        tab.find(".match[aria-busy=false]")
        tab.click("button", "Assess the list")
        tab.click(".worklist tbody button", "P")
        tab.find("#patient-facts", "list.csv")
        tab.find(".summary")
        assert tab.script_errors == []
