"""The coded records of OMOP tables, as sequence models read them in training and in scoring."""

from itertools import pairwise

import numpy as np
import polars as pl

from dementia_risk.model.sequence.visits import DOMAINS, UNDATED, Records
from dementia_risk.records.omop.tables import EVENT_TABLES, Part, all_events
from dementia_risk.records.timeline import CodedRows


def numbered(part: Part, rows: pl.DataFrame) -> pl.DataFrame:
    """With each person's position in the part in place of their id, and dates as numbers of days."""
    people = part["person"].select("person", position=pl.int_range(pl.len()))
    own = rows.join(people, on="person", maintain_order="left")
    return own.with_columns(pl.col(pl.Date).cast(pl.Int64), person="position").drop("position")


def records_of(part: Part) -> Records:
    """Every coded record of a part. One whose visit is unknown or someone else's stands on its own day."""
    events = all_events(part).with_columns(start=pl.lit(None, pl.Date))
    if "visit_occurrence" in part:
        visits = part["visit_occurrence"].group_by("person", visit="id").agg(start=pl.min("date"))
        events = events.drop("start").join(visits, on=("person", "visit"), how="left", maintain_order="left")
    table = numbered(part, events).select(
        "person",
        pl.col("domain").cast(pl.Enum(DOMAINS)).to_physical(),
        "concept",
        day=pl.coalesce("date", "start", UNDATED),
        visit_start=pl.coalesce("start", "date", UNDATED),
    )
    return Records(*(column.to_numpy().astype(np.int64) for column in table))


def coded_rows(part: Part) -> list[CodedRows]:
    """The records of each person of a part, in the order of the person table."""
    records = records_of(part)
    records = records.take(records.person.argsort(kind="stable"))
    bounds = records.person.searchsorted(np.arange(len(part["person"]) + 1)).tolist()
    records.person[:] = 0
    # An empty table is an answer; an absent one is not.
    held = {domain for table, domain in EVENT_TABLES.items() if table in part}
    return [CodedRows(records.take(slice(*ends)), held) for ends in pairwise(bounds)]
