"""Simulated patients give their known inputs from every kind of source."""

import gzip
import json
import shutil

import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.commands.score import score
from dementia_risk.errors import DataError
from dementia_risk.records import populations
from dementia_risk.records.fhir import bulk_export, export_blocks
from dementia_risk.records.omop import tables as omop_tables
from dementia_risk.records.omop.files import OmopFiles
from dementia_risk.records.omop.timelines import omop_batch
from dementia_risk.records.populations import open_population
from tests.charts import simulated
from tests.charts.fhir import (
    AS_OF,
    bmi,
    bundle,
    condition,
    inputs_in,
    mmse,
    models,
    order,
    patient,
    results_in,
    values,
)

PEOPLE = simulated.people(60)
TRUTH = {key: each.truth for key, each in PEOPLE.items()}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that sixty patients cross every boundary that a million would."""
    monkeypatch.setattr(bulk_export, "_RESOURCES_IN_MEMORY", 100)
    monkeypatch.setattr(export_blocks, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(omop_tables, "PEOPLE_PER_PART", 25)
    monkeypatch.setattr(omop_tables, "_ROWS_IN_MEMORY", 100)
    monkeypatch.setattr(populations, "PATIENTS_PER_BATCH", 40)


def inputs_of(batches):
    frame = pl.concat(inputs_in(batch, models()["thin"]) for batch in batches)
    names = list(next(iter(TRUTH.values())))
    return dict(zip(frame["id"], frame.select(names).to_dicts(), strict=True))


def read(source):
    return inputs_of(open_population(source, AS_OF).batches())


def results(source, model="thin"):
    batches = open_population(source, AS_OF).batches()
    return {
        key: each for b in batches for key, each in zip(b.ids, results_in(b, models()[model]), strict=True)
    }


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
    def scored(person, number, day, **more):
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
            scored(1, 28, "2020-01-01", visit_occurrence_id=404),
            scored(1, 15, "2021-01-02", visit_occurrence_id=7),
            scored(1, None, "2020-01-01", observation_concept_id=43054909, value_as_string="Former smoker"),
            scored(2, None, "2020-01-01", observation_concept_id=0, observation_source_value="Z86.73"),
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


def omop_patient(folder, **rows):
    usual = {
        "person": {"gender_concept_id": 8532, "year_of_birth": 1950},
        "condition_occurrence": {"condition_concept_id": 320128, "condition_start_date": "2020-01-01"},
        "drug_exposure": {"drug_concept_id": 0, "drug_exposure_start_date": "2020-01-01"},
        "measurement": {"measurement_concept_id": 0, "measurement_date": "2021-01-01"},
        "observation": {"observation_concept_id": 0, "observation_date": "2021-01-01"},
    }
    tables = {name: [{"person_id": 1} | row | rows.get(name, {})] for name, row in usual.items()}
    simulated.write_tables(folder, tables)
    return results(folder)["1"]


@pytest.mark.parametrize(
    ("source", "source_concept", "expected"),
    [
        ("12345", 0, None),
        ("12345", 2_000_000_001, None),
        ("25012", 0, None),
        ("E004.00", 45_000_000, True),
        ("E004100", 45_000_000, True),
        ("EPIC_DX_ID_123456 problem", 0, None),
        ("29040", 0, True),
        ("J45.909", 0, False),
        ("49390", 45_000_000, False),
    ],
)
def test_a_guessed_source_cannot_vouch_for_an_unknown_concept(source, source_concept, expected, tmp_path):
    row = {"concept_id": 443605, "source_value": source, "source_concept_id": source_concept}
    answer = omop_patient(tmp_path, condition_occurrence={f"condition_{k}": v for k, v in row.items()})
    assert values(answer).get("dementia") is expected


@pytest.mark.parametrize(
    ("concept", "answer", "name", "expected"),
    [
        (4304008, 4188539, "memory_complaint", True),
        (4304008, 4188540, "memory_complaint", False),
        (1340204, 381316, "stroke_or_tia", True),
        (1340204, 443605, "dementia", None),
    ],
)
def test_omop_observations_that_are_findings(concept, answer, name, expected, tmp_path):
    row = {"observation_concept_id": concept, "value_as_concept_id": answer}
    assert values(omop_patient(tmp_path, observation=row)).get(name) is expected


@pytest.mark.parametrize(
    ("cell", "number", "has_advice"), [("<20", None, True), (">25", None, False), ("18/30", 18, True)]
)
def test_text_in_omops_number_column_is_a_written_value(cell, number, has_advice, tmp_path):
    answer = omop_patient(tmp_path, measurement={"measurement_concept_id": 42869860, "value_as_number": cell})
    assert (values(answer).get("mmse"), bool(answer["advice"])) == (number, has_advice)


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


WHOLE = (bmi(), order("x"), condition("1"))
FORMER = condition("26929004", subject={"reference": "Patient/old"})
MERGED = patient(link=[{"type": "replaces", "other": {"reference": "Patient/old"}}])


def statuses(source):
    return {key: each["status"] for key, each in results(source).items()}


def test_an_export_follows_merges_and_sees_a_search_that_stops_short(tmp_path):
    write_lines(tmp_path / "all.ndjson", MERGED, patient(id="old"), *WHOLE, FORMER)
    assert statuses(tmp_path) == {"p": "ineligible", "old": "invalid"}
    page = bundle(condition("2"), type="searchset", link=[{"relation": "next"}])
    write_lines(tmp_path / "all.ndjson", patient(), *WHOLE, page)
    assert statuses(tmp_path) == {"p": "insufficient_data"}


@pytest.mark.parametrize("rest", [[patient()], [condition("26929004")], [patient(id="old"), FORMER]])
def test_a_patient_in_two_files_is_scored_from_neither(rest, tmp_path):
    write_lines(tmp_path / "a.json", bundle(MERGED, *WHOLE))
    assert statuses(tmp_path) == {"p": "scored"}
    write_lines(tmp_path / "b.json", bundle(*rest))
    [batch] = open_population(tmp_path, AS_OF).batches()
    assert [each["status"] for each in results_in(batch, models()["thin"])] == ["invalid"] * 2
    assert "b.json" in batch.timelines[0].error


def test_no_chart_in_a_folder_is_passed_over(tmp_path):
    write_lines(tmp_path / "a.json", bundle(patient(), *WHOLE))
    (tmp_path / "b.xml").write_text('<Bundle xmlns="http://hl7.org/fhir"/>')
    assert "XML" in results(tmp_path)["b.xml"]["errors"][0]["message"]
    write_lines(tmp_path / "stray.ndjson", patient(id="q"))
    with pytest.raises(DataError, match=r"stray\.ndjson.*a\.json"):
        results(tmp_path)


@pytest.mark.parametrize("name", ["a.json", "a.ndjson"])
def test_charts_can_be_declared_complete(name, tmp_path):
    write_lines(tmp_path / name, bundle(patient(), bmi()))
    command = ["thin", str(tmp_path / name), "-o", str(tmp_path / "out.csv"), "--as-of", str(AS_OF)]
    assert [CliRunner().invoke(score, command + more).exit_code for more in ([], ["--complete"])] == [1, 0]


def test_a_table_of_inputs_is_left_to_the_table_reader(tmp_path):
    (tmp_path / "people.jsonl").write_text('{"age": 70}\n')
    assert open_population(tmp_path / "people.jsonl", AS_OF) is None
    with pytest.raises(DataError, match="holds no"):
        open_population(tmp_path, AS_OF)
