"""Scores on Spark: executors run the same code as the command, on Arrow batches."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dementia_risk.batch.screening import Batch, answers_for, scored_rows
from dementia_risk.batch.table_match import Matching, day_for_table, rules_for_table
from dementia_risk.batch.table_population import RowReader
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.clinical.site import Site
from dementia_risk.errors import DataError
from dementia_risk.model.catalog import ModelName, load_model, open_named
from dementia_risk.model.manifest import GRAPH_FILE, Manifest
from dementia_risk.model.model import Model
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.outputs.scored_table import scored_schema
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.omop import tables as omop_tables
from dementia_risk.records.omop.timelines import omop_batch
from dementia_risk.records.omop.vocabulary import (
    Concepts,
    concepts_of,
    listed_codes,
    listed_concepts,
    with_ancestors,
)
from dementia_risk.records.tables.layout import name_columns

try:
    import pyarrow as pa
    from pyspark.sql import Column, DataFrame, functions, types
    from pyspark.sql.pandas.types import to_arrow_schema
except ImportError as error:
    raise ImportError('Scoring on Spark needs the `spark` extra: pip install ".[spark]"') from error

_ROWS_SAMPLED = 10_000


def score(
    models: ModelName | Sequence[ModelName],
    data: DataFrame | Mapping[str, DataFrame],
    *,
    columns: ColumnMap | None = None,
    as_of: str | None = None,
) -> DataFrame:
    """Score a DataFrame of inputs, or OMOP tables by name, into the columns of a scored file.

    The driver opens the models and applies the site's settings; executors need only the package.
    """
    opened = open_named([models] if isinstance(models, str | os.PathLike) else models)
    if isinstance(data, Mapping):
        return _score_omop(opened, {name.lower(): table for name, table in data.items()}, as_of)
    return _score_inputs(opened, data, columns or {}, as_of)


class _Shipped(NamedTuple):
    """A model as it travels: an open graph cannot be pickled."""

    folder: Path
    manifest: Manifest
    graph: bytes
    site: Site

    def open(self) -> Model:
        return load_model(self.folder, self.manifest, self.graph, self.site)


def _ship(models: Sequence[Model], data: DataFrame) -> Any:
    shipped = [_Shipped(m.folder, m.manifest, (m.folder / GRAPH_FILE).read_bytes(), m.site) for m in models]
    return data.sparkSession.sparkContext.broadcast(shipped)


def _score_inputs(
    models: Sequence[Model], data: DataFrame, mapped: ColumnMap, as_of: str | None
) -> DataFrame:
    wanted = [model.checks for model in models]
    rules_for_table(wanted, mapped)
    data = data.toDF(*name_columns(data.columns))
    sample = pl.DataFrame(data.limit(_ROWS_SAMPLED).toArrow())
    matching = Matching(sample, wanted, mapped, day_for_table(as_of))
    reader, id_header = RowReader.of(matching), matching.id_header
    if id_header is None:
        raise DataError('Spark keeps no row numbers, so the data needs an id: columns={"id": "ITS NAME"}.')
    unread = set(matching.unused) - {*matching.watched, *matching.sign_columns}
    headers = [header for header in data.columns if header not in unread]
    data = data.select(list(map(_named, headers)))
    shipped = _ship(models, data)
    schema = _schema(models, data.schema[id_header].dataType)

    def score_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        opened = [model.open() for model in shipped.value]
        for batch in batches:
            cells = pl.DataFrame(batch.rename_columns(headers))
            yield from _as_arrow(opened, reader.batch(cells[id_header], cells), schema).to_batches()

    # mapInArrow takes a dot in a name for nesting.
    return data.toDF(*map(str, range(len(headers)))).mapInArrow(score_partition, schema)


def _score_omop(models: Sequence[Model], tables: Mapping[str, DataFrame], as_of: str | None) -> DataFrame:
    if "person" not in tables:
        raise DataError(f"The OMOP tables need `person`. They are {', '.join(tables)}.")
    day = parse_as_of(as_of)
    clinical = {name: _fields(name, table) for name, table in tables.items() if name in omop_tables.COLUMNS}
    for era, occurrences in omop_tables.ERAS.items():
        if occurrences in clinical and not clinical[occurrences].isEmpty():
            clinical.pop(era, None)
    people, names = clinical["person"], list(clinical)
    shipped = _ship(models, people)
    concepts = people.sparkSession.sparkContext.broadcast(_concepts_in_use(clinical, tables))
    schema = _schema(models, types.StringType()).add("assumed_absent", types.StringType())

    keep_codes = needs_codes(models)

    def score_part(rows: pa.Table) -> pa.Table:
        frames = {name: pl.Series(rows[name]).drop_nulls().struct.unnest() for name in names}
        batch = omop_batch(frames, day, concepts.value, keep_codes=keep_codes)
        if len(batch.ids) != frames["person"].height:
            raise DataError("The OMOP person table needs one row for each person_id.")
        if not batch.ids:
            return to_arrow_schema(schema).empty_table()
        return _as_arrow([model.open() for model in shipped.value], batch, schema)

    # Each table's rows travel as one struct column, so that one shuffle brings a person's rows together.
    parts = max(
        people.sparkSession.sparkContext.defaultParallelism, people.count() // omop_tables.PEOPLE_PER_PART
    )
    part = functions.pmod(functions.hash(_whole_number("person_id")), functions.lit(parts)).alias("part")
    packed = [table.select(part, functions.struct("*").alias(name)) for name, table in clinical.items()]
    stacked = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), packed)
    # Left to itself, Spark would merge parts that are small in bytes, though they are heavy in work.
    return stacked.repartition(parts, "part").groupBy("part").applyInArrow(score_part, schema)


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


def _as_arrow(models: Sequence[Model], batch: Batch, schema: types.StructType) -> pa.Table:
    scored = scored_rows(models, batch, answers_for(models, batch)).to_arrow()
    return scored.cast(to_arrow_schema(schema))


def _schema(models: Sequence[Model], id_type: types.DataType) -> types.StructType:
    schema = types.StructType().add("id", id_type)
    for name, dtype in scored_schema(models).items():
        schema.add(name, types.StringType() if dtype == pl.String else types.DoubleType())
    return schema


def _named(header: str) -> Column:
    return functions.col("`" + header.replace("`", "``") + "`")


def _whole_number(field: str) -> Column:
    return functions.col(field).try_cast("decimal(20, 0)")
