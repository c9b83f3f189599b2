"""Works through OMOP tables on Spark, after one shuffle has brought each person's rows together."""

from collections.abc import Mapping
from functools import reduce

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

from dementia_risk.batch.spark_job import Job, as_arrow
from dementia_risk.clinical.as_of import AsOf
from dementia_risk.errors import DataError
from dementia_risk.records.omop import tables as omop_tables
from dementia_risk.records.omop.timelines import omop_batch
from dementia_risk.records.omop.vocabulary import (
    Concepts,
    concepts_of,
    listed_codes,
    listed_concepts,
    with_ancestors,
)

# Spark Connect does not say how many cores a cluster has. A modest population is therefore split into as
# many parts as Spark's own shuffles have, provided that each part repays the opening of the models.
_USUAL_PARTS = 200
_FEWEST_PEOPLE_PER_PART = 1_000


def run_on_omop(job: Job, tables: Mapping[str, DataFrame], as_of: AsOf, *, keep_codes: bool) -> DataFrame:
    """The job's rows for the people of some OMOP tables, which are given by name."""
    tables = {name.lower(): table for name, table in tables.items()}
    if "person" not in tables:
        raise DataError(f"The OMOP tables need `person`. They are {', '.join(tables)}.")
    clinical = {name: _fields(name, table) for name, table in tables.items() if name in omop_tables.COLUMNS}
    for era, occurrences in omop_tables.ERAS.items():
        if era in clinical and occurrences in clinical and not clinical[occurrences].isEmpty():
            del clinical[era]
    names = list(clinical)
    concepts = _concepts_in_use(clinical, tables)
    schema = job.schema(types.StringType())

    def run_on_part(rows: pa.Table) -> pa.Table:
        frames = {name: pl.Series(rows[name]).drop_nulls().struct.unnest() for name in names}
        with job.opened() as models:
            batch = omop_batch(frames, as_of, concepts, keep_codes=keep_codes)
            if len(batch.ids) != frames["person"].height:
                raise DataError("The OMOP person table needs one row for each person_id.")
            if not batch.ids:
                return to_arrow_schema(schema).empty_table()
            return as_arrow(job.rows_of(models, batch), schema)

    # Each table's rows travel as one struct column, so that one shuffle brings a person's rows together.
    parts = _count_of_parts(clinical["person"].count())
    part = functions.pmod(functions.hash(_whole_number("person_id")), functions.lit(parts)).alias("part")
    packed = [table.select(part, functions.struct("*").alias(name)) for name, table in clinical.items()]
    stacked = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), packed)
    # Left to itself, Spark would merge parts that are small in bytes, though they are heavy in work.
    return stacked.repartition(parts, "part").groupBy("part").applyInArrow(run_on_part, schema)


def _count_of_parts(people: int) -> int:
    to_fit_in_memory = people // omop_tables.PEOPLE_PER_PART
    to_keep_cores_busy = min(_USUAL_PARTS, people // _FEWEST_PEOPLE_PER_PART)
    return max(2, to_fit_in_memory, to_keep_cores_busy)


def _fields(name: str, table: DataFrame) -> DataFrame:
    """The columns that charts are read from, as the text that a file would hold."""
    wanted = omop_tables.FIELDS[name].values()
    headers = {header.strip().lower(): header for header in table.columns if header.strip().lower() in wanted}
    # Refuses a table without its required columns here, and not on an executor.
    omop_tables.typed(name, pl.DataFrame(schema=dict.fromkeys(headers, pl.String)))
    return table.select([_named(header).cast("string").alias(field) for field, header in headers.items()])


def _concepts_in_use(clinical: Mapping[str, DataFrame], tables: Mapping[str, DataFrame]) -> Concepts:
    """Thousands, where the vocabulary has millions."""
    used = [
        table.select(functions.explode(functions.array(*map(_whole_number, fields))).alias("used"))
        for table in clinical.values()
        if (fields := [field for field in table.columns if field.endswith("concept_id")])
    ]
    in_use = reduce(lambda one, other: one.union(other), used).distinct()

    def used_rows(name: str, field: str) -> DataFrame:
        return _fields(name, tables[name]).join(in_use, _whole_number(field) == in_use["used"], "semi")

    def collected(name: str, rows: DataFrame) -> pl.DataFrame:
        return omop_tables.typed(name, pl.DataFrame(rows.toArrow()))

    concepts = (
        concepts_of(collected("concept", used_rows("concept", "concept_id"))) if "concept" in tables else {}
    )
    if "concept_ancestor" not in tables:
        return concepts
    if "concept" in tables and "concept_code" in (rows := _fields("concept", tables["concept"])).columns:
        is_listed = functions.col("concept_code").isin(listed_codes("snomed", "rxnorm"))
        concepts |= concepts_of(collected("concept", rows.filter(is_listed)))
    pairs = used_rows("concept_ancestor", "descendant_concept_id")
    pairs = pairs.filter(_whole_number("ancestor_concept_id").isin(listed_concepts(concepts)))
    return with_ancestors(concepts, collected("concept_ancestor", pairs))


def _whole_number(field: str) -> Column:
    return functions.col(field).try_cast("decimal(20, 0)")


def _named(header: str) -> Column:
    """The column with this very name, even if the name has a dot or a backtick."""
    return functions.col("`" + header.replace("`", "``") + "`")
