"""Dropping OMOP rows while scanning changes no timeline, no count and no error."""

from collections import Counter
from contextlib import nullcontext
from datetime import date

import polars as pl
import pytest

from dementia_risk.errors import DataError
from dementia_risk.records.omop import plain_csv, sifting, timelines
from dementia_risk.records.omop.files import OmopFiles
from dementia_risk.records.omop.tables import COLUMNS, Partitioned
from dementia_risk.records.omop.timelines import OmopData, omop_timelines
from dementia_risk.records.omop.vocabulary import Vocabulary, read_concepts

PULSE, BMI, COMPLAINT = 3027018, 3038553, 3019237
PULSES = "".join(f"{row},1,{PULSE},2020-01-{row:02},70,,pulse\n" for row in range(1, 21))
TABLES = {
    "person": "person_id,gender_concept_id,year_of_birth\n1,8507,1950\n2,8532,1948\n",
    "concept": (
        "concept_id,concept_name,vocabulary_id,concept_code\n"
        f'{PULSE},"Heart rate, resting",LOINC,8867-4\n{BMI},Body mass index,LOINC,39156-5\n'
        f"{COMPLAINT},Chief complaint,LOINC,10154-3\n9202,Outpatient Visit,Visit,OP\n"
    ),
    "measurement": (
        "measurement_id,person_id,measurement_concept_id,measurement_date,value_as_number,unit_concept_id,"
        f"measurement_source_value\n{PULSES}21,1,{BMI},2019-05-01,24.5,9531,bmi\n"
        f"22,1,{PULSE},9999-01-01,70,,pulse\n23,9,{PULSE},2021-01-01,70,,pulse\n"
    ),
    "observation": (
        "observation_id,person_id,observation_concept_id,observation_date,value_as_string\n"
        f"1,1,{COMPLAINT},2018-01-01,cough\n2,2,{COMPLAINT},2018-01-01,memory loss\n"
    ),
    "visit_occurrence": (
        "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_source_value\n"
        "1,1,9202,2018-01-01,3528b5de-9f60\n2,2,9202,2018-01-01,Memory clinic\n"
    ),
    "note": (
        "note_id,person_id,note_date,note_title,note_text\n"
        "1,1,2022-01-01,Letter,Well.\n2,2,2018-01-01,Letter,Possible DEMENTIA.\n3,9,2018-01-01,Letter,Well.\n"
    ),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(plain_csv, "BLOCK_BYTES", 200)


def files(folder, **changed):
    for name, text in (TABLES | changed).items():
        (folder / f"{name}.csv").write_bytes(text.encode())
    return OmopFiles(folder.iterdir())


def sifted(source):
    data = OmopData(lambda: nullcontext(source))
    return list(data.timelines(keep_codes=False)), data.notes


def whole(source):
    """The same, with no row dropped."""
    cdm = Partitioned(source)
    [part] = cdm.parts()
    vocabulary = Vocabulary(read_concepts(source, cdm.concepts))
    return omop_timelines(part, vocabulary, Counter(), False), list(timelines._notes(cdm, vocabulary))


@pytest.mark.parametrize("most_codings", [1, 200])
def test_dropped_rows_still_count_as_the_latest_record_and_as_orphans(tmp_path, monkeypatch, most_codings):
    monkeypatch.setattr(sifting, "MOST_CODINGS", most_codings)
    source = files(tmp_path)
    (first, second), notes = sifted(source)
    assert ([first, second], notes) == whole(source)
    assert first.last == "2020-01-20" and first.events.keys() == {"bmi"}
    assert second.events.keys() == {"memory_complaint", "memory_referral", "mentioned"}
    assert "Rows whose person_id is not in the person table were left out: 2." in notes


def test_only_the_rows_that_may_matter_are_kept(tmp_path):
    [part] = sifting.Sifted(files(tmp_path), tuple(COLUMNS), None).parts()
    assert part["measurement"]["id"].to_list() == [21] and part["note"]["id"].to_list() == [2]


def test_the_latest_dropped_row_is_known_on_each_side_of_an_index_date(tmp_path):
    [part] = sifting.Sifted(files(tmp_path), tuple(COLUMNS), date(2020, 1, 10)).parts()
    assert sorted(part["left_out"]["date"].drop_nulls()) == [date(2020, 1, 9), date(2020, 1, 20)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        (",,", ",NA,"),
        ("9531", "9531.0"),
        ("24.5", " 24.5"),
        ("pulse", '"pulse, ""resting"""'),
        ("2020-01-20,70,,pulse", '2020-01-20,70,,"pulse\nat rest"'),
        ("\n21,", "\n\n21,"),
        ("\n21,", f"\n{TABLES['measurement'].splitlines()[0]}\n21,"),
    ],
)
def test_untidy_files_give_each_row_once(tmp_path, old, new):
    expected = sifted(files(tmp_path))
    assert sifted(files(tmp_path, measurement=TABLES["measurement"].replace(old, new))) == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"24,1,{PULSE},soon,70,,pulse", "measurement_date has a cell that is not a date"),
        (f"24,1,{PULSE},2020-01-01,70,beats,pulse", "unit_concept_id has a cell that is not a whole number"),
        (f"24,1,{PULSE},2020-01-01,70,", "the row has 6"),
        (f"24,1,{PULSE},2020-01-01,70,,a,b\n25,1,{PULSE},2020-01-01,70,", "the row has 8"),
        (f'24,1,{PULSE},2020-01-01,70,,"pulse', "misplaced quotation mark"),
        ("Total,,,,,,", "summary or a footer"),
    ],
)
def test_a_flaw_in_a_row_that_would_be_dropped_is_still_refused(tmp_path, row, cause):
    with pytest.raises(DataError, match=cause):
        sifted(files(tmp_path, measurement=f"{TABLES['measurement']}{row}\n"))


def test_parquet_gives_what_csv_gives(tmp_path):
    expected = sifted(files(tmp_path))
    for file in list(tmp_path.iterdir()):
        pl.read_csv(file, try_parse_dates=True).write_parquet(file.with_suffix(".parquet"))
    assert sifted(OmopFiles(tmp_path.glob("*.parquet"))) == expected


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_table_with_none_of_its_columns_is_refused(tmp_path, ending):
    files(tmp_path)
    other = pl.DataFrame({"other_id": [1], "name": ["a"]})
    getattr(other, f"write_{ending}")(tmp_path / f"drug_exposure.{ending}")
    with pytest.raises(DataError, match="drug_exposure has no column"):
        sifted(OmopFiles(tmp_path.iterdir()))


def test_equally_common_unmapped_codes_keep_one_order(tmp_path):
    header = "condition_occurrence_id,person_id,condition_concept_id,condition_start_date\n"
    concepts = range(700, 720)
    rows = "".join(f"{concept},1,{concept},2020-01-01\n" for concept in concepts)
    source = files(tmp_path, condition_occurrence=header + rows)
    data = OmopData(lambda: nullcontext(source))
    list(data.timelines(keep_codes=False))
    assert data.unmapped.most_common() == [(f"omop|{concept}", 1) for concept in concepts]
