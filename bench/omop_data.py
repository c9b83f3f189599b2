"""OMOP charts of real length for bench.omop: the 28 people of Synthea27Nj, many times over."""

import os
import shutil
import subprocess
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import psycopg

from dementia_risk.records.omop.tables import FIELDS

SYNTHEA = Path(__file__).resolve().parents[2] / "shared/data/omop/omop-synthea27nj/Synthea27Nj_5.4.zip"
PEOPLE = 28
# Each copy's ids lie so far above those of the copy before.
STRIDE = 100_000
_LONG_TABLES = ("measurement", "observation", "procedure_occurrence")
_TABLES = (
    "person", "death", "observation_period", "visit_occurrence", "condition_occurrence", "drug_exposure",
    *_LONG_TABLES, "concept",
)  # fmt: skip
_COPIES_AT_ONCE = 20
_SQL_TYPES = {pl.Int64: "bigint", pl.Float64: "numeric", pl.Date: "date", pl.Datetime: "timestamp"}


def originals(years=None):
    """The tables by name. With `years`, only the visits, results and procedures of those years are kept."""
    with zipfile.ZipFile(SYNTHEA) as archive:
        files = {Path(name).stem.lower(): name for name in archive.namelist()}
        tables = {name: pl.read_csv(archive.read(files[name]), infer_schema=False) for name in _TABLES}
    for name in ("visit_occurrence", *_LONG_TABLES) if years else ():
        year = pl.col(FIELDS[name]["date"]).str.head(4).cast(int)
        tables[name] = tables[name].filter(year.is_in(years))
    return {
        name: rows.with_columns(
            pl.col("^.*_(id|of_birth)$")
            .exclude("domain_id", "vocabulary_id", "concept_class_id")
            .cast(pl.Int64),
            pl.col("^value_as_number$").cast(pl.Float64),
            pl.col("^.*_date$").str.to_date("%Y-%m-%d"),
            pl.col("^.*_datetime$").str.to_datetime("%Y-%m-%d %H:%M:%S"),
        )
        for name, rows in tables.items()
    }


def _copied(name, rows, copies):
    """The table's copies, some at a time."""
    ids = pl.col(f"^(person|visit_occurrence|{name})_id$")
    if name == "concept":
        return [rows.lazy()]
    numbers = pl.DataFrame({"copy": range(copies)})
    return [
        some.lazy().join(rows.lazy(), how="cross", maintain_order="left_right")
        .with_columns(ids + pl.col("copy") * STRIDE)
        .drop("copy")
        for some in numbers.iter_slices(_COPIES_AT_ONCE)
    ]  # fmt: skip


def write_files(folder, tables, copies, ending):
    """Writes each table as csv or parquet."""
    folder.mkdir()
    for name, rows in tables.items():
        whole, file = pl.concat(_copied(name, rows, copies)), folder / f"{name}.{ending}"
        if ending == "csv":
            whole.sink_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")
        else:
            whole.sink_parquet(file)


def write_large_vocabulary(file, concepts, count):
    """The concept table, with so many more that nothing uses."""
    number = pl.int_range(count, dtype=pl.Int64)
    unused = pl.LazyFrame().select(
        concept_id=number + 10**9,
        concept_name=pl.format("Substance {} 10 MG Extended Release Oral Tablet by a maker", number),
        domain_id=pl.lit("Drug"),
        vocabulary_id=pl.lit("RxNorm Extension"),
        concept_class_id=pl.lit("Marketed Product"),
        concept_code=pl.format("OMOP{}", number),
    )
    pl.concat([concepts.lazy(), unused], how="diagonal").sink_csv(file)


@contextmanager
def database(tables, copies):
    """The URL of a private PostgreSQL that holds the copies, with default settings and no index."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(programs[-1]).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "analyst", "-A", "trust")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-k {folder} -h '' -c fsync=off", "start")
        try:
            url = f"postgresql://analyst@/postgres?host={folder}"
            with psycopg.connect(url, autocommit=True) as connection:
                for name, rows in tables.items():
                    _load(connection, name, rows, copies)
            yield url
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def _load(connection, name, rows, copies):
    columns = ", ".join(
        f"{each} {_SQL_TYPES.get(kind.base_type(), 'text')}" for each, kind in rows.schema.items()
    )
    with connection.transaction():
        connection.execute(f"CREATE UNLOGGED TABLE {name} ({columns})")
        with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv, FREEZE)") as copy:
            for some in _copied(name, rows, copies):
                copy.write(some.collect().write_csv(include_header=False))
    connection.execute(f"ANALYZE {name}")
