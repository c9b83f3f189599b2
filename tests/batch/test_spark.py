"""On a real cluster of two executor processes, Spark gives the rows that the command gives."""

import shutil
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dementia_risk.errors import DataError
from dementia_risk.records.omop.tables import FIELDS
from tests.batch.support import manual_examples, score, simulated_patients
from tests.charts import descendants

pyspark = pytest.importorskip("pyspark", reason="needs the spark extra")
if not shutil.which("java"):
    pytest.skip("Spark needs Java", allow_module_level=True)

from dementia_risk.batch import spark as on_spark  # noqa: E402

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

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


def assert_same(distributed, alone):
    distributed, alone = pl.DataFrame(distributed.toArrow()), pl.read_parquet(alone)
    assert "scored" in alone["status"]
    assert_frame_equal(
        distributed.sort("id", "model"), alone.sort("id", "model"), rel_tol=1e-12, abs_tol=1e-15
    )


def test_inputs(spark, tmp_path, monkeypatch):
    # Set after the executors started, so that only the driver knows it.
    monkeypatch.setenv("DEMENTIA_RISK_BANDS", '{"thin": {"raised": 0.01}}')
    patients = simulated_patients(5_000).with_columns(id=pl.int_range(5_000) + 2**62)
    patients.rename({"age": "visit.age", "bmi": "BMI"}).write_parquet(tmp_path / "in.parquet")
    score(
        "thin,paquid-5y", tmp_path / "in.parquet", "--column", "age=visit.age", "-o", tmp_path / "out.parquet"
    )
    data = spark.read.parquet(str(tmp_path / "in.parquet")).repartition(4)
    assert_same(
        on_spark.score(["thin", "paquid-5y"], data, columns={"age": "visit.age"}), tmp_path / "out.parquet"
    )
    executors = spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    assert len(executors) == 3  # the driver is listed too
    with pytest.raises(DataError, match="needs an id"):
        on_spark.score("thin", data.drop("id"))


def test_omop(spark, shared, tmp_path):
    archive = shared / "data/omop/omop-synthea27nj/Synthea27Nj_5.4.zip"
    zipfile.ZipFile(archive).extractall(tmp_path / "cdm")
    score("thin,ukbdrs", archive, "--as-of", "last", "-o", tmp_path / "out.parquet")
    tables = {
        file.stem: spark.read.csv(
            str(file), ", ".join(f"{name} string" for name in header), header=True, escape='"'
        )
        for file in (tmp_path / "cdm").rglob("*.csv")
        if (header := pl.scan_csv(file, infer_schema=False).collect_schema().names())
        and file.stem.lower() in FIELDS
    }
    assert_same(on_spark.score(["thin", "ukbdrs"], tables, as_of="last"), tmp_path / "out.parquet")


def test_descendants_of_listed_concepts_count(spark):
    tables = {name: spark.createDataFrame(table.to_arrow()) for name, table in descendants.TABLES.items()}
    scored = on_spark.score("paquid-mmse-5y", tables, as_of="2027-01-02").collect()
    # Only the first has a descendant of dementia.
    assert [row["id"] for row in scored if row["status"] == "ineligible"] == ["1"]


def test_the_manuals_example(spark, tmp_path):
    example = manual_examples(tmp_path)["python"][1]
    exec(example.replace("patients.csv", str(tmp_path / "patients.csv")), {"spark": spark})
