"""Reads OMOP's note table by the same rule as the free text of a FHIR chart."""

from collections.abc import Iterator

import polars as pl

from dementia_risk.records.omop.events import Run
from dementia_risk.records.terminology.prose import ProseRule, as_events


def may_say_something(notes: pl.DataFrame, prose: ProseRule) -> pl.Series:
    """Which typed rows of the note table hold one of the cues without which the rule reads nothing."""
    title, text = (notes[name].str.to_lowercase().str.contains_any(prose.cues) for name in ("title", "text"))
    return title | text


def events_in_notes(notes: pl.DataFrame, prose: ProseRule) -> Iterator[Run]:
    """An event for each thing that the typed rows of the note table say."""
    rows = notes.select("person", "id", pl.col("date").cast(pl.String), "title", "text")
    for person, note_id, day, title, text in rows.iter_rows():
        for event in as_events(prose.in_text(f"{title}\n{text}")):
            event.resource, event.start = f"note/{note_id}", day
            yield Run(person, event.code_set, [event])
