"""OMOP from a real PostgreSQL, which the test starts on a private socket."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.commands.score import score
from dementia_risk.errors import DataError
from dementia_risk.records.cohort import Design, extract_cohort
from dementia_risk.records.omop.database import open_database
from dementia_risk.records.populations import open_population
from tests.charts import cohorts, descendants, simulated, test_sifting
from tests.charts.fhir import AS_OF, models, results_in

psycopg = pytest.importorskip("psycopg", reason="needs the postgres extra")

PASSWORD = "only-for-this-test"


def column_type(name):
    if name.endswith("_date"):
        return "date"
    if name == "value_as_number":
        return "numeric"
    return "text" if name in ("concept_name", "concept_code", "vocabulary_id") else "bigint"


@pytest.fixture(scope="module")
def server():
    """The query part of a URL that reaches the server."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not programs[-1]:
        pytest.skip("needs PostgreSQL")
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(programs[-1]).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "analyst", "-A", "scram-sha-256", "--pwfile", "password")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-k {folder} -h '' -c fsync=off -c datestyle=German", "start")
        try:
            yield f"host={folder}"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def url(server, schema, password=PASSWORD):
    return f"postgresql://analyst:{password}@/postgres?{server}&schema={schema}"


def everything(source):
    [batch] = open_population(source, AS_OF).batches()
    return dict(zip(batch.ids, results_in(batch, models()["thin"]), strict=True))


def test_a_database_gives_the_same_results_as_its_files(server, tmp_path):
    simulated.write_omop(tmp_path, simulated.people(200).values())
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute("CREATE SCHEMA cdm; CREATE SCHEMA vocabulary")
        database.execute("CREATE TABLE cdm.death (person_id bigint, death_date date)")
        for file in tmp_path.iterdir():
            header, _, rows = file.read_text().partition("\n")
            table = 'vocabulary."CONCEPT"' if file.stem == "concept" else f"cdm.{file.stem}"
            columns = ", ".join(f"{name} {column_type(name)}" for name in header.split(","))
            database.execute(f"CREATE TABLE {table} ({columns})")
            with database.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows)
    from_database = everything(url(server, "cdm,vocabulary"))
    assert from_database == everything(tmp_path)
    assert sum(each["status"] == "scored" for each in from_database.values()) > 100

    output = tmp_path / "scored.parquet"
    run = CliRunner().invoke(
        score, ["thin", url(server, "cdm,vocabulary"), "-o", str(output), "--as-of", str(AS_OF)]
    )
    assert run.exit_code == 0 and PASSWORD not in run.output
    expected = {key: each.get("probability") for key, each in from_database.items()}
    assert dict(pl.read_parquet(output).select("id", "probability").rows()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("schema", "password", "cause"),
    [
        ("nowhere", PASSWORD, "no person table"),
        ("cdm", "wrong-word", "password"),
        ("cdm", "100%zz", "malformed"),
    ],
)
def test_failures_name_the_cause_and_never_the_password(server, schema, password, cause):
    with pytest.raises(DataError, match=cause) as refusal:
        everything(url(server, schema, password))
    assert password not in str(refusal.value)


def test_descendants_of_listed_concepts_count(server):
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute("CREATE SCHEMA tree")
        for name, table in descendants.TABLES.items():
            columns = ", ".join(f"{column} {column_type(column)}" for column in table.columns)
            database.execute(f"CREATE TABLE tree.{name} ({columns})")
            with database.cursor().copy(f"COPY tree.{name} FROM STDIN (FORMAT csv)") as copy:
                copy.write(table.write_csv(include_header=False))
    assert descendants.sets_in(url(server, "tree")) == descendants.EXPECTED


def test_a_database_gives_the_same_cohort_as_its_files(server, tmp_path):
    case = cohorts.Person((cohorts.has("diabetes", "2012-01-01"), cohorts.has("dementia", "2017-01-01")))
    people = [
        case,
        cohorts.Person(died="2018-01-01"),
        cohorts.Person(periods=(("2010-01-01", "9999-12-31"),)),
    ]
    from_files = cohorts.extracted(tmp_path / "cdm", "omop", people)
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute("CREATE SCHEMA followed")
        for file in (tmp_path / "cdm").iterdir():
            names = pl.read_csv(file, n_rows=0).columns
            columns = [f"{name} {'date' if name.endswith('_date') else 'text'}" for name in names]
            database.execute(f"CREATE TABLE followed.{file.stem} ({', '.join(columns)})")
            with database.cursor().copy(f"COPY followed.{file.stem} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(file.read_bytes())
    cohort = extract_cohort(url(server, "followed"), models()["thin"].checks, Design(cohorts.INDEX))
    assert cohort.frame["status"].to_list() == [1, 2, 0]
    assert cohort.frame.equals(from_files.frame)


def column_type_of_sifted(name, ids):
    is_text = name.endswith(("_source_value", "_string", "_title", "_text"))
    return "text" if is_text else column_type(name).replace("bigint", ids)


@pytest.mark.parametrize("ids", ["bigint", "text"])
def test_rows_dropped_in_the_database_leave_what_files_give(server, tmp_path, ids):
    """The database drops rows only where its column types vouch for them."""
    schema = f"sifted_{ids}"
    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute(f"CREATE SCHEMA {schema}")
        for name, text in test_sifting.TABLES.items():
            header, _, rows = text.partition("\n")
            columns = ", ".join(f"{each} {column_type_of_sifted(each, ids)}" for each in header.split(","))
            database.execute(f"CREATE TABLE {schema}.{name} ({columns})")
            with database.cursor().copy(f"COPY {schema}.{name} FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows)
    with open_database(url(server, schema)) as source:
        assert source.can_sift("measurement") == (ids == "bigint")
        assert test_sifting.sifted(source) == test_sifting.whole(test_sifting.files(tmp_path))

    with psycopg.connect(url(server, "").partition("&")[0]) as database:
        database.execute(f"UPDATE {schema}.measurement SET measurement_date = '0020-01-01'")
        database.execute(f"DELETE FROM {schema}.measurement WHERE measurement_source_value = 'bmi'")
    with pytest.raises(DataError, match="four-digit year"):
        everything(url(server, schema))
