"""A chart that is withheld, cut short, replaced or in doubt never reads as "no"."""

import json
from datetime import date
from itertools import permutations

import pytest

from dementia_risk.errors import DataError, SettingsError
from dementia_risk.records.fhir.bulk_export import BulkExport
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.populations import open_population
from dementia_risk.web.settings import Settings
from tests.charts.fhir import (
    ICD10,
    SNOMED,
    assessed,
    bmi,
    bundle,
    coded,
    condition,
    mmse,
    models,
    patient,
    resource,
    result,
    results_in,
    status,
    value,
)

SETTING = "DEMENTIA_RISK_ROUTINE_WARNINGS"
KNEE = condition("239873007", id="knee")
MODIFIER = [{"url": "https://hospital.example/negated", "valueBoolean": True}]


def thin_on(source):
    [batch] = open_population(source, date(2027, 1, 2)).batches()
    [answer] = results_in(batch, models()["thin"])
    return answer


def search(*entries, **fields):
    return read_chart([bundle(patient(), bundle(*entries, type="searchset", **fields))], complete=True)


def warning(**fields):
    return resource("OperationOutcome", issue=[{"severity": "warning", "code": "suppressed"} | fields])


def exported(folder, *resources):
    """The timelines of an export with a file for each resource."""
    files = [folder / f"{number}.ndjson" for number in range(len(resources))]
    for file, each in zip(files, resources, strict=True):
        file.write_text(json.dumps(each))
    return list(BulkExport(files, complete=True).timelines(False))


@pytest.mark.parametrize("case", ["suppressed.json", "bulk-since", "bulk-partial-manifest"])
def test_a_partial_chart_gives_no_risk(case, shared):
    assert thin_on(shared / "cases/charts" / case)["status"] == "insufficient_data"


def test_a_retracted_stroke_does_not_count(shared):
    assert thin_on(shared / "cases/charts/bulk-versions")["probability"] == pytest.approx(0.037, abs=5e-4)


def test_a_site_clears_only_the_warning_that_it_names(shared, monkeypatch):
    wording = "Not authorized for encounter diagnoses or medical history; they are left out."
    monkeypatch.setenv(SETTING, json.dumps([wording, "59204", "suppressed"]))
    assert thin_on(shared / "cases/charts/suppressed.json")["probability"] == pytest.approx(0.037, abs=5e-4)
    details = {"coding": [{"code": "59204"}]}
    assert not search(KNEE, warning(details=details)).failed
    assert "condition" in search(KNEE, warning(details=details, diagnostics="Problems are left out.")).failed
    assert "condition" in search(KNEE, warning(diagnostics=wording, severity="error")).failed
    assert "condition" in search(KNEE, warning(diagnostics=wording, code="incomplete")).failed


def test_an_export_that_withholds_records_is_not_whole(tmp_path, monkeypatch):
    resources = (patient(), KNEE, warning(diagnostics="Dental findings are left out."))
    assert "withheld" in exported(tmp_path, *resources)[0].gaps["condition"]
    monkeypatch.setenv(SETTING, '["Dental findings are left out."]')
    assert not exported(tmp_path, *resources)[0].failed


def test_a_malformed_list_of_warnings_stops_start_up(monkeypatch):
    monkeypatch.setenv(SETTING, "suppressed")
    with pytest.raises(SettingsError, match=SETTING):
        Settings.from_environment()


@pytest.mark.parametrize(
    ("second", "is_whole"),
    [
        (condition("239873007", id="other"), True),
        (condition("239873007", id=None), True),
        (KNEE, False),
        (resource("Practitioner"), False),
        (resource("Encounter"), False),
        ({"resource": condition("239873007", id="other"), "search": {"mode": "include"}}, False),
    ],
)
def test_only_distinct_matches_count_against_the_total(second, is_whole):
    assert search(KNEE, second, total=2).failed == (set() if is_whole else {"condition"})


def stroke(meta, **fields):
    return condition("I63.9", ICD10, meta=meta, **fields)


