"""On a real cluster of two executor processes, Spark gives the rows that the commands give.

Tests that take `spark` run twice: in the classic session, and through the Spark Connect server that the same
driver hosts on loopback. One JVM for both keeps the tests short.
"""

import shutil
import socket
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from dementia_risk.cli import main
from dementia_risk.clinical.findings import finding
from dementia_risk.errors import DataError
from dementia_risk.records.omop.tables import FIELDS
from tests.batch.support import manual_examples, score, simulated_patients
from tests.charts import descendants

pyspark = pytest.importorskip("pyspark", reason="needs the spark extra")
if not shutil.which("java"):
    pytest.skip("Spark needs Java", allow_module_level=True)

from dementia_risk.batch import spark as on_spark  # noqa: E402

pytestmark = pytest.mark.xdist_group("spark")


CLINIC_LIST = """\
Patient ID,Date of birth,Sex,BMI,MMSE,AMTS,Memory screen result,Deceased,Comments,Room
A1,27/06/1952,F,27.5,29,10,Normal,no,,1
A2,03/04/1950,M,31,28,5,Normal,no,,2
A3,14/11/1949,F,24,30,9,Positive screen,no,,3
A4,01/02/1948,M,26,29,10,,no,Daughter worried about his memory,4
,,,,,,,,,
A5,19/09/1951,F,22,29,10,Normal,yes,,5
A6,30/01/1953,F,2500,21,,,no,Known Alzheimer's disease,6
A7,30/01/1950,F,25,29,,,no,Has Morbus Quux,7
A1\t,27/06/1952,F,28,29,10,Normal,no,Seen again,8
"""
# Only the site's file says that these words mean dementia, and so does the OMOP concept 14.
SITE_CODES = "dementia: {words: quux, codes: {omop: 14}}"


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    from pyspark.sql import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    scratch = tmp_path_factory.mktemp("spark")
    # The cluster's workers write under Spark's home, so it gets one of its own.
    for part in ("bin", "jars", "python"):
        (scratch / part).symlink_to(Path(pyspark.__path__[0], part))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(scratch))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # Short-lived JVMs do not repay the optimising compiler.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        settings = {
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
            "spark.ui.enabled": "false",
            "spark.executor.memory": "768m",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "180s",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "700",
            "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def connect_client(classic):
    from pyspark.sql.connect.session import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_grpc_proxy", "127.0.0.1")
        session = SparkSession(f"sc://127.0.0.1:{classic.conf.get('spark.connect.grpc.binding.port')}")
        yield session
        session.stop()


@pytest.fixture
def connect(connect_client, monkeypatch):
    # `SparkSession.builder.remote` sets this for the whole process, which would end the classic tests.
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return connect_client


