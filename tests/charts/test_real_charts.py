"""What real charts do, one habit at a time."""

import contextlib
import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError
from dementia_risk.outputs.risk_assessment import result_bundle
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart
from tests.charts.fhir import (
    AS_OF,
    ICD10,
    LOINC,
    RXNORM,
    SNOMED,
    assessed,
    bmi,
    bundle,
    coded,
    condition,
    encounter,
    mmse,
    models,
    observation,
    order,
    patient,
    quantity,
    resource,
    result,
    status,
    value,
    values,
)  # fmt: skip

DIABETES, ALZHEIMERS, DEPRESSION = "44054006", "26929004", "370143000"
PAQUID = "paquid-mmse-5y"
VISIT = {"reference": "Encounter/encounter"}
ALL_SEARCHES = {"Condition", "MedicationRequest", "Observation"}


def test_a_chart_gets_the_number_of_its_inputs_and_cites_them():
    answer = result(bmi(24.5, id="b"), condition(DIABETES, id="d"), order("Aspirin 81 mg", id="a"))
    absent = ["depression", "stroke_or_tia", "atrial_fibrillation", "alcohol_problem", "antihypertensives"]
    flat = {"age": 71, "sex": "female", "bmi": 24.5, "diabetes": True, "aspirin": True}
    assert answer["probability"] == models()["thin"].score(flat | dict.fromkeys(absent, False))["probability"]
    assert {(s["input"], s["resource"], s["date"]) for s in answer["sources"]} == {
        ("age", "Patient/p", "1950-01-15"),
        ("sex", "Patient/p", None),
        ("bmi", "Observation/b", "2021-01-10"),
        ("diabetes", "Condition/d", "2015-06-01"),
        ("aspirin", "MedicationRequest/a", "2021-01-10"),
    }
    assert set(answer["assumed_absent"]) == {*absent, "dementia", "memory_complaint"}


@pytest.mark.parametrize(
    ("born", "day", "age"),
    [
        ("1951-04-01", "2021-04-01", 70),
        ("1951-04-02", "2021-04-01", 69),
        ("1952-02-29", "2021-02-28", 68),
        ("1952-02-29", "2021-03-01", 69),
        ("1951", "2021-04-01", 69),
        ("1951-03", "2021-04-01", 70),
        ("1951-02-30", "2021-04-01", None),
    ],
)
def test_age_turns_on_the_birthday(born, day, age):
    assert value("age", patient(birthDate=born), as_of=parse_as_of(day)) == age


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([bmi(25, "2020-01-01"), bmi(30, "2021-04-01T23:30:00-08:00"), bmi(35, "2021-04-02")], 30),
        ([bmi(25, "2016-04-01")], 25),
        ([bmi(25, "2016-03-31")], None),
        ([bmi(25, "2016")], None),
        ([bmi(25, "2020-06")], 25),
        ([bmi(25, "2020"), bmi(30, status="cancelled"), bmi(31, status="entered-in-error")], 25),
        ([bmi(25, "2020"), bmi(valueQuantity=None, dataAbsentReason=status("error"))], 25),
        ([bmi(25, "2020"), bmi(valueQuantity=quantity(40, "kg/m2", comparator=">"))], None),
        ([bmi(valueQuantity=quantity(0.04, "[lb_av]/[in_i]2", unit_text="kg/m2"))], None),
        ([bmi(valueQuantity={"value": 27})], None),
        ([bmi(valueQuantity={"value": "27", "unit": "kg/m2"})], 27),
        ([bmi(25, "2021-01-10T09:00:00-05:00"), bmi(30, "2021-01-10T11:00:00+01:00")], 25),
        ([bmi(26, None, effectivePeriod={"start": "2021-01-01"})], 26),
        ([bmi(26, None)], None),
    ],
)
def test_the_latest_exact_value_within_the_look_back(readings, expected):
    assert value("bmi", *readings) == value("bmi", *reversed(readings)) == expected


def test_units_convert_by_code_and_components_are_read():
    cholesterol = observation("2093-3", 232.02, "mg/dL")
    cholesterol["valueQuantity"]["unit"] = "mmol/L"
    parts = [
        {"code": coded(LOINC, c), "valueQuantity": quantity(n, "mm[Hg]")}
        for c, n in [("8462-4", 80), ("8480-6", 150)]
    ]
    found = values(result(cholesterol, observation("85354-9", None, None, component=parts), model="caide"))
    assert found["total_cholesterol_mmol_l"] == pytest.approx(6.0)
    assert found["systolic_bp"] == 150