@pytest.mark.parametrize(
    ("kept", "retracted", "counts"),
    [
        ({"versionId": "9"}, {"versionId": "10"}, False),
        ({"versionId": "3"}, {"versionId": "2"}, True),
        ({"lastUpdated": "2020-01-01T12:00:00+05:00"}, {"lastUpdated": "2020-01-01T09:00:00Z"}, False),
        ({"versionId": "a"}, {"versionId": "b"}, True),
        (None, {"versionId": "2"}, True),
    ],
)
def test_the_latest_version_counts_in_any_order(kept, retracted, counts, tmp_path):
    versions = [stroke(kept), stroke(retracted, verificationStatus=status("entered-in-error"))]
    for first, second in permutations(versions):
        timelines = [
            read_chart([bundle(patient(), first, second)]),
            read_chart([bundle(patient(), first), bundle(second)]),
            *exported(tmp_path, first, patient(), second),
        ]
        assert [("stroke_or_tia" in each.events) for each in timelines] == [counts] * 3


def test_a_later_version_may_move_a_record_or_correct_a_patient(tmp_path):
    first, second = exported(
        tmp_path,
        patient(id="q"),
        patient(meta={"versionId": "2"}, birthDate="1940-01-15"),
        patient(meta={"versionId": "1"}),
        stroke({"versionId": "1"}),
        stroke({"versionId": "2"}, subject={"reference": "Patient/q"}),
    )
    assert "stroke_or_tia" in first.events
    assert (second.birth, second.events, second.error) == ("1940-01-15", {}, None)


def test_the_same_id_on_two_servers_is_two_resources():
    one = {"fullUrl": "https://a.example/Condition/condition", "resource": stroke({"versionId": "1"})}
    other = condition("239873007", meta={"versionId": "2"})
    other = {"fullUrl": "https://b.example/Condition/condition", "resource": other}
    assert "stroke_or_tia" in read_chart([bundle(patient(), one, other)]).events


@pytest.mark.parametrize(
    "record",
    [
        condition("52448006"),
        condition("52448006", verificationStatus=status("refuted")),
        mmse(30),
        resource("Observation", code=coded(SNOMED, "52448006"), valueBoolean=False),
        resource("Observation", code=coded(SNOMED, "52448006"), valueBoolean=True),
    ],
)
def test_a_modifier_extension_gives_advice_and_no_diagnosis(record):
    doubtful = record | {"modifierExtension": MODIFIER}
    assert assessed(bmi(id="bmi"), doubtful).summary["state"] == "needs_assessment"
    assert "modifierExtension" in read_chart([bundle(patient(), doubtful)]).warnings[0]


def test_a_doubtful_measurement_gives_no_value():
    assert value("bmi", bmi(modifierExtension=[])) == 27
    assert result(bmi(modifierExtension=MODIFIER))["status"] == "insufficient_data"


def test_a_malformed_entry_is_named_by_place_and_id(tmp_path):
    broken = condition("52448006", id="c7", onsetDateTime=[])
    assert "(entry 2 of entry 2, id c7)" in search(KNEE, broken).gaps["condition"]
    assert "(1.ndjson, line 1, id c7)" in exported(tmp_path, patient(), broken)[0].gaps["condition"]
    with pytest.raises(DataError, match="entry 2, id p"):
        read_chart([bundle(KNEE, patient(birthDate=[]))])
    with pytest.raises(DataError, match="entry 2 is not"):
        read_chart([bundle(patient(), {"resource": "dementia"})])


@pytest.mark.parametrize(
    ("fields", "gives_advice"),
    [
        ({"dataAbsentReason": status("asked-declined")}, True),
        ({"dataAbsentReason": status("masked")}, True),
        ({"note": [{"text": "Could not be completed"}]}, True),
        ({"dataAbsentReason": status("not-performed"), "note": [{"text": "Too confused"}]}, True),
        ({"status": "cancelled", "note": [{"text": "Unable to follow instructions"}]}, True),
        ({"status": "cancelled", "dataAbsentReason": status("unknown")}, False),
        ({"status": "entered-in-error", "note": [{"text": "Unable to complete"}]}, False),
        ({"dataAbsentReason": status("not-asked")}, False),
        ({"dataAbsentReason": status("not-performed")}, False),
        ({"note": [{"text": "Due at the next visit"}]}, False),
    ],
)
def test_a_test_that_was_tried_but_has_no_score_gives_advice(fields, gives_advice):
    state = assessed(bmi(id="bmi"), mmse(0, valueQuantity=None, **fields)).summary["state"]
    assert state == ("needs_assessment" if gives_advice else "risk")
