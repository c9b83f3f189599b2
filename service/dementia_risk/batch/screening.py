"""Runs a population through models, batch by batch, into one output."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
import polars as pl

from dementia_risk.batch.table_population import Scored
from dementia_risk.batch.tally import Tally
from dementia_risk.errors import DataError, ModelError
from dementia_risk.model.catalog import open_model
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_scoring import scored_schema
from dementia_risk.outputs.table_files import WRITERS, gzipped
from dementia_risk.outputs.whole_file import whole_file

RISK_ASSESSMENTS = "ndjson"


class Batch(Protocol):
    @property
    def ids(self) -> pl.Series: ...

    def scored(self, model: Model) -> Scored: ...

    def resources(self, model: Model) -> list[dict]: ...


def open_distinct(names: Iterable[str | os.PathLike[str]]) -> list[Model]:
    models = [open_model(name) for name in names]
    ids = [model.manifest.id for model in models]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise ModelError(f"Two of the models have the id {repeated[0]}. Score with each in a run of its own.")
    return models


def output_format(output: Path) -> tuple[str, bool]:
    """The format that a file's name asks for, and whether it is gzipped."""
    name = output.name.lower()
    ending = name.removesuffix(".gz").rpartition(".")[2]
    if ending not in (*WRITERS, RISK_ASSESSMENTS):
        raise DataError(
            f"The name {output.name} does not say which format to write. End it in "
            f".{', .'.join(WRITERS)}, or .{RISK_ASSESSMENTS} for FHIR RiskAssessments."
        )
    if name.endswith((".parquet.gz", ".xlsx.gz")):
        raise DataError(f"A .{ending} file is compressed already. Drop .gz from {output.name}.")
    return ending, name.endswith(".gz")


def screen(
    batches: Iterable[Batch], tallies: Sequence[Tally], output: Path, advance: Callable[[int], None]
) -> None:
    """Write a row for each patient and each tally's model, and fill the tallies."""
    ending, is_gzipped = output_format(output)
    models = [tally.model for tally in tallies]

    def tallied() -> Iterator[tuple[Batch, list[pl.DataFrame]]]:
        for batch in batches:
            yield batch, [tally.add(batch.scored(tally.model)) for tally in tallies]
            advance(len(batch.ids))

    with whole_file(output) as file, gzipped(file) if is_gzipped else nullcontext(file) as stream:
        if ending == RISK_ASSESSMENTS:
            for batch, _ in tallied():
                by_patient = zip(*map(batch.resources, models), strict=True)
                stream.write(msgspec.json.Encoder().encode_lines(chain.from_iterable(by_patient)))
        else:
            WRITERS[ending]((interleave(models, batch.ids, tables) for batch, tables in tallied()), stream)


def interleave(models: Sequence[Model], ids: pl.Series, tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each model's table as one, with a patient's rows together."""
    if len(tables) == 1:
        return tables[0].clone().insert_column(0, ids)
    stacked = pl.concat([pl.DataFrame(schema=scored_schema(models)), *tables], how="diagonal", rechunk=True)
    patient, model = np.divmod(np.arange(stacked.height), len(models))
    return stacked[model * len(ids) + patient].insert_column(0, ids.gather(patient))
