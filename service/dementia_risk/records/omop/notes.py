"""Reads OMOP's note table by the same rule as the free text of a FHIR chart."""

from collections.abc import Iterator

import polars as pl

from dementia_risk.records.terminology.prose import ProseRule, as_events
from dementia_risk.records.timeline import Event


def events_in_notes(notes: pl.DataFrame, prose: ProseRule) -> Iterator[tuple[int, Event]]:
    """A person's id and an event, for each thing that the typed rows of the note table say."""
    rows = notes.select("person", "id", pl.col("date").cast(pl.String), "title", "text")
    for person, note_id, day, title, text in rows.iter_rows():
        for event in as_events(prose.in_text(f"{title}\n{text}")):
            event.resource, event.start = f"note/{note_id}", day
            yield person, event
