"""Works through a table of patients on Spark: the driver matches the columns, and executors read them."""

from collections.abc import Iterator, Sequence
from datetime import date

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types

from dementia_risk.batch.spark_job import Job, as_arrow
from dementia_risk.batch.table_match import Matching, rules_for_table
from dementia_risk.batch.table_population import RowReader, check_some_input_is_read
from dementia_risk.clinical.column_names import header_is
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.records.tables.layout import name_columns

_ROWS_SAMPLED = 10_000
_IS_REPEATED = "is_repeated"


def run_on_table(
    job: Job, data: DataFrame, wanted: Sequence[InputChecks], mapped: ColumnMap, as_of: date | None
) -> DataFrame:
    """The job's rows for a table's patients, whose cells are read for the `wanted` checks."""
    rules_for_table(wanted, mapped)
    headers = name_columns(data.columns)
    # Spark ignores the case of a name and takes a dot for nesting, so the columns go by numbers there.
    numbered = {header: f"c{place}" for place, header in enumerate(headers)}
    data = _with_local_times(data.toDF(*numbered.values()))
    sample = pl.DataFrame(data.limit(_ROWS_SAMPLED).toArrow().rename_columns(headers))
    matching = Matching(sample, wanted, mapped, as_of)
    reader, id_header = RowReader.of(matching), matching.id_header
    check_some_input_is_read(matching, wanted)
    if id_header is None:
        raise DataError('Spark keeps no row numbers, so the data needs an id: columns={"id": "ITS NAME"}.')
    schema = job.schema(data.schema[numbered[id_header]].dataType)
    read = _headers_to_read(headers, matching)

    def run_on_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with job.opened() as models:
            for arrow_batch in batches:
                is_repeated = pl.Series(arrow_batch[_IS_REPEATED]).fill_null(False).to_numpy()
                cells = pl.DataFrame(arrow_batch.drop_columns(_IS_REPEATED).rename_columns(read))
                # A term's value is sought in the next few columns, so the unread ones keep their places.
                unread = [pl.lit(None).alias(header) for header in headers if header not in read]
                cells = cells.with_columns(unread)[headers]
                batch = reader.batch(cells[id_header], cells, is_repeated)
                yield from as_arrow(job.rows_of(models, batch), schema).to_batches()

    filled = _without_empty_rows(data.select([numbered[header] for header in read]))
    marked = _with_repeats_marked(filled, numbered[id_header])
    return marked.mapInArrow(run_on_partition, schema)


def _with_local_times(data: DataFrame) -> DataFrame:
    """Arrow gives times in UTC, where a birth at midnight can fall on the day before."""
    columns = []
    for field in data.schema:
        column = functions.col(field.name)
        if isinstance(field.dataType, types.TimestampType):
            column = column.cast("timestamp_ntz").alias(field.name)
        columns.append(column)
    return data.select(columns)


def _headers_to_read(headers: Sequence[str], matching: Matching) -> list[str]:
    """Those that give an id, an input, a sign, a comment or the value of a coded term."""
    unread = set(matching.unused) - {*matching.watched, *matching.sign_columns}
    return [header for header in headers if header not in unread or header_is("value", header)]


def _without_empty_rows(data: DataFrame) -> DataFrame:
    """Spreadsheets save such rows, and the command passes over them too."""
    texts = [functions.col(name).cast("string") for name in data.columns]
    return data.filter(functions.concat_ws("", *texts).rlike(r"(?U)\S"))


def _with_repeats_marked(data: DataFrame, id_name: str) -> DataFrame:
    """Adds a column that is true where another row, in any partition, has the same id, and otherwise null."""
    keyed = data.withColumn("key", _stripped(functions.col(id_name).cast("string")))
    counts = keyed.filter(functions.col("key") != "").groupBy("key").count()
    repeated = counts.filter(functions.col("count") > 1).select(
        "key", functions.lit(True).alias(_IS_REPEATED)
    )
    # Sending the few repeated ids to the rows, and not the rows to them, keeps the patients in order.
    return keyed.join(functions.broadcast(repeated), "key", "left").select(*data.columns, _IS_REPEATED)


def _stripped(text: Column) -> Column:
    """Spark's own `trim` would leave tabs and non-breaking spaces."""
    return functions.regexp_replace(text, r"(?U)^\s+|\s+$", "")
