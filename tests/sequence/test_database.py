"""Training reads a real PostgreSQL as it reads files."""

import polars as pl
from click.testing import CliRunner
from msgspec import json

from dementia_risk.cli import main
from dementia_training.sequence.simulated import simulate, write_tables
from tests.charts.test_postgres import psycopg, server, url  # noqa: F401
from tests.sequence.support import recipe

TYPES = {pl.Date: "date", pl.Int64: "bigint", pl.String: "text"}


def test_a_database_gives_the_same_model_as_its_files(server, tmp_path):  # noqa: F811
    tables = simulate(800)
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute("CREATE SCHEMA site")
        for name, rows in tables.items():
            columns = ", ".join(f"{column} {TYPES[kind.base_type()]}" for column, kind in rows.schema.items())
            database.execute(f"CREATE TABLE site.{name} ({columns})")
            with database.cursor().copy(f"COPY site.{name} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(rows.sample(fraction=1, shuffle=True, seed=1).write_csv())
    (tmp_path / "recipe.yaml").write_bytes(json.encode(recipe(learners=["lasso"])))
    graphs = []
    for name, data in (("a", url(server, "site")), ("b", write_tables(tables, tmp_path / "cdm"))):
        arguments = ["train", tmp_path / "recipe.yaml", "--data", data, "-o", tmp_path / name, "--jobs", 1]
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        graphs.append((tmp_path / name / "model.onnx").read_bytes())
    assert graphs[0] == graphs[1]