@pytest.mark.parametrize(
    ("code", "expected"), [("8517006", "former"), ("449868002", "current"), ("8392000", None)]
)
def test_smoking_status(code, expected):
    answer = {"valueQuantity": None, "valueCodeableConcept": coded(SNOMED, code)}
    assert value("smoking", observation("72166-2", None, None, **answer)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"verificationStatus": status("refuted")}, False),
        ({"verificationStatus": status("entered-in-error")}, False),
        ({"verificationStatus": "refuted"}, False),
        ({"verificationStatus": status("differential")}, False),
        ({"onsetDateTime": "2021-04-02"}, False),
        ({"onsetDateTime": "2015"}, True),
        ({"onsetDateTime": None}, True),
        ({"onsetDateTime": None, "recordedDate": "2022-01-01"}, False),
        ({"onsetDateTime": None, "encounter": VISIT}, False),
        ({"onsetDateTime": None, "onsetAge": quantity(75, "a")}, False),
        ({"onsetDateTime": None, "onsetAge": quantity(55, "a"), "encounter": VISIT}, True),
        ({"clinicalStatus": status("resolved")}, True),
    ],
)
def test_which_conditions_count(fields, expected):
    later = encounter("AMB", "2022-01-01", "2022-01-01")
    assert value("diabetes", condition(DIABETES, **fields), later) is expected


def test_every_coding_is_read():
    codings = [*coded("http://example.org", "7")["coding"], *coded(ICD10, "E11.9")["coding"]]
    assert value("diabetes", resource("Condition", code={"coding": codings})) is True


@pytest.mark.parametrize(
    ("fields", "is_current"),
    [
        ({}, False),
        ({"clinicalStatus": status("active")}, True),
        ({"abatementDateTime": "2020-12-01"}, True),
        ({"clinicalStatus": status("resolved"), "recordedDate": "2021-01-01"}, False),
        ({"onsetDateTime": "2020"}, None),
    ],
)
def test_thin_takes_current_depression_and_ukbdrs_any(fields, is_current):
    assert value("depression", condition(DEPRESSION, **fields)) is is_current
    assert value("depression", condition(DEPRESSION, **fields), model="ukbdrs") is True


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"authoredOn": "2001-01-01"}, True),
        ({"authoredOn": "2001-01-01", "status": "stopped"}, False),
        ({"authoredOn": "2001-01-01", "dispenseRequest": {"validityPeriod": {"end": "2002-01-01"}}}, False),
        ({"authoredOn": "2021-04-02"}, False),
        ({"authoredOn": None, "status": "completed"}, None),
        ({"status": "cancelled"}, False),
        ({"doNotPerform": True}, False),
        ({"intent": "proposal"}, False),
    ],
)
def test_which_orders_count(fields, expected):
    assert value("aspirin", order("aspirin", **fields)) is expected


def test_medication_references():
    drug = {"resourceType": "Medication", "id": "m", "code": coded(RXNORM, "997223")}

    def ordered(address, **fields):
        return order(None, medicationReference={"reference": address}, **fields)

    for chart in (
        [ordered("Medication/m"), drug],
        [ordered("urn:uuid:77"), {"fullUrl": "urn:uuid:77", "resource": drug}],
        [ordered("#m", contained=[{"resourceType": "Practitioner", "id": "x"}, drug])],
        [order(None, medicationReference={"reference": "Medication/m", "display": "Aricept"})],
    ):
        assert result(bmi(), *chart)["errors"][0]["input"] == "dementia_medicine"
    assert result(mmse(28), ordered("Medication/m"), model=PAQUID)["status"] == "insufficient_data"


def test_an_mmse_counts_for_two_years_and_not_from_a_stay():
    stay = encounter("IMP", "2021-01-05", "2021-01-12")
    assert value("mmse", mmse(28, "2019-04-01")) == 28
    assert value("mmse", mmse(28, "2019-03-31")) is None
    assert value("mmse", mmse(28, "2020-01-01"), mmse(15, encounter=VISIT), stay) == 28
    assert value("mmse", mmse(28, "2020-01-01"), mmse(15), stay) == 28
    assert value("mmse", mmse(15, encounter=VISIT), encounter("AMB", "2021-01-10", None)) == 15
    assert value("mmse", mmse(23.6)) == 23


@pytest.mark.parametrize(
    "sign",
    [
        mmse(20),
        mmse(20, None),
        mmse(None, valueQuantity=quantity(24, "{score}", comparator="<")),
        mmse(None, valueQuantity=None, valueString="20/30"),
        mmse(None, valueQuantity=None, valueString="18 / 30"),
        mmse(None, valueQuantity=None, valueString="18 out of 30"),
        mmse(None, valueQuantity={"value": 18, "unit": "pts"}),
        mmse(None, valueQuantity=None, valueRange={"low": {"value": 10}, "high": {"value": 18}}),
        mmse(None, valueQuantity=None, valueRatio={"numerator": {"value": 18}, "denominator": {"value": 30}}),
        resource("Observation", code=coded(SNOMED, "386807006"), valueBoolean=True),
        resource(
            "Observation", code={"text": "Memory problems"}, valueCodeableConcept=coded(LOINC, "LA33-6")
        ),
        encounter("AMB", "2021-01-01", None, reasonCode=[coded(SNOMED, "386807006")]),
        observation("72172-0", 21, "{score}"),
        condition("G31.84", ICD10),
        condition(ALZHEIMERS, verificationStatus=status("provisional")),
    ],
)
@pytest.mark.parametrize("complete", [True, False, set()])
def test_a_sign_of_impairment_gets_advice_whatever_else_is_known(sign, complete):
    assert "diagnostic assessment" in assessed(sign, patient(birthDate=None), complete=complete).advice[0]
    assert result(sign, bmi(), complete=complete)["status"] == "ineligible"


