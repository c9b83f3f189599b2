import io
import json

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from dementia_risk.api import LoadedModel
from dementia_risk.web import bodies, limits
from dementia_risk.web.problems import Problem
from tests.web.fuzz import JSON_VALUES
from tests.web.patients import BATCH, SCORE, THIN

AS_JSON = {"Accept": "application/json"}


def with_member(text):
    """The usual record as JSON text, with `text` in place of its age."""
    return json.dumps({"inputs": THIN}).replace('"age": 72', text)


def test_a_score_is_the_cores_own_result_with_the_callers_id(client, models):
    answer = client.post(SCORE, json={"id": "007", "inputs": THIN})
    assert answer.status_code == 200
    assert answer.json == {"id": "007", **LoadedModel(models["thin"]).score(THIN)}
    assert answer.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("route", [SCORE, "/v1/assess"])
@pytest.mark.parametrize(
    ("member", "field", "words"),
    [
        *(
            (f'"age": {value}', "age", "a number from 0 to 120")
            for value in ["700", "true", "NaN", "Infinity", "-Infinity", "1e999", '"72"', "[72]", "9" * 400]
        ),
        ('"age": 72, "age": 61', "age", "more than once. Give it once, as a number from 0 to 120"),
        ('"age": 72, "\\u0061ge": 61', "age", "more than once"),
        ('"aeg": 72', "aeg", "Did you mean age?"),
        ('"age": 72, "\\ud800": 1', "?", "not a known input"),
    ],
)
def test_a_bad_value_is_refused_by_name(client, route, member, field, words):
    answer = client.post(route, data=with_member(member), content_type="application/json")
    assert (answer.status_code, answer.mimetype) == (422, "application/problem+json")
    assert answer.json["code"] == "invalid"
    (error,) = answer.json["errors"]
    assert error["input"] == field
    assert words in error["message"]


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        (b"", 400, None),
        (b'{"inputs": {"age": 72', 400, None),
        (b'{"inputs": {"sex": "\xe9"}}', 400, None),
        (b'{"inputs": {"age": ' + b"9" * 5000 + b"}}", 400, None),
        (b"[" * 100_000, 400, None),
        (b"[]", 422, "inputs"),
        (json.dumps(THIN), 422, "age"),
        ('{"inputs": {}, "inputs": {}}', 422, "inputs"),
        (json.dumps({"id": True, "inputs": THIN}), 422, "id"),
        (json.dumps({"id": "\ud800", "inputs": THIN}), 422, "id"),
        (b" " * (limits.RECORD_BYTES + 1), 413, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused(client, body, status, field):
    answer = client.post(SCORE, data=body)
    assert answer.status_code == answer.json["status"] == status
    assert [error["input"] for error in answer.json["errors"][:1]] == ([field] if field else [])


SPELLINGS = ['"a"', '"\\u0061"', '"b"', '":"', '"\\u003a"', '"\\u003A\\u003a"', '"\\\\u003a"', '"\\ud800"']
json_texts = st.recursive(
    st.sampled_from([*SPELLINGS, "1", "-0", "0.1", "1e999", "NaN", "1" * 30, "null", "true"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.lists(st.tuples(st.sampled_from(SPELLINGS), inner).map(":".join), max_size=4).map(
            lambda members: f"{{{','.join(members)}}}"
        )
    ),
    max_leaves=8,
)


@settings(max_examples=500)
@given(json_texts)
@example('{"a":1,"a":"\\u003a"}')
def test_a_body_is_read_as_the_standard_library_reads_it_and_no_repeated_key_is_missed(text):
    def by_library(pairs):
        return len(dict(pairs)) < len(pairs), dict(pairs)

    def marked(value):
        if isinstance(value, dict):
            return isinstance(value, bodies.RepeatedKeys), {key: marked(each) for key, each in value.items()}
        return list(map(marked, value)) if isinstance(value, list) else value

    assert repr(marked(bodies.parse(text.encode()))) == repr(json.loads(text, object_pairs_hook=by_library))


def test_a_byte_order_mark_changes_nothing(client):
    body = json.dumps({"inputs": THIN})
    assert client.post(SCORE, data=body.encode("utf-8-sig")).json == client.post(SCORE, data=body).json


@pytest.mark.parametrize(
    ("change", "code"),
    [({"age": 700}, "invalid"), ({}, "ineligible"), ({"id": 1}, "invalid")],
)
def test_a_refusal_keeps_the_advice(client, change, code):
    answer = client.post(SCORE, json={"inputs": THIN | {"mmse": 20} | change}).json
    assert answer["code"] == code
    assert "MMSE is under 24" in answer["advice"][0]


def test_a_missing_input_is_insufficient_data(client):
    assert client.post(SCORE, json={"inputs": THIN | {"bmi": None}}).json["code"] == "insufficient_data"


def test_a_batch_answers_every_record_in_order_across_chunks(client, models):
    records = [{"id": n, "inputs": THIN | {"age": 55 + n % 30}} for n in range(2500)]
    records[1200:1200] = [None, {"id": "x", "inputs": THIN, "extra": 1}]
    results = client.post(BATCH, json={"records": records}).json["results"]
    assert [result["status"] for result in results[1200:1202]] == ["invalid", "invalid"]
    assert results[1201]["id"] == "x"
    del records[1200:1202], results[1200:1202]
    expected = LoadedModel(models["thin"]).score_many([record["inputs"] for record in records])
    assert [result["id"] for result in results] == list(range(2500))
    assert [result["status"] for result in results] == [result["status"] for result in expected]
    assert [result.get("probability") for result in results] == pytest.approx(
        [result.get("probability") for result in expected]
    )


def test_a_batch_may_be_empty_but_not_too_long(client):
    assert client.post(BATCH, json={"records": []}).json == {"results": []}
    assert client.post(BATCH, json={"records": [0] * (limits.BATCH_RECORDS + 1)}).status_code == 413
    assert client.post(BATCH, json=[{"inputs": THIN}]).json["errors"][0]["input"] == "records"


@pytest.mark.parametrize("form", ["csv", "semicolons", "excel"])
def test_a_file_gets_the_same_numbers_as_json(client, form):
    rows = [{"id": f"{n:05}", **THIN, "age": 55 + n % 30, "ward": "A"} for n in range(1500)]
    table, file = pl.DataFrame(rows), io.BytesIO()
    if form == "excel":
        table.write_excel(file)
    else:
        table.write_csv(file, separator=";" if form == "semicolons" else ",", decimal_comma=form != "csv")
    upload = {
        "data": file.getvalue(),
        "content_type": "application/octet-stream" if form == "excel" else "text/csv",
    }
    records = [{"id": row["id"], "inputs": THIN | {"age": row["age"]}} for row in rows]
    expected = client.post(BATCH, json={"records": records}).json["results"]

    as_json = client.post(BATCH, headers=AS_JSON, **upload).json
    assert as_json.pop("match")["id"] == "id"
    assert as_json == {"ignored_columns": ["ward"], "results": expected}
    echoed = client.post(f"{BATCH}?echo=inputs", headers=AS_JSON, **upload).json["results"]
    assert records[-1]["inputs"].items() <= echoed[-1]["inputs"].items()
    answer = client.post(BATCH, **upload)
    assert (answer.mimetype, answer.headers["X-Ignored-Columns"]) == ("text/csv", "ward")
    scored = pl.read_csv(answer.data, schema_overrides={"id": pl.String})
    assert scored["id"].to_list() == table["id"].to_list()
    assert scored["probability"].to_list() == pytest.approx(
        [each.get("probability") for each in expected], abs=1e-6
    )


def test_a_file_that_cannot_be_scored_gets_the_reason(client):
    assert client.post(BATCH, data=b"", content_type="text/csv").status_code == 422
    too_long = b"age,mmse\n" + b"70,28\n" * (limits.BATCH_RECORDS + 1)
    answer = client.post("/v1/models/paquid-mmse-5y/batch", data=too_long, content_type="text/csv")
    assert answer.status_code == 413
    assert client.post(BATCH, data=b"age\n70", content_type="multipart/mixed").status_code == 415


def test_models_are_described_by_their_manifests(client, models):
    listed = client.get("/v1/models").json["models"]
    assert [manifest["id"] for manifest in listed] == list(models)
    assert client.get("/v1/models/caide").json in listed
    assert "thin" in client.get("/v1/models/thinn").json["detail"]


def test_a_report_is_served_with_scripts_forbidden(client, models):
    answer = client.get("/v1/models/paquid-5y/report")
    assert answer.data == (models["paquid-5y"].folder / "report.html").read_bytes()
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_unknown_routes_and_methods_are_problems_too(client):
    assert client.get("/v1/nothing").json["code"] == "not_found"
    answer = client.get(SCORE)
    assert (answer.status_code, answer.headers["Allow"]) == (405, "POST")


def depth(value):
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if members is None else 1 + max(map(depth, members), default=0)


@given(JSON_VALUES, st.integers(limits.JSON_DEPTH - 4, limits.JSON_DEPTH))
@example([each for escaped in "/\b\f\n\r\t\0" for each in (escaped, "[[", escaped)], limits.JSON_DEPTH - 1)
def test_the_depth_limit_is_exact_whatever_strings_hold(value, wrappings):
    for _ in range(wrappings):
        value = [value]
    try:
        bodies.check_structure(json.dumps(value).replace("/", "\\/").encode())
    except Problem:
        assert depth(value) > limits.JSON_DEPTH
    else:
        assert depth(value) <= limits.JSON_DEPTH


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([SCORE, BATCH, "/v1/assess"]),
    st.sampled_from(
        ['{"inputs": {"age": %s}}', '{"inputs": %s}', '{"records": [%s]}', '{"bundle": %s}', '{"id": %s}']
    ),
    JSON_VALUES,
)
def test_no_json_breaks_a_route(client, route, template, value):
    answer = client.post(route, data=template % json.dumps(value))
    assert answer.status_code in (200, 422)
    assert b'"scored"' not in answer.data
