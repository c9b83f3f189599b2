"""A damaged Parquet page gives a plain error, though it makes polars panic or abort."""

import io
import subprocess
import sys

import polars as pl
import pytest

PEOPLE = pl.DataFrame({"person_id": range(1, 51), "gender_concept_id": 8507, "year_of_birth": 1950})
# The header of a data page with 50 values, in Thrift's compact form.
PAGE_HEADER = b"\x2c\x15\x64\x15"
DAMAGE = {
    "a negative count, for which polars cannot allocate memory": b"\x2c\x15\x01\x15",
    "an unknown encoding, at which polars panics": b"\x2c\x15\x64\x15\x7f",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE.keys())
@pytest.mark.parametrize("is_omop", [True, False])
def test_the_command_names_the_file_and_shows_no_trace(tmp_path, damage, is_omop):
    stream = io.BytesIO()
    PEOPLE.write_parquet(stream, compression="uncompressed")
    content = bytearray(stream.getvalue())
    start = content.index(PAGE_HEADER)
    content[start : start + len(damage)] = damage
    file, output = tmp_path / "omop/person.parquet", tmp_path / "scored.csv"
    file.parent.mkdir()
    file.write_bytes(content)

    command = ["score", "thin", file.parent if is_omop else file, "-o", output]
    run = subprocess.run([sys.executable, "-m", "dementia_risk", *command], capture_output=True, text=True)
    assert run.returncode == 1 and not output.exists()
    remedy = "Check it, or copy it again."
    assert run.stderr == f"Error: {file} cannot be read: it is damaged or cut short. {remedy}\n"