def test_a_score_that_cannot_be_used_hides_nothing():
    refused = mmse(None, valueQuantity=None, valueString="patient refused")
    assert result(bmi(), mmse(15, "2020-12-01"), refused)["advice"]
    assert "cannot be read" in result(bmi(), mmse(29, "2020-12-01"), refused)["advice"][0]
    assert result(mmse(29, "2020-12-01"), refused, model=PAQUID)["status"] == "insufficient_data"
    assert "cannot be read" in result(bmi(), observation("72106-8", 18, "items"))["advice"][0]
    assert not result(bmi(), resource("Observation", code=coded(SNOMED, "386807006"), valueBoolean=False))[
        "advice"
    ]


def test_a_merged_patient_keeps_the_records_of_the_former_id():
    def linked(patient_id, kind, other):
        return patient(id=patient_id, link=[{"type": kind, "other": {"reference": f"Patient/{other}"}}])

    earlier = condition("G30.9", ICD10, subject={"reference": "Patient/old"})
    new, old = linked("p", "replaces", "old"), linked("old", "replaced-by", "p")
    for patients in ([new], [old, new], [old, patient()], [new, patient(id="old")]):
        assert result(*patients, bmi(), earlier)["errors"][0]["input"] == "dementia"
    assert "replaced" in result(linked("p", "replaced-by", "new"), bmi())["errors"][0]["message"]


@pytest.mark.parametrize(
    ("death", "is_dead"),
    [
        ({"deceasedBoolean": True}, True),
        ({"deceasedDateTime": "2021-04-01"}, True),
        ({"deceasedDateTime": "2022"}, False),
    ],
)
def test_the_dead_are_ineligible_and_get_no_advice(death, is_dead):
    answer = assessed(patient(**death), mmse(22))
    assert ({each["status"] for each in answer.results} == {"ineligible"}) is is_dead
    assert (answer.summary["reason"] == "deceased") is is_dead is not bool(answer.advice)


def test_absence_means_no_only_where_the_type_is_complete():
    flu, insulin = condition("6142004"), order("insulin")
    results = assessed(patient(), complete=False).results
    assert [each["model"]["id"] for each in results if each["status"] == "scored"] == ["age-sex"]
    results = assessed(patient(), complete=True).results
    assert [each["model"]["id"] for each in results if each["status"] == "scored"] == ["age-sex"]
    lacking = result(bmi(), flu, complete=False)
    assert [error["input"] for error in lacking["errors"]] == ["depression", "aspirin", "antihypertensives"]
    assert result(bmi(), flu, insulin, complete=False)["status"] == "scored"
    assert result(bmi(), complete=ALL_SEARCHES)["status"] == "scored"


@pytest.mark.parametrize("failed", sorted(ALL_SEARCHES))
def test_a_failed_search_could_hide_dementia_or_a_later_score(failed):
    assert result(mmse(28), model=PAQUID, complete=ALL_SEARCHES)["status"] == "scored"
    answer = result(mmse(28), model=PAQUID, complete=ALL_SEARCHES - {failed})
    assert answer["status"] == "insufficient_data" and "probability" not in answer
    assert failed in answer["errors"][0]["message"]


def test_a_bundle_without_conditions_says_that_dementia_was_not_checked():
    answer = result(mmse(28), model=PAQUID, complete=False)
    assert any(warning.startswith("dementia is unknown") for warning in answer["warnings"])


def outcome(severity, code="processing"):
    return {"resourceType": "OperationOutcome", "issue": [{"severity": severity, "code": code}]}


def test_an_error_in_a_collection_could_hide_anything():
    assert result(bmi(), condition("6142004"), order("x"), outcome("error"))["status"] == "insufficient_data"


