"""A damaged file is read, or refused with one of our own errors."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
from hypothesis import strategies as st

import dementia_risk
from dementia_risk.batch.column_map import column_map
from dementia_risk.batch.upload import Upload
from dementia_risk.model.catalog import bundled_dir
from dementia_risk.records.genotypes.apoe import read_apoe
from dementia_risk.records.genotypes.opening import open_genotypes
from dementia_risk.records.genotypes.polygenic import polygenic_scores
from dementia_risk.records.genotypes.weights import read_weights
from dementia_risk.records.measures import read_measures
from dementia_risk.records.populations import open_population
from dementia_risk.records.tables import read_table
from dementia_training.recipe import read_recipe
from dementia_training.recipe.reading import read_yaml
from tests.charts.fhir import AS_OF, bundle, inputs_in, models, results_in
from tests.fuzz import samples
from tests.fuzz.damage import (
    damaged_bytes,
    damaged_file,
    damaged_json,
    damaged_lines,
    damaged_text,
    fuzz,
    json_lines,
    one_damaged,
    refusals,
    saved,
    zipped,
)
from tests.fuzz.scoring import csv_bytes, score_file
from tests.omics.test_measures import PLATFORM, SERIES
from tests.tables import clinic
from tests.tables.clinic import results_of_upload, scored_upload
from tests.web.patients import THIN

RECIPES = Path(__file__).parents[2] / "training/recipes"
DAYS = st.sampled_from([AS_OF, "last"])


def score_upload(content):
    with refusals():
        upload = Upload(content, models()["thin"], most_rows=100)
        scored = scored_upload(upload)
        csv_bytes(scored)
        results = results_of_upload(upload)
        assert [result["status"] for result in results] == scored["status"].to_list()
        assert scored.filter(status="scored")["probability"].is_between(0, 1).all(ignore_nulls=False)
    with refusals():
        read_table(content)


@fuzz(60, st.one_of(damaged_file(clinic.as_text(delimiter=mark)) for mark in ",;\t"))
def test_delimited_text(content):
    score_upload(content)


@fuzz(40, damaged_lines(samples.ROWS) | damaged_json([{"id": "a", "inputs": THIN}]))
def test_json_tables(content):
    score_upload(content)


@fuzz(40, damaged_bytes(samples.WORKBOOK) | one_damaged(samples.WORKBOOK_PARTS, damaged_text).map(zipped))
def test_workbooks(content):
    score_upload(content)


@fuzz(40, damaged_bytes(samples.PARQUET))
def test_parquet(tmp_path_factory, content):
    with refusals():
        score_file(saved(tmp_path_factory.mktemp("parquet"), {"list": content}) / "list")


def score_population(source, as_of):
    with refusals():
        population = open_population(source, as_of)
        for batch in population.batches(keep_codes=as_of == "last") if population else ():
            for model in (models()["thin"], models()["caide"]):
                assert len(inputs_in(batch, model)) == len(results_in(batch, model))


@fuzz(40, damaged_json(bundle(*samples.CHART)), DAYS)
def test_bundle_files(tmp_path, content, as_of):
    score_population(saved(tmp_path, {"chart.json": content}), as_of)


@fuzz(40, damaged_lines([*samples.CHART, bundle({"resource": {}, "request": {"method": "DELETE"}})]), DAYS)
def test_bulk_exports(tmp_path, content, as_of):
    score_population(saved(tmp_path, {"export.ndjson": content}), as_of)


@fuzz(30, one_damaged(samples.OMOP), DAYS)
def test_omop_folders(tmp_path, files, as_of):
    score_population(saved(tmp_path, files), as_of)


@fuzz(10, damaged_bytes(zipped(samples.OMOP)))
def test_omop_zips(tmp_path, content):
    score_population(saved(tmp_path, {"cdm.zip": content}) / "cdm.zip", AS_OF)


def score_genotypes(folder, name):
    with refusals():
        weights = read_weights(folder / "weights.txt")
        genotypes = open_genotypes(folder / name, weights.variants)
        scores = polygenic_scores(genotypes, weights).people["polygenic_score"]
        assert len(scores) == len(read_apoe(genotypes)) == len(genotypes.people)
        assert scores.is_finite().all()


@fuzz(
    30,
    damaged_file(samples.VCF)
    | damaged_file(samples.RAW_DATA)
    | damaged_bytes(zipped({"é": samples.RAW_DATA})),
)
def test_vcf_and_raw_data(tmp_path, content):
    score_genotypes(saved(tmp_path, {"calls": content, "weights.txt": samples.WEIGHTS.encode()}), "calls")


@fuzz(20, one_damaged(samples.PLINK))
def test_plink(tmp_path, files):
    score_genotypes(saved(tmp_path, files | {"weights.txt": samples.WEIGHTS.encode()}), "set.bed")


@fuzz(20, damaged_file(samples.WEIGHTS))
def test_polygenic_weights(tmp_path, content):
    score_genotypes(saved(tmp_path, {"calls": samples.VCF.encode(), "weights.txt": content}), "calls")


@fuzz(50, one_damaged({"series": SERIES, "probes": PLATFORM}), st.booleans())
def test_geo(tmp_path, files, by_gene):
    with refusals():
        table = read_measures(saved(tmp_path, files) / "series", tmp_path / "probes" if by_gene else None)
        assert table is None or not np.isinf(table.select(pl.col(pl.Float64)).to_numpy()).any()


@fuzz(40, one_damaged(samples.IMAGING))
def test_freesurfer_and_clinica(tmp_path, files):
    with refusals():
        assert not read_measures(saved(tmp_path, files))["id"].has_nulls()


@fuzz(40, damaged_text("id: ID\nsex: {column: SEX, map: {1: male, 2: female}, missing_codes: [9]}\n"))
def test_column_maps(tmp_path, content):
    with refusals():
        column_map(saved(tmp_path, {"columns.yaml": content}) / "columns.yaml", [])


@fuzz(
    30,
    st.one_of(
        damaged_text(path.read_text()) | damaged_json(json.loads(json.dumps(read_yaml(path), default=str)))
        for path in (RECIPES / f"{name}.yaml" for name in ("paquid-5y", "caide", "omop-lstm"))
    ),
)
def test_recipes(tmp_path, content):
    with refusals():
        read_recipe(saved(tmp_path, {"recipe.yaml": content}) / "recipe.yaml")


@fuzz(40, damaged_json(json.loads((bundled_dir() / "thin/manifest.json").read_bytes())))
def test_manifests(tmp_path, content):
    shutil.copy(bundled_dir() / "thin/model.onnx", tmp_path)
    with refusals():
        result = dementia_risk.load(saved(tmp_path, {"manifest.json": content})).score(THIN)
        assert result["status"] != "scored" or 0 <= result["probability"] <= 1


def test_the_samples_are_sound_until_damaged(tmp_path):
    """Or else every fuzzer would test one refusal, again and again."""

    def folder(name, texts):
        (tmp_path / name).mkdir()
        return saved(tmp_path / name, {file: text.encode() for file, text in texts.items()})

    for content in (
        saved(tmp_path, {"list": samples.PARQUET}) / "list",
        zipped(samples.WORKBOOK_PARTS),
        json_lines(samples.ROWS).encode(),
    ):
        assert read_table(content)["id"].to_list() == clinic.IDS
    for charts in (folder("omop", samples.OMOP), folder("bulk", {"a.ndjson": json_lines(samples.CHART)})):
        assert (
            results_in(next(open_population(charts, AS_OF).batches()), models()["thin"])[0]["status"]
            == "scored"
        )
    genes = folder(
        "genes", samples.PLINK | {"vcf": samples.VCF, "raw": samples.RAW_DATA, "pgs": samples.WEIGHTS}
    )
    for name in ("set.bed", "vcf", "raw"):
        scores = polygenic_scores(open_genotypes(genes / name), read_weights(genes / "pgs"))
        assert scores.people["polygenic_score"][0] == 1.2
    assert len(read_measures(folder("imaging", samples.IMAGING))) == 3
