"""What the driver sends to Spark's executors, so that they need nothing but the package."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.pandas.types import to_arrow_schema

from dementia_risk.batch.screening import Batch
from dementia_risk.clinical.site import Site
from dementia_risk.model.catalog import load_model
from dementia_risk.model.manifest import GRAPH_FILE, Manifest
from dementia_risk.model.model import Model
from dementia_risk.records.terminology.code_sets import code_sets, sets_from_driver

# Gives the rows of the output, with the id first, for a batch of patients.
RowsOf = Callable[[Sequence[Model], Batch], pl.DataFrame]


class ShippedModel(NamedTuple):
    """A model as it travels, since an open graph cannot be pickled."""

    folder: Path
    manifest: Manifest
    graph: bytes
    site: Site

    @classmethod
    def of(cls, model: Model) -> "ShippedModel":
        """Packs an open model with the site's settings."""
        return cls(model.folder, model.manifest, (model.folder / GRAPH_FILE).read_bytes(), model.site)

    def open(self) -> Model:
        """Opens the model without reading its folder."""
        return load_model(self.folder, self.manifest, self.graph, self.site)


class Job:
    """The models, the site's code sets, and the rows to make. `columns` types those after the id.

    A job is pickled with the function that uses it, which works on classic Spark and on Spark Connect alike.
    """

    def __init__(self, models: Sequence[Model], rows_of: RowsOf, columns: Mapping[str, Any]) -> None:
        self.rows_of = rows_of
        self._columns = dict(columns)
        self._models = [ShippedModel.of(model) for model in models]
        self._code_sets = code_sets()

    @contextmanager
    def opened(self) -> Iterator[list[Model]]:
        """On an executor: opens the models, and puts the driver's code sets in force."""
        sets_from_driver.append(self._code_sets)
        try:
            yield [model.open() for model in self._models]
        finally:
            sets_from_driver.remove(self._code_sets)

    def schema(self, id_type: types.DataType) -> types.StructType:
        """The columns of the output, in Spark's types."""
        schema = types.StructType().add("id", id_type)
        for name, dtype in self._columns.items():
            schema.add(name, types.StringType() if dtype == pl.String else types.DoubleType())
        return schema


def as_arrow(rows: pl.DataFrame, schema: types.StructType) -> pa.Table:
    """The rows in the exact Arrow types that Spark expects for the schema."""
    return rows.to_arrow().cast(to_arrow_schema(schema))
