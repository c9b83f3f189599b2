"""OMOP charts of real length through the commands, beside a bare query that derives the inputs of `thin`.

Run from the repository root: python -m bench.omop [--people 11200] [--many 100000] [--concepts 5000000]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import polars as pl

import dementia_risk
from bench import omop_data
from bench.omop_data import PEOPLE, STRIDE
from bench.peer_environment import peers_python
from dementia_risk.records.omop.events import with_meanings
from dementia_risk.records.omop.tables import EVENT_TABLES, typed
from dementia_risk.records.omop.vocabulary import Vocabulary, concepts_of
from dementia_risk.records.populations import open_population

AS_OF = date(2020, 12, 31)
COMMANDS = {
    "score": ["score", "thin", "--as-of", str(AS_OF)],
    "assess": ["assess", "--as-of", str(AS_OF)],
    "extract": ["extract", "thin", "--index-date", "2021-01-01"],
}
# The database holds the visits, results and procedures of these years only, to be loaded in reasonable time.
YEARS_IN_DATABASE = [2019, 2020]
DIAGNOSES = ("diabetes", "stroke_or_tia", "atrial_fibrillation", "alcohol_problem", "dementia")
MEDICINES = ("aspirin", "antihypertensives")

IN_DUCKDB = "import duckdb, sys; duckdb.sql(sys.argv[1]).write_csv(sys.argv[2])"
IN_POSTGRES = """
import psycopg, sys
query = f"COPY ({sys.argv[1]}) TO STDOUT (FORMAT csv, HEADER)"
with psycopg.connect(sys.argv[3]) as database, database.cursor().copy(query) as rows:
    open(sys.argv[2], "wb").writelines(rows)
"""
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def concept_ids(tables):
    """By code set, the concepts in use, as SQL. The bare query is given them for nothing."""
    vocabulary = Vocabulary(concepts_of(typed("concept", tables["concept"])))
    rows = pl.concat(
        with_meanings(typed(name, tables[name]), domain, vocabulary).select("concept", "sets")
        for name, domain in EVENT_TABLES.items()
        if name in tables
    )

    def listed(code_set):
        ids = rows.filter(pl.col("sets").list.contains(code_set))["concept"].unique()
        return f"({', '.join(map(str, [-1, *ids]))})"

    return listed


def bare_query(tables, source):
    """The same SQL for both engines. `source` turns a table's name into what follows FROM."""
    ids, day = concept_ids(tables), f"date '{AS_OF}'"
    diagnoses = [f"bool_or(condition_concept_id IN {ids(name)}) AS {name}" for name in DIAGNOSES]
    medicines = [f"bool_or(drug_concept_id IN {ids(name)}) AS {name}" for name in MEDICINES]
    flags = [f"coalesce({name}, false)::text AS {name}" for name in (*DIAGNOSES, *MEDICINES)]
    return f"""
        WITH diagnoses AS (
            SELECT person_id, {", ".join(diagnoses)} FROM {source("condition_occurrence")}
            WHERE condition_start_date <= {day} GROUP BY person_id
        ), medicines AS (
            SELECT person_id, {", ".join(medicines)} FROM {source("drug_exposure")}
            WHERE drug_exposure_start_date <= {day} AND drug_exposure_end_date >= {day} - interval '1 year'
            GROUP BY person_id
        ), weighed AS (
            SELECT DISTINCT ON (person_id) person_id, value_as_number AS bmi FROM {source("measurement")}
            WHERE measurement_concept_id IN {ids("bmi")}
            AND measurement_date BETWEEN {day} - interval '5 years' AND {day}
            ORDER BY person_id, measurement_date DESC, value_as_number
        ), asked AS (
            SELECT DISTINCT ON (person_id) person_id, value_as_concept_id AS smoking
            FROM {source("observation")}
            WHERE observation_source_value = '72166-2' AND observation_date <= {day}
            ORDER BY person_id, observation_date DESC
        )
        SELECT person_id AS id, {AS_OF.year} - year_of_birth AS age, gender_concept_id, bmi, smoking,
            {", ".join(flags)}
        FROM {source("person")} LEFT JOIN diagnoses USING (person_id) LEFT JOIN medicines USING (person_id)
        LEFT JOIN weighed USING (person_id) LEFT JOIN asked USING (person_id)
        WHERE person_id NOT IN (SELECT person_id FROM {source("death")} WHERE death_date <= {day})
    """