@pytest.fixture(params=["classic", "connect"])
def spark(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def site_codes(tmp_path, monkeypatch):
    """Set after the executors started, so that only the driver knows it."""
    (tmp_path / "codes.yaml").write_text(SITE_CODES)
    monkeypatch.setenv("DEMENTIA_RISK_CODES", str(tmp_path / "codes.yaml"))


def assess(*arguments):
    result = CliRunner().invoke(main, ["assess", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def assert_same(distributed, alone):
    distributed, alone = pl.DataFrame(distributed.toArrow()), pl.read_parquet(alone)
    if "status" in alone.columns:
        assert "scored" in alone["status"]
    else:
        assert alone["probability"].is_not_null().any()
    assert_frame_equal(
        distributed.sort("id", "model"), alone.sort("id", "model"), rel_tol=1e-12, abs_tol=1e-15
    )
    return distributed


def test_inputs(classic, spark, tmp_path, monkeypatch):
    # Set after the executors started, so that only the driver knows it.
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"thin": {"raised": 0.01}}')
    patients = simulated_patients(5_000).with_columns(id=pl.int_range(5_000) + 2**62)
    patients = pl.concat([patients, patients.head(50)])
    patients.rename({"age": "visit.age", "bmi": "BMI"}).write_parquet(tmp_path / "in.parquet")
    score(
        "thin,paquid-5y", tmp_path / "in.parquet", "--column", "age=visit.age", "-o", tmp_path / "out.parquet"
    )
    data = spark.read.parquet(str(tmp_path / "in.parquet")).repartition(4)
    assert_same(
        on_spark.score(["thin", "paquid-5y"], data, columns={"age": "visit.age"}), tmp_path / "out.parquet"
    )
    executors = classic.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    assert len(executors) == 3  # the driver is listed too
    with pytest.raises(DataError, match="needs an id"):
        on_spark.score("thin", data.drop("id"))


def test_a_clinics_list(spark, site_codes, tmp_path, monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_CUTOFFS", '{"mmse": 29}')
    file = tmp_path / "list.csv"
    file.write_text(CLINIC_LIST)
    assess(file, "--as-of", "2026-03-31", "-o", tmp_path / "assessed.parquet")
    data = spark.read.csv(str(file), header=True)
    # The two rows of A1 lie in different partitions.
    data = data.filter("Room = '8'").union(data.filter("Room is distinct from '8'"))
    rows = assert_same(on_spark.assess(data, as_of="2026-03-31"), tmp_path / "assessed.parquet")
    findings = dict(rows.select("id", "findings").iter_rows())
    assert finding("repeated_id", "id").message in findings["A1"]
    assert "Comments" in findings["A7"]


def test_a_birth_at_midnight_keeps_its_day(connect):
    connect.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    data = connect.sql(
        "select id, timestamp(born) date_of_birth, 'female' sex, 1 room, 2 ROOM "
        "from values ('A', '1966-03-31'), ('B', '1966-04-01') people(id, born)"
    )
    try:
        scored = on_spark.score("thin", data, as_of="2026-03-31").collect()
    finally:
        connect.conf.unset("spark.sql.session.timeZone")
    # The model starts at 60, which the second reaches on the next day.
    assert [row["id"] for row in scored if row["status"] == "ineligible"] == ["B"]


def test_refusals_come_from_the_driver(connect):
    with pytest.raises(DataError, match="no column for any input"):
        on_spark.assess(connect.range(3))
    with pytest.raises(DataError, match="need `person`"):
        on_spark.assess({"death": connect.range(3)})
    with pytest.raises(DataError, match="Name at least one"):
        on_spark.assess(connect.range(3), models=[])


@pytest.fixture
def synthea(shared, tmp_path):
    archive = shared / "data/omop/omop-synthea27nj/Synthea27Nj_5.4.zip"
    zipfile.ZipFile(archive).extractall(tmp_path / "cdm")
    return archive


def omop_tables(spark, folder):
    return {
        file.stem: spark.read.csv(
            str(file), ", ".join(f"{name} string" for name in header), header=True, escape='"'
        )
        for file in folder.rglob("*.csv")
        if (header := pl.scan_csv(file, infer_schema=False).collect_schema().names())
        and file.stem.lower() in FIELDS
    }


def test_omop_is_scored(classic, synthea, tmp_path):
    score("thin,ukbdrs", synthea, "--as-of", "last", "-o", tmp_path / "out.parquet")
    tables = omop_tables(classic, tmp_path / "cdm")
    assert_same(on_spark.score(["thin", "ukbdrs"], tables, as_of="last"), tmp_path / "out.parquet")


def test_omop_is_assessed(connect, synthea, tmp_path):
    assess(synthea, "--as-of", "last", "-o", tmp_path / "out.parquet")
    tables = omop_tables(connect, tmp_path / "cdm")
    assert_same(on_spark.assess(tables, as_of="last"), tmp_path / "out.parquet")


def ineligible_descendants(spark):
    tables = {name: spark.createDataFrame(table.to_arrow()) for name, table in descendants.TABLES.items()}
    scored = on_spark.score("paquid-mmse-5y", tables, as_of="2027-01-02").collect()
    return sorted(row["id"] for row in scored if row["status"] == "ineligible")


def test_the_sites_codes_reach_the_executors(connect, site_codes):
    assert ineligible_descendants(connect) == ["1", "4"]


def test_descendants_of_listed_concepts_count(classic):
    # Only the first has a descendant of dementia.
    assert ineligible_descendants(classic) == ["1"]


def test_the_manuals_example(connect, tmp_path):
    example = manual_examples(tmp_path)["python"][1]
    exec(example.replace("patients.csv", str(tmp_path / "patients.csv")), {"spark": connect})


def test_a_tables_rows_keep_their_order(spark):
    ids = [f"p{number % 400}" for number in range(500, 0, -1)]
    data = spark.createDataFrame([(each, 75, 28) for each in ids], "id string, age int, mmse int")
    assert [row.id for row in on_spark.score("paquid-mmse-5y", data).collect()] == ids
