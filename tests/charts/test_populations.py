"""Simulated patients give their known inputs from every kind of source."""

import gzip
import json
import shutil

import polars as pl
import pytest

from dementia_risk.errors import DataError
from dementia_risk.records import fhir_files, omop_tables, populations
from dementia_risk.records.omop_sources import OmopFiles
from dementia_risk.records.omop_timeline import omop_batch
from dementia_risk.records.populations import open_population
from tests.charts import simulated
from tests.charts.fhir import AS_OF, bmi, bundle, condition, mmse, models, order, patient, values

PEOPLE = simulated.people(60)
TRUTH = {key: each.truth for key, each in PEOPLE.items()}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that sixty patients cross every boundary that a million would."""
    monkeypatch.setattr(fhir_files, "_RESOURCES_IN_MEMORY", 100)
    monkeypatch.setattr(omop_tables, "PEOPLE_PER_PART", 25)
    monkeypatch.setattr(omop_tables, "_ROWS_IN_MEMORY", 100)
    monkeypatch.setattr(populations, "PATIENTS_PER_BATCH", 40)


def inputs_of(batches):
    frame = pl.concat(batch.inputs(models()["thin"]) for batch in batches)
    names = list(next(iter(TRUTH.values())))
    return dict(zip(frame["id"], frame.select(names).to_dicts(), strict=True))


def read(source):
    return inputs_of(open_population(source, AS_OF).batches())


def results(source, model="thin"):
    batches = open_population(source, AS_OF).batches()
    return {key: each for b in batches for key, each in zip(b.ids, b.results(models()[model]), strict=True)}


@pytest.mark.parametrize("write", [simulated.write_bundles, simulated.write_export, simulated.write_omop])
def test_every_source_gives_the_known_inputs(write, tmp_path):
    write(tmp_path, PEOPLE.values())
    assert read(tmp_path) == TRUTH


def test_omop_keeps_the_order_of_people_and_can_be_split_by_person(tmp_path):
    simulated.write_omop(tmp_path, PEOPLE.values())
    assert list(read(tmp_path)) == list(PEOPLE)
    frames = {file.stem: pl.read_csv(file, try_parse_dates=True) for file in tmp_path.iterdir()}
    parts = [
        {
            name: f if name == "concept" else f.filter(pl.col("person_id") % 3 == n)
            for name, f in frames.items()
        }
        for n in range(3)
    ]
    assert inputs_of(omop_batch(part, AS_OF) for part in parts) == TRUTH


def as_upper_case_tabs(file, frame):
    frame.rename(str.upper).write_csv(file.with_name(file.stem.upper() + ".tsv"), separator="\t")


def as_saved_by_r(file, frame):
    frame.with_columns(note=None).write_csv(
        file, null_value="NA", quote_style="non_numeric", include_bom=True
    )


def as_semicolons(file, frame):
    frame.write_csv(file, separator=";", decimal_comma=True, line_terminator="\r\n")


def as_compact_dates(file, frame):
    file.with_suffix(".csv.gz").write_bytes(gzip.compress(frame.write_csv(date_format="%Y%m%d").encode()))


def as_parquet_parts(file, frame):
    file.with_suffix("").mkdir()
    for n, part in enumerate(frame.iter_slices(45)):
        part.write_parquet(file.with_suffix("") / f"part-{n:03}-c000.snappy.parquet")


@pytest.mark.parametrize(
    "save", [as_upper_case_tabs, as_saved_by_r, as_semicolons, as_compact_dates, as_parquet_parts]
)
def test_omop_as_people_save_it(save, tmp_path):
    folder = tmp_path / "cdm"
    folder.mkdir()
    simulated.write_omop(folder, PEOPLE.values())
    for file in list(folder.iterdir()):
        frame = pl.read_csv(file, try_parse_dates=True)
        file.unlink()
        save(file, frame)
    assert read(folder) == read(shutil.make_archive(tmp_path / "cdm", "zip", folder)) == TRUTH


@pytest.mark.parametrize(
    ("table", "old", "new", "cause"),
    [
        ("measurement", ",2021-", ",01/02/", "measurement_date"),
        ("measurement", "measurement_date", "day", "no column measurement_date"),
        ("condition_occurrence", str(2**62), "4.61169E+18", "person_id"),
        ("person", str(2**62 + 2), str(2**62), "one row for each"),
        ("drug_exposure", "\n2,", "\n", "cells"),
    ],
)
def test_damaged_omop_is_refused_with_its_cause(table, old, new, cause, tmp_path):
    simulated.write_omop(tmp_path, PEOPLE.values())
    file = tmp_path / f"{table}.csv"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(DataError, match=cause):
        read(tmp_path)


@pytest.mark.parametrize("lost", ["concept.csv", "drug_exposure.csv"])
def test_without_the_table_or_its_vocabulary_no_drug_is_taken_as_absent(lost, tmp_path):
    simulated.write_omop(tmp_path, PEOPLE.values())
    (tmp_path / lost).write_text("")
    assert False not in {each["aspirin"] for each in read(tmp_path).values()}


def test_omop_values_settings_and_source_codes(tmp_path):
    def score(person, number, day, **more):
        row = {"person_id": person, "observation_concept_id": 42869860, "observation_date": day}
        return row | {"value_as_number": number} | more

    def measured(person, concept, number, **more):
        row = {"person_id": person, "measurement_concept_id": concept, "measurement_date": "2021-01-01"}
        return row | {"value_as_number": number} | more

    def diagnosis(person, source):
        row = {"person_id": person, "condition_concept_id": 0, "condition_start_date": "2020-01-01"}
        return row | {"condition_source_value": source}

    stay = {"visit_concept_id": 9201, "visit_start_date": "2021-01-01", "visit_end_date": "2021-01-09"}
    tables = {
        "person": [{"person_id": n, "gender_concept_id": 8532, "year_of_birth": 1950} for n in range(1, 5)],
        "death": [{"person_id": 4, "death_date": "2021-03-01"}],
        "visit_occurrence": [{"person_id": 1, "visit_occurrence_id": 7} | stay],
        "observation": [
            score(1, 28, "2020-01-01", visit_occurrence_id=404),
            score(1, 15, "2021-01-02", visit_occurrence_id=7),
            score(1, None, "2020-01-01", observation_concept_id=43054909, value_as_string="Former smoker"),
            score(2, None, "2020-01-01", observation_concept_id=0, observation_source_value="Z86.73"),
        ],
        "measurement": [
            measured(1, 3027114, 232.02, unit_concept_id=8840),
            measured(2, 3038553, 40, unit_concept_id=9531, operator_concept_id=4172704),
            measured(3, 3038553, 30, unit_concept_id=0, unit_source_value="kg/m2"),
        ],
        "condition_occurrence": [diagnosis(2, "25000 "), diagnosis(3, "X#1"), diagnosis(9, "E11")],
    }
    simulated.write_tables(tmp_path, tables)
    thin = results(tmp_path)
    assert values(thin["1"]).items() >= {"mmse": 28, "smoking": "former", "diabetes": False}.items()
    assert values(results(tmp_path, "caide")["1"])["total_cholesterol_mmol_l"] == pytest.approx(6)
    assert values(thin["2"]).items() >= {"diabetes": True, "stroke_or_tia": True}.items()
    assert [values(thin[key]).get("bmi") for key in "23"] == [None, 30]
    assert thin["4"]["errors"][0]["input"] == "deceased"
    population = open_population(tmp_path, AS_OF)
    list(population.batches())
    assert population.unmapped == {"source|X#1": 1}
    assert any(note.endswith("left out: 1.") for note in population.notes)


def test_all_events_are_there_for_cohorts(tmp_path):
    simulated.write_omop(tmp_path, PEOPLE.values())
    parts = omop_tables.Partitioned(OmopFiles(tmp_path.iterdir())).parts()
    events = pl.concat(map(omop_tables.all_events, parts))
    assert dict(events["domain"].value_counts().rows()) == {"condition": 300, "drug": 300, "measurement": 900}


def write_lines(file, *resources):
    file.write_text("".join(json.dumps(each) + "\n" for each in resources))


def test_an_export_is_complete_in_the_types_that_have_a_file(tmp_path):
    header = {"resourceType": "Parameters"}
    write_lines(tmp_path / "mixed.ndjson", header, bmi(), condition("7", "local"), patient())
    assert results(tmp_path)["p"]["status"] == "insufficient_data"
    write_lines(tmp_path / "MedicationRequest.000.ndjson")
    assert results(tmp_path)["p"]["status"] == "scored"
    population = open_population(tmp_path, AS_OF)
    list(population.batches())
    assert population.unmapped == {"local|7": 1}
    (tmp_path / "manifest.json").write_text(json.dumps({"output": [{"type": "Condition", "count": 2}]}))
    assert "manifest" in results(tmp_path)["p"]["errors"][0]["message"]


def test_deleted_resources_do_not_count(tmp_path):
    write_lines(tmp_path / "all.ndjson", patient(), patient(id="q"), bmi(), condition("44054006", id="d"))
    deletions = [{"request": {"method": "DELETE", "url": url}} for url in ("Condition/d", "Patient/q")]
    (tmp_path / "deleted").mkdir()
    write_lines(tmp_path / "deleted/1.ndjson", {"resourceType": "Bundle", "entry": deletions})
    assert {key: values(each)["diabetes"] for key, each in results(tmp_path).items()} == {"p": False}


def test_a_bad_patient_gets_a_row_but_a_broken_line_stops_the_run(tmp_path):
    file = tmp_path / "all.ndjson"
    write_lines(file, patient(id="q", gender=1), patient(), patient(), bmi(), order("x"), condition("1"))
    assert {key: each["status"] for key, each in results(file).items()} == {"q": "invalid", "p": "scored"}
    file.write_text(file.read_text()[:-20])
    with pytest.raises(DataError, match="line 6"):
        results(file)


def test_a_bad_bundle_gets_a_row_and_the_rest_are_read(tmp_path):
    whole = json.dumps(bundle(patient(), mmse(28))).encode()
    (tmp_path / "a.json").write_bytes(whole[:-9])
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(whole)[:-9])
    (tmp_path / "c.json").write_bytes(b"\xef\xbb\xbf" + whole)
    (tmp_path / "d.json").write_text(json.dumps(bundle({"resourceType": "Organization"})))
    statuses = {key: each["status"] for key, each in results(tmp_path, "paquid-mmse-5y").items()}
    assert statuses == {"a.json": "invalid", "b.json.gz": "invalid", "p": "scored"}


def test_a_table_of_inputs_is_left_to_the_table_reader(tmp_path):
    (tmp_path / "people.jsonl").write_text('{"age": 70}\n')
    assert open_population(tmp_path / "people.jsonl", AS_OF) is None
    with pytest.raises(DataError, match="holds no"):
        open_population(tmp_path, AS_OF)
