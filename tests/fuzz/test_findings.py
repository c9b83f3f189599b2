"""Damaged files that once raised a stray exception, or were read wrongly without a word."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from dementia_risk.batch.column_map import column_map
from dementia_risk.batch.upload import Upload
from dementia_risk.errors import DataError, DementiaRiskError
from dementia_risk.model.cells import encode_column
from dementia_risk.records.dates import day_of
from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.genotypes.weights import read_weights
from dementia_risk.records.measures import read_measures
from dementia_risk.records.populations import open_population
from dementia_risk.records.tables import read_table
from dementia_risk.records.tables.table import PROBLEM
from dementia_training.recipe import read_recipe
from tests.charts.fhir import AS_OF, models, patient
from tests.fuzz.damage import json_lines, saved, zipped
from tests.fuzz.samples import CLINICA, IMAGING, VCF, WEIGHTS
from tests.fuzz.scoring import score_file
from tests.omics.test_measures import SERIES
from tests.tables.clinic import scored_upload
from tests.web.patients import THIN

FILES = IMAGING | {"series": SERIES, "weights": WEIGHTS}


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("weights", "0.15", "15", "share from 0 to 1"),
        ("weights", "1.2", "1e308", "effect_weight must be a number"),
        ("weights", "7\t0.08\n", "", "cut short"),
        pytest.param("series", "one", "a" * 140_000, "A cell has over", id="long-cell"),
        ("series", "status: AD", "probe_a: AD", "characteristic named probe_a"),
        ("series", '"status: AD"\t', "", "lacks a cell for each sample"),
        ("volumes.tsv", "ICV", "id", "measure named id"),
        ("aseg.stats", "Left-Amygdala", "session", "measure named id or session"),
        ("volumes.tsv", "3900\t1400000", "NA\tNA", "Every measure"),
        (CLINICA, "mean_scalar", "mean_scalar2", "needs the columns"),
    ],
)
def test_the_refusal_names_the_damage(tmp_path, name, old, new, cause):
    saved(tmp_path, {name: FILES[name].replace(old, new).encode()})
    with pytest.raises(DataError, match=cause):
        (read_weights if name == "weights" else read_measures)(tmp_path / name)


def test_a_call_without_its_slash_is_no_heterozygote(tmp_path):
    genotypes = open_genotypes(saved(tmp_path, {"calls": VCF.replace("0/1", "011").encode()}) / "calls")
    np.testing.assert_equal(genotypes.copies(np.array([0])), [[np.nan, 2]])


@pytest.mark.parametrize(("at", "byte"), [(6, 99), (8, 1), (-6, 255)], ids=["version", "password", "offset"])
def test_a_zip_with_a_damaged_directory(tmp_path, at, byte):
    content = bytearray(zipped({"xl/worksheets/sheet1.xml": "<worksheet/>"}))
    content[at if at < 0 else content.index(b"PK\1\2") + at] = byte
    assert open_population(saved(tmp_path, {"odd.zip": content}) / "odd.zip", AS_OF) is None
    with pytest.raises(DataError, match="not a workbook"):
        read_table(bytes(content))


def test_a_footnote_mark_is_no_digit():
    age = models()["thin"].manifest.inputs[0]
    assert encode_column(pl.Series(["71", "7①", "²7", "①7"]), age).invalid.tolist() == [
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize("end", ["\n", ""], ids=["ended", "unended"])
@pytest.mark.parametrize("more", [0, 5], ids=["narrow", "wide"])
@pytest.mark.parametrize("row", ['70,28,"', '",28,x'], ids=["last", "inner"])
def test_ditto_marks_swallow_no_patient(row, more, end):
    lines = ["id,age,mmse,note", "a,70,28,x", f"b,{row}", f"c,{row}", "d,70,28,x"]
    content = ("\n".join(line + ",1" * more for line in lines) + end).encode()
    scored = scored_upload(Upload(content, models()["paquid-mmse-5y"], most_rows=9))
    assert scored["id"].to_list() == list("abcd")
    assert scored["status"].to_list() == ["scored", "invalid", "invalid", "scored"]
    assert "quotation mark" in scored["reason"][1]


def test_a_narrow_table_may_hold_a_note_of_two_lines():
    assert read_table(b'id,note\na,"seen today\ntired, well"')["note"].to_list() == [
        "seen today\ntired, well"
    ]


def test_a_day_with_a_third_digit_is_no_date():
    assert [day_of(text) for text in ("2021-01-115", "2021-01-11T05:00")] == [None, "2021-01-11"]


@pytest.mark.parametrize(
    ("more", "status"), [({"age": timedelta(days=26_000)}, "invalid"), ({PROBLEM: 1}, "scored")]
)
def test_odd_parquet_columns(tmp_path, more, status):
    pl.DataFrame([THIN | more]).write_parquet(tmp_path / "list")
    assert score_file(tmp_path / "list")["status"].to_list() == [status]


def test_no_header_can_put_a_cell_into_an_error_message():
    assert read_table(f"age,{PROBLEM}\n70,Ann\n".encode()).rows() == [("70", "Ann")]


def test_omop_does_not_choose_between_two_columns_of_one_name(tmp_path):
    people = b"person_id,gender_concept_id,year_of_birth,year_of_birth\n1,8532,1950,1945\n"
    with pytest.raises(DataError, match="two columns named year_of_birth"):
        next(open_population(saved(tmp_path, {"person.csv": people}), AS_OF).batches())


def test_an_exported_id_may_be_a_number_of_any_size(tmp_path):
    saved(tmp_path, {"Patient.ndjson": json_lines([patient(id=10**30)]).encode()})
    assert next(open_population(tmp_path, AS_OF).batches()).ids == [str(10**30)]


@pytest.mark.parametrize("odd", [b"\xff", [1], {"a": 1}, timedelta(1)], ids=str)
def test_an_id_that_cannot_be_written_out_is_refused(tmp_path, odd):
    pl.DataFrame([THIN | {"id": odd}]).write_parquet(tmp_path / "list")
    with pytest.raises(DataError, match="must hold text or numbers"):
        score_file(tmp_path / "list")


@pytest.mark.parametrize("read", [read_recipe, lambda path: column_map(path, [])], ids=["recipe", "columns"])
@pytest.mark.parametrize(
    "text",
    [b"[" * 600, b'sex: {"\\ud800": 1}', b"id: [[2021-02-30]]", b"? [[a]]"],
    ids=lambda text: str(text[:20]),
)
def test_yaml_that_its_reader_cannot_build(tmp_path, read, text):
    with pytest.raises(DementiaRiskError, match=r"odd\.yaml"):
        read(saved(tmp_path, {"odd.yaml": text}) / "odd.yaml")
