import gzip
import subprocess
import sys

import pytest

from dementia_risk.outputs import whole_file as module
from dementia_risk.outputs.whole_file import whole_file
from tests.batch.support import score, simulated_patients

# A limit on file size fails a write part-way, as a full disk does.
WITH_LITTLE_ROOM = """
import resource, sys
from click.testing import CliRunner
from dementia_risk.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for output in sys.argv[2:]:
    run = CliRunner().invoke(main, ["score", "thin", sys.argv[1], "-o", output], catch_exceptions=False)
    print(run.exit_code, run.stderr.splitlines()[-1])
"""


@pytest.fixture
def patients(tmp_path):
    simulated_patients(1_000).write_csv(tmp_path / "in.csv")
    return tmp_path / "in.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_the_input_is_never_overwritten(link, patients, tmp_path):
    output = tmp_path / "alias.csv" if link else patients
    if link:
        getattr(output, link)(patients)
    before = contents(tmp_path)
    assert "would overwrite" in score("thin", patients, "-o", output).stderr
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_earlier_output(patients, tmp_path):
    outputs = [
        tmp_path / f"out.{ending}" for ending in ("csv", "csv.gz", "parquet", "xlsx", "jsonl", "ndjson")
    ]
    for output in outputs:
        output.write_text("earlier")
    before = contents(tmp_path)
    run = subprocess.run(
        [sys.executable, "-c", WITH_LITTLE_ROOM, patients, *outputs], capture_output=True, text=True
    )
    assert len(run.stdout.splitlines()) == len(outputs), run.stderr
    for line, output in zip(run.stdout.splitlines(), outputs, strict=True):
        assert line.startswith(f"1 Error: {output} was not written")
        assert "has room" in line
    assert contents(tmp_path) == before


def test_a_kill_leaves_the_earlier_output(patients, tmp_path):
    header, rows = patients.read_text().split("\n", 1)
    patients.write_text(f"{header}\n{rows * 600}")
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    command = [sys.executable, "-m", "dementia_risk", "score", "thin", patients, "-o", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "patients done" in process.stderr.readline()
        process.kill()
    assert output.read_text() == "earlier"
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"in.csv", "out.csv"}


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_an_input_that_fails_part_way_gives_no_output(ending, patients, tmp_path, monkeypatch):
    header, rows = patients.read_bytes().split(b"\n", 1)
    patients.write_bytes(gzip.compress("é".encode() + header + b"\n" + rows * 30 + b"\xe9\n"))
    monkeypatch.setattr("dementia_risk.outputs.table_files._write_row", lambda *_: None)
    run = score("thin", patients, "-o", tmp_path / f"out.{ending}")
    assert "patients done" in run.stderr
    assert "mixes text encodings" in run.stderr
    assert list(contents(tmp_path)) == ["in.csv"]


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_whole_file_keeps_permissions_and_cleans_up(has_nameless_files, tmp_path, monkeypatch):
    if not has_nameless_files:
        monkeypatch.setattr(module, "_open_nameless", lambda folder: None)
    path = tmp_path / "private.csv"
    path.touch(0o600)
    with whole_file(path) as stream:
        stream.write(b"whole")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"private.csv": b"whole"}
    assert path.stat().st_mode & 0o777 == 0o600
