import gzip
import io
import json
from urllib.parse import unquote

import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.commands.assess import assess
from dementia_risk.web.responses import CSV, EXCEL
from tests.web.lists import ASSESS_LIST, FLAG, JSON, LIST, MATCH, MMSE_BATCH, send, workbook
from tests.web.patients import THIN

UNSETTLED = b"id,age,sex,Memory clinic outcome\n1,72,F,seen\n"
TWO_SHEETS = workbook(
    {"Nord": [["id", "age", "mmse"], ["a", 72, 28]], "Süd, 2": [["id", "age", "mmse"], ["b", 80, 27]]}
)


def rows(client, content=LIST, **options):
    return send(client, ASSESS_LIST, content, echo="inputs", **options).json["rows"]


def correction(row, name, text):
    return {"row": row, "input": name, "text": text}


def test_a_match_has_samples_and_can_be_sent_back(client):
    content = b"Patient No,DOB,Gender,MMSE score\n007,1950-03-14,F,26\n"
    proposed = send(client, MATCH, content).json
    columns = {column["header"]: column for column in proposed["match"]["columns"]}
    assert (proposed["ready"], proposed["match"]["id"]) == (True, "Patient No")
    assert (columns["Gender"]["input"], columns["Gender"]["samples"]) == ("sex", ["F"])
    assert {"age", "dementia", "moca"} <= {rule["name"] for rule in proposed["inputs"]}
    assert "date_of_birth" in proposed["parts"]
    assert not send(client, MATCH, b"id,ward\n1,A\n").json["ready"]
    assert client.post(MATCH, data=content, content_type=CSV).json == proposed
    (row,) = rows(client, content, columns=proposed["column_file"], as_of="2025-06-01")
    assert (row["id"], int(row["inputs"]["age"]), row["inputs"]["mmse"]) == ("007", 75, 26)


@pytest.mark.parametrize("route", [ASSESS_LIST, MMSE_BATCH])
def test_nobody_is_scored_until_a_column_on_memory_is_settled(client, route):
    assert not send(client, MATCH, UNSETTLED).json["ready"]
    answer = send(client, route, UNSETTLED)
    asked = [column["header"] for column in answer.json["match"]["columns"] if column["needs_answer"]]
    assert (answer.status_code, asked) == (422, ["Memory clinic outcome"])
    assert not FLAG.search(answer.text)
    assert send(client, route, UNSETTLED, columns='{"ignore": ["Memory clinic outcome"]}').status_code == 200


@pytest.mark.parametrize("route", [ASSESS_LIST, MMSE_BATCH])
def test_a_sheet_is_asked_for_and_named(client, route):
    proposed, refused = send(client, MATCH, TWO_SHEETS).json, send(client, route, TWO_SHEETS)
    assert (proposed["ready"], proposed["match"]["sheets"]) == (False, ["Nord", "Süd, 2"])
    assert (refused.status_code, refused.json["match"]) == (422, proposed["match"])
    assert not FLAG.search(refused.text)
    assert send(client, route, TWO_SHEETS, columns="sheet: Nord").json["match"]["sheet"] == "Nord"
    answer = send(client, route, TWO_SHEETS, accept=CSV, sheet="Süd, 2")
    assert (unquote(answer.headers["X-Sheet"]), answer.text.splitlines()[1][:2]) == ("Süd, 2", "b,")


def test_rows_without_ids_cannot_pass_for_patients(client):
    answer = send(client, ASSESS_LIST, b"age,sex\n72,F\n80,M\n")
    assert [(row["id"], row["row"]) for row in answer.json["rows"]] == [("row 1", 1), ("row 2", 2)]
    assert not FLAG.search(answer.text)


def test_a_repeated_id_is_flagged_however_far_apart(client):
    content = "id,age,sex\n" + "".join(f"p{n % 1200},72,F\n" for n in range(1201))
    answer = send(client, ASSESS_LIST, content.encode()).json
    assert "repeat" in " ".join(answer["match"]["notes"])
    assert "repeated_id" in [found["code"] for found in answer["rows"][-1]["summary"]["findings"]]


def test_the_file_is_the_commands(client, tmp_path):
    content = LIST + "".join(f"p{n},{60 + n % 35},F,{20 + n % 11},A\n" for n in range(1500)).encode()
    (tmp_path / "list.csv").write_bytes(content)
    CliRunner().invoke(assess, [str(tmp_path / "list.csv"), "-o", str(tmp_path / "out.csv")])
    answer = client.post(ASSESS_LIST, data=content, content_type=CSV)
    assert answer.data == (tmp_path / "out.csv").read_bytes()
    assert (answer.headers["X-Row-Count"], answer.headers["X-Ignored-Columns"]) == ("1503", "ward")


