import io
import tempfile

import pytest

from dementia_risk.web import limits
from dementia_risk.web.responses import CSV, EXCEL
from tests.web.lists import ASSESS_LIST, JSON, LIST, MATCH, MMSE_BATCH, send
from tests.web.server import sample, serve, wait_for

ROUTES = [MATCH, ASSESS_LIST, MMSE_BATCH]


def part(content=LIST):
    return io.BytesIO(content), "list"


@pytest.mark.parametrize("route", ROUTES)
def test_a_faulty_form_is_refused_by_name(client, route):
    def refused(**form):
        answer = client.post(route, data=form, content_type="multipart/form-data")
        return answer.status_code, [error["input"] for error in answer.json["errors"]]

    assert refused(columns="age: age") == refused(file=LIST.decode()) == (422, ["file"])
    assert refused(file=[part(), part()]) == (422, ["file"])
    assert refused(file=part(), correction="[]") == (422, ["correction"])
    assert refused(file=part(), corrections="[") == (422, ["corrections"])
    assert refused(file=part(), columns="age: a\nage: b") == (422, ["columns"])
    assert refused(file=part(), columns=part(b" " * (limits.RECORD_BYTES + 1))) == (413, [])
    assert refused(file=part(), columns=" " * (limits.RECORD_BYTES + 1)) == (413, [])
    assert refused(file=[part() for _ in range(limits.FORM_PARTS + 1)]) == (413, [])


@pytest.mark.parametrize("content_type", ["multipart/form-data; boundary=b", "multipart/form-data"])
def test_half_a_form_is_never_assessed(client, content_type):
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + LIST
    assert client.post(ASSESS_LIST, data=body, content_type=content_type).json["code"] == "malformed"


def test_a_faulty_query_is_refused(client):
    for query in ({"as_of": "last"}, {"as_of": "1/2/27"}, {"shet": "A"}):
        assert [error["input"] for error in send(client, ASSESS_LIST, **query).json["errors"]] == list(query)
    assert send(client, MATCH, model="thinn").status_code == 404


def test_the_limits_hold_for_a_form(client, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_RECORDS", 2)
    assert send(client, ASSESS_LIST).status_code == 413
    monkeypatch.setattr(limits, "UPLOAD_BYTES", len(LIST))
    assert send(client, MATCH).status_code == 413


@pytest.mark.parametrize("route", ROUTES)
def test_a_key_is_needed(client_with, route):
    assert send(client_with(api_keys=("k" * 32,)), route).status_code == 401


def test_a_large_form_stays_in_memory(client, monkeypatch):
    content = b"id,age,sex,ward\n" + b"".join(b"%d,72,F,%s\n" % (n, b"A" * 2000) for n in range(1000))
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%s\r\n--b--' % content
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    answer = client.post(ASSESS_LIST, data=body, content_type="multipart/form-data; boundary=b")
    assert answer.headers["X-Row-Count"] == "1000"


def test_patients_are_counted_and_leave_no_trace(tmp_path):
    content = b"id,age,sex,mmse\nZEBEDEE,72,F,29\nZEBULON,ZEBRA,M,20\n"
    with serve(env={"TMPDIR": str(tmp_path)}) as server, server.client() as client:
        files = {"file": ("ZEBEDEE.csv", content)}
        answers = [client.post(MATCH, files=files)]
        for accept in (CSV, EXCEL, JSON):
            answers.append(client.post(ASSESS_LIST, files=files, headers={"Accept": accept}))
        wait_for(lambda: len(server.events("request")) == len(answers))
        exposition = client.get("/metrics").text
        assert [answer.status_code for answer in answers] == [200] * 4
        assert sample(exposition, "assessments_total") == 6
        assert "ZEB" not in server.output + exposition + str([answer.headers for answer in answers])
        assert not any(b"ZEB" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
