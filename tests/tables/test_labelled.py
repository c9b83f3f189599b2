"""SPSS, Stata and SAS files are read with their labels, and a damaged one is refused."""

from datetime import date
from functools import partial

import polars as pl
import pyreadstat
import pytest

from dementia_risk.errors import DataError
from dementia_risk.records.tables import open_table, read_table, source
from dementia_risk.records.tables.source import TableTooLarge

PEOPLE = pl.DataFrame(
    {
        "id": ["007", "Zoë", "c"],
        "dob": [date(1949, 3, 4), date(1950, 1, 2), None],
        "mmse": [30.0, 22.5, 99.0],
        "fifth": [1.0, 2.0, 2.0],
        "q12": [1.0, 2.0, 0.0],
    }
)
LABELS = {
    "mmse": {30: "Full marks", 99: "Refused"},
    "fifth": {1: "Least", 2: "Next"},
    "q12": {1: "No", 2: "Yes"},
}
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": partial(pyreadstat.write_sav, compress=True),
    "dta": pyreadstat.write_dta,
}


@pytest.fixture(params=WRITERS)
def file(request, tmp_path):
    labels = {"q12": "Diagnosed with dementia"}
    WRITERS[request.param](PEOPLE, tmp_path / "list", variable_value_labels=LABELS, column_labels=labels)
    return tmp_path / "list"


def test_an_upload_is_read_with_its_labels(file):
    table = open_table(file.read_bytes(), ["id", "mmse"], numbers=["fifth"])
    assert pl.concat(table.batches(["id"])).to_dict(as_series=False) == {
        "id": ["007", "Zoë", "c"],
        "dob": ["1949-03-04", "1950-01-02", None],
        "mmse": ["30", "22.5", None],
        "fifth": ["1", "2", "2"],
        "q12: Diagnosed with dementia": ["No", "Yes", "0 (no label)"],
    }


def test_a_file_cut_short_loses_nobody_in_silence(file):
    content = file.read_bytes()
    with pytest.raises(DataError, match="damaged or cut short"):
        read_table(content[: len(content) // 2])


def test_training_keeps_the_names_and_a_declared_missing_code_is_missing(tmp_path):
    labels = {"q12": "Dementia"}
    pyreadstat.write_sav(PEOPLE, tmp_path / "list", missing_ranges={"mmse": [99]}, column_labels=labels)
    frame = read_table(tmp_path / "list", ["dementia"])
    assert (frame.columns, frame["mmse"][2]) == (PEOPLE.columns, None)


def test_a_sas_transport_file_within_the_limits_of_an_upload(tmp_path, monkeypatch):
    pyreadstat.write_xport(PEOPLE.select("mmse", "q12"), tmp_path / "list", file_format_version=5)
    assert read_table(tmp_path / "list").rows() == [("30", "1"), ("22.5", "2"), ("99", "0")]
    monkeypatch.setitem(source.MOST_IN_UPLOAD, "cells, empty ones included", 5)
    with pytest.raises(TableTooLarge):
        read_table((tmp_path / "list").read_bytes())