def timed(*command):
    """Wall seconds and peak megabytes."""
    start = time.perf_counter()
    run = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return time.perf_counter() - start, float(run.stdout)


def ours(command, source, output):
    return timed(sys.executable, "-m", "dementia_risk", *COMMANDS[command], source, "-o", output)


def check_agreement(tables, scratch, copies):
    """Every copy of a person must have the inputs that we derive, and the score, of the original alone."""
    folder = scratch / "originals"
    omop_data.write_files(folder, tables, 1, "csv")
    [batch] = open_population(folder, AS_OF).batches()
    citations = batch.checked(dementia_risk.load("thin").checks).citations
    derived = {
        int(person): {source["input"]: source["value"] for source in citation["sources"]}
        for person, citation in zip(batch.ids, citations, strict=True)
        if citation["sources"]
    }
    bare = pl.read_csv(scratch / "bare.csv", infer_schema_length=None)
    assert bare.height == len(derived) * copies
    for row in bare.with_columns(pl.col("id") % STRIDE).unique().iter_rows(named=True):
        own = derived[row["id"]]
        assert row["age"] == own["age"] and row["bmi"] == own.get("bmi"), row["id"]
        assert all(row[name] == own.get(name, False) for name in (*DIAGNOSES, *MEDICINES)), row["id"]
    ours("score", folder, scratch / "originals.csv")
    expected, scored = (
        pl.read_csv(scratch / name, infer_schema=False) for name in ("originals.csv", "score.csv")
    )
    assert scored.drop("id").equals(pl.concat([expected.drop("id")] * copies))
    shutil.rmtree(folder)


def compare(label, tables, copies, source, bare, commands, scratch):
    """Prints a row for each command. `bare` is the command line of the query."""
    bare_seconds, bare_megabytes = min(timed(*bare) for _ in range(2))
    for command in commands:
        seconds, megabytes = ours(command, source, scratch / f"{command}.csv")
        figures = f"{seconds:.1f} | {bare_seconds:.2f} | {seconds / bare_seconds:.1f} | {megabytes:.0f}"
        print(
            f"| {label} | {copies * PEOPLE:,} | `{command}` | {figures} | {bare_megabytes:.0f} |", flush=True
        )
    check_agreement(tables, scratch, copies)


def main(options, scratch):
    duckdb = peers_python(options.peers, same=[], others=["duckdb"])
    tables, folder, answer = omop_data.originals(), scratch / "charts", scratch / "bare.csv"
    copies, many = options.people // PEOPLE, -(-options.many // PEOPLE)

    def from_files(label, copies, ending, commands):
        query = bare_query(tables, lambda name: f"'{folder / name}.{ending}'")
        compare(label, tables, copies, folder, [duckdb, "-c", IN_DUCKDB, query, answer], commands, scratch)

    print("| Source | People | Command | Seconds | Bare query | Times the query | Peak MB | The query's |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |")
    omop_data.write_files(folder, tables, copies, "csv")
    from_files("CSV", copies, "csv", COMMANDS)
    omop_data.write_large_vocabulary(folder / "concept.csv", tables["concept"], options.concepts)
    from_files(f"CSV, with {options.concepts:,} concepts", copies, "csv", ["score"])
    for count in (many // 10, many):
        shutil.rmtree(folder)
        omop_data.write_files(folder, tables, count, "parquet")
        from_files("Parquet", count, "parquet", ["score"])
    shorter = omop_data.originals(YEARS_IN_DATABASE)
    with omop_data.database(shorter, many) as url:
        bare = [sys.executable, "-c", IN_POSTGRES, bare_query(shorter, str), answer, url]
        label = f"PostgreSQL, {len(YEARS_IN_DATABASE)} years of visits"
        compare(label, shorter, many, url, bare, ["score"], scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=11_200, help="in the CSV files")
    parser.add_argument("--many", type=int, default=100_000, help="people in Parquet and PostgreSQL")
    parser.add_argument("--concepts", type=int, default=5_000_000, help="rows of the large concept table")
    parser.add_argument("--peers", type=Path, default=Path(".venv-duckdb"), help="where to install DuckDB")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))
