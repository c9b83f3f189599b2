"""One row of a list, and the codes that the match offers."""

import pytest

from dementia_risk.model.catalog import open_models
from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings


@pytest.fixture(scope="module")
def client():
    return create_app(open_models(), Settings()).test_client()


def post(client, path, table):
    return client.post(
        f"/v1/tables/{path}", data=table, content_type="text/csv", headers={"Accept": "application/json"}
    )


def test_a_row_is_the_lists_own_in_any_batch(client, monkeypatch):
    monkeypatch.setattr("dementia_risk.batch.upload.RESULTS_PER_BATCH", 2)
    table = "id,age,mmse,notes\na,70,28,\nb,71,2o,\nc,72,29,\nd,73,29,memory loss\na,74,27,\n"
    for row in post(client, "assess?echo=inputs", table).json["rows"]:
        opened = post(client, f"row?row={row['row']}", table).json
        assert (opened["row"], opened["summary"]) == (row, row["summary"])
    for query in ("row=6", "row=0", "row=x", ""):
        assert post(client, f"row?{query}", table).status_code == 422


def test_the_match_lists_a_columns_codes_and_those_that_cannot_be_read(client):
    table = "age,sex,diabetes,mmse\n70,1,1,28\n71,2,2,99\n72,,1,28\n"
    columns = post(client, "match", table).json["match"]["columns"]
    assert {column["input"]: column.get("unreadable") for column in columns} == {
        "age": None,
        "sex": ["1", "2"],
        "diabetes": ["1", "2"],
        "mmse": ["99"],
    }
    assert columns[3]["values"] == ["28", "99"]