@pytest.mark.parametrize(
    ("more", "fields", "expected"),
    [
        ([outcome("warning")], {"total": 1}, False),
        ([outcome("error")], {}, None),
        ([outcome("warning", "incomplete")], {}, None),
        ([outcome("warning", "too-costly")], {}, None),
        ([], {"total": 95}, None),
        ([], {"link": [{"relation": "next", "url": "http://127.0.0.1/next"}]}, None),
        ([condition(DIABETES, onsetDateTime=7)], {}, None),
        ([condition("6142004", onsetDateTime=7)], {}, False),
    ],
)
def test_a_search_that_stops_short_is_unknown(more, fields, expected):
    search = bundle(condition("6142004"), *more, type="searchset", **fields)
    assert value("diabetes", search, bmi()) is expected
    assert value("bmi", search, bmi()) == 27


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("urn:uuid:1234", True),
        ("http://127.0.0.1/fhir/Patient/" + "x" * 130 + "/_history/2", True),
        ("Patient?identifier=http://example.org/mrn|5", True),
        ("Group/" + "x" * 130, False),
        ("Patient/other", False),
    ],
)
def test_references_to_the_patient(address, expected):
    who = patient(id="x" * 130, identifier=[{"system": "http://example.org/mrn", "value": "5"}])
    chart = [
        {"fullUrl": "urn:uuid:1234", "resource": who},
        condition(DIABETES, subject={"reference": address}),
    ]
    assert value("diabetes", *chart) is expected


def test_two_patients_are_never_mixed():
    both = [patient(), patient(id="q"), bmi(), condition(DIABETES, subject={"reference": "Patient/q"})]
    with pytest.raises(DataError, match="2 patients"):
        read_chart([bundle(*both)])
    with pytest.raises(DataError, match="same id"):
        read_chart([patient(), patient(gender="male")])

    def read(patient_id, *more):
        [answer] = assess([models()["thin"]], read_chart([*both, *more], patient_id, True), AS_OF).results
        return values(answer).get("bmi"), values(answer).get("diabetes")

    assert (read("p"), read("q")) == ((27, False), (None, True))
    assert read("p", condition(DIABETES, subject=None)) == (27, None)


def test_the_callers_inputs_win_and_fill_gaps():
    chart = [bmi(), mmse(28), observation("x", 50, "{score}")]
    assert result(*chart, model="paquid-5y")["errors"][0]["input"] == "dsst_90s"
    assert result(*chart, model="paquid-5y", inputs={"dsst_90s": 30})["status"] == "scored"
    answer = result(*chart, inputs={"bmi": 31, "diabetes": True, "dsst_90s": 30, "age": None})
    assert {c["input"]: c["value"] for c in answer["contributions"]}.items() >= {"bmi": 31, "age": 71}.items()
    assert not {"bmi", "diabetes"} & values(answer).keys()
    assert result(*chart, inputs={"bim": 31})["status"] == "invalid"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({}, True), ({"authoredOn": "2020-03-31"}, False), ({"status": "revoked"}, False)],
)
def test_a_memory_referral_within_the_year(fields, expected):
    usual = {"code": {"text": "Referral to memory clinic"}, "authoredOn": "2020-04-01", "status": "active"}
    findings = assessed(resource("ServiceRequest", **usual | fields)).findings
    assert any(found.code == "memory_referral" for found in findings) is expected


def test_last_is_the_latest_record_of_any_kind():
    chart = [
        bmi(),
        observation("x", 1, "1", "2023-05-06"),
        encounter("AMB", "2030-01-01", None, status="planned"),
    ]
    assert assessed(*chart, as_of="last").results[0]["as_of"] == "2023-05-06"


@pytest.mark.parametrize("text", ["2021", "2021-02-30", "01/04/2021", "20210401", "2021-04-01T00:00"])
def test_as_of_is_a_whole_date(text):
    with pytest.raises(DataError, match="as_of"):
        parse_as_of(text)


@pytest.mark.parametrize(
    "text", [b"", b"[]", b"{}", b'{"resourceType": "Bundle", "entry": 3}', b"\xff", b"[" * 10**5]
)
def test_what_is_not_a_chart_is_refused(text):
    with pytest.raises(DataError):
        read_chart([text])


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


@settings(max_examples=400)
@given(st.data())
def test_damage_anywhere_gives_a_result_or_a_reason(data):
    chart = bundle(
        patient(deceasedDateTime="2030"), bmi(), mmse(27, encounter=VISIT), encounter("AMB", "2021", "2021"),
        condition(DIABETES, onsetDateTime=None, onsetAge=quantity(50, "a")), order("aspirin"),
    )  # fmt: skip
    chart = copy.deepcopy(chart)
    node, key = list(places(chart))[data.draw(st.integers(0, len(list(places(chart))) - 1))]
    node[key] = data.draw(
        st.sampled_from([None, "", "nan", "0000", "9999-12-31", -1, 1e308, True, [], {}, [None]])
    )
    with contextlib.suppress(DataError):
        timeline = read_chart([json.dumps(chart).encode()])
        answer = assess(models().values(), timeline, data.draw(st.sampled_from([AS_OF, "last"])))
        assert json.dumps(result_bundle(models().values(), answer), allow_nan=False)
