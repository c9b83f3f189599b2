"""Lists as clinics keep them get the same answer over HTTP as from the commands."""

import pytest
from click.testing import CliRunner

from dementia_risk.commands.assess import assess
from dementia_risk.commands.score import score
from dementia_risk.web.responses import CSV
from tests.web.lists import ASSESS_LIST, FLAG, MATCH, send

AS_OF = "2027-01-02"


@pytest.fixture
def lists(shared):
    files = sorted(path for path in (shared / "cases/lists").glob("*") if path.suffix != ".yaml")
    if not files:
        pytest.skip("needs the lists in ../shared/cases")
    return files


@pytest.mark.parametrize(
    ("route", "command", "arguments"),
    [(ASSESS_LIST, assess, []), ("/v1/models/thin/batch", score, ["thin"])],
)
def test_each_list_is_answered_as_the_command_answers_it(client, lists, tmp_path, route, command, arguments):
    for path in lists:
        output = tmp_path / f"{path.name}.csv"
        run = CliRunner().invoke(command, [*arguments, str(path), "-o", str(output), "--as-of", AS_OF])
        assert run.exit_code != 2, run.output
        answer = send(client, route, path.read_bytes(), accept=CSV, as_of=AS_OF)
        if output.exists():
            assert answer.data == output.read_bytes(), path.name
        else:
            assert answer.status_code == 422, path.name
        assert not FLAG.search(send(client, route, path.read_bytes()).text), path.name


def test_a_list_is_ready_just_when_it_can_be_assessed_and_its_column_file_changes_nothing(client, lists):
    for path in lists:
        content = path.read_bytes()
        proposed, answer = send(client, MATCH, content), send(client, ASSESS_LIST, content, accept=CSV)
        assert not FLAG.search(proposed.text), path.name
        assert proposed.json.get("ready", False) == (answer.status_code == 200), path.name
        if answer.status_code == 200:
            again = send(client, ASSESS_LIST, content, accept=CSV, columns=proposed.json["column_file"])
            assert again.data == answer.data, path.name


def test_each_sound_rows_inputs_give_its_summary_again(client, lists):
    for path in lists:
        for row in send(client, ASSESS_LIST, path.read_bytes(), echo="inputs").json.get("rows", ()):
            if "table_findings" not in row:
                again = client.post("/v1/assess", json={"inputs": row["inputs"]})
                assert again.json["summary"] == row["summary"], (path.name, row["row"])