@pytest.mark.parametrize("route", [ASSESS_LIST, MMSE_BATCH])
def test_ids_stay_text_in_spreadsheets(client, route):
    content = b"id,age,mmse\n007,72,28\n12345678901234567890,72,28\n=1+1,72,28\n"
    answer = send(client, route, content, accept=EXCEL)
    assert answer.mimetype == EXCEL
    assert pl.read_excel(io.BytesIO(answer.data))["id"].to_list() == ["007", "12345678901234567890", "=1+1"]
    assert "\n'=1+1," in send(client, route, content, accept=CSV).text


@pytest.mark.parametrize("query", [{}, {"model": "thin,age-sex"}])
def test_a_rows_inputs_give_its_summary_again(client, query):
    changes = [
        {},
        {"age": 55},
        {"bmi": 82},
        {"mmse": 22},
        {"mmse": 29},
        {"dementia": True},
        {"smoking": None},
    ]
    table = pl.DataFrame([{"id": str(n), **THIN, **change} for n, change in enumerate(changes)])
    answered = rows(client, table.write_csv().encode(), **query)
    assert len({row["summary"]["state"] for row in answered}) >= 3
    for row in answered:
        again = client.post("/v1/assess", json={"inputs": row["inputs"]}, query_string=query)
        assert again.json["summary"] == row["summary"]


def test_a_row_says_when_its_inputs_are_not_the_whole_story(client):
    content = b"id,age,sex,Deceased,Comments\n1,72,F,no,well\n2,72,F,yes,\n3,72,F,no,has dementia\n"
    answered = rows(client, content)
    assert [row.get("table_findings") for row in answered] == [None, ["deceased"], ["mentioned"]]


def test_an_unreadable_cell_is_shown_and_keeps_its_advice(client):
    answered = rows(client)
    assert [row.get("unreadable") for row in answered] == [None, {"mmse": "2o"}, {"age": "700"}]
    again = client.post("/v1/assess", json={"inputs": answered[1]["inputs"] | answered[1]["unreadable"]})
    assert (again.status_code, again.json["errors"][0]["input"]) == (422, "mmse")
    assert again.json["advice"]
    assert "inputs" not in send(client, ASSESS_LIST).json["rows"][0]


@pytest.mark.parametrize("route", [ASSESS_LIST, MMSE_BATCH])
def test_corrections_give_the_answer_of_a_corrected_file(client, route):
    def listed(changed):
        lines = (f"p{n},{changed.get(n, '72,28')}\n" for n in range(1, 2101))
        return ("id,age,mmse\n" + "".join(lines)).encode()

    faulty = listed({1: "700,28", 1000: "72,2o", 2100: "72,99"})
    right = listed({1: "70,28", 1000: "72,20", 1001: "72,", 2100: "72,22/30"})
    made = [(1, "age", "70"), (1000, "mmse", "20"), (1001, "mmse", ""), (2100, "mmse", "22/30")]
    answer = send(client, route, faulty, accept=CSV, corrections=[correction(*each) for each in made])
    assert answer.text == send(client, route, right, accept=CSV).text


def test_a_correction_can_give_an_input_that_has_no_column(client):
    before, after = rows(client), rows(client, corrections=[correction(1, "dementia", "yes")])
    assert after[0]["summary"]["state"] == "known_dementia"
    assert after[1:] == before[1:]


def test_a_correction_can_replace_a_value_that_was_worked_out(client):
    content = b"id,DOB,sex,Height (cm),Weight (kg)\n1,soon,F,1650,70\n2,1950-03-14,F,165,70\n"
    before = rows(client, content)
    after = rows(client, content, corrections=[correction(1, "age", "72"), correction(1, "bmi", "26")])
    assert before[0]["unreadable"] == {"age": "soon", "bmi": "1650; 70"}
    assert (after[0]["inputs"]["age"], after[0]["inputs"]["bmi"], after[1]) == (72, 26, before[1])


@pytest.mark.parametrize(
    ("corrections", "said"),
    [
        ([correction(4, "age", "70")], "ends at row 3"),
        ([correction(1, "agee", "70")], "names agee"),
        ([correction(1, "age", "70"), correction(1, "age", "71")], "twice in row 1"),
        ([correction(0, "age", "70")], "Correction 1, row"),
        ([correction(1, "age", 70)], "Correction 1, text"),
        ([correction(1, "age", "\ud800")], "Correction 1, text"),
        ({"row": 1}, "must be JSON such as"),
    ],
)
def test_a_faulty_correction_fails_the_request(client, corrections, said):
    answer = send(client, ASSESS_LIST, corrections=corrections)
    assert answer.status_code == 422
    assert said in answer.json["detail"]


def test_json_can_be_read_a_line_at_a_time_and_gzipped(client):
    content = b"id,age,sex\n" + b"".join(b"%d,72,F\n" % n for n in range(1100))
    plain = client.post(ASSESS_LIST, data=content, headers={"Accept": JSON})
    first, *lines, last = plain.text.split("\n")
    assert first.startswith('{"row_count":1100,')
    assert json.loads(first + last)["rows"] == []
    assert [json.loads(line.removesuffix(","))["row"] for line in lines] == list(range(1, 1101))
    packed = client.post(ASSESS_LIST, data=content, headers={"Accept": JSON, "Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data
