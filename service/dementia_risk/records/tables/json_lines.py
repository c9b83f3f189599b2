"""JSON Lines, or one JSON array: flat objects, or the API's `{"id": ..., "inputs": {...}}`."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import msgspec
import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.source import LONGEST_LINE, Source
from dementia_risk.records.tables.table import PROBLEM, Table, rows_per_batch

# Objects that each bring new keys would otherwise make a table that grows with the square of the file.
MOST_KEYS_BEYOND_ONE_RECORD = 1_000


def open_json(source: Source, encoding: str, *, is_array: bool) -> Table:
    """A table with a row for each object, and a column for each key that any of them has."""
    # A key may first appear on the last line.
    keys: dict[str, Any] = {}
    widest = 0
    for record in _records(source, encoding, is_array):
        keys |= record
        widest = max(widest, len(record))
        source.check_count("columns", widest)
        if len(keys) > widest + MOST_KEYS_BEYOND_ONE_RECORD:
            raise DataError(f"{source.name} is not a table: its objects do not share their keys.")

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        records = _records(source, encoding, is_array)
        while batch := list(islice(records, rows_per_batch(len(keys)))):
            columns = {key: [_as_text(record.get(key)) for record in batch] for key in keys}
            yield pl.DataFrame(columns, dict.fromkeys(keys, pl.String))

    return Table([key for key in keys if key != PROBLEM], batches)


def _records(source: Source, encoding: str, is_array: bool) -> Iterator[dict[str, Any]]:
    with source.open_text(encoding) as text:
        if is_array:
            array = text.read(LONGEST_LINE)
            source.check_count("brackets and commas", sum(map(array.count, "[]{},")))
            try:
                items = msgspec.json.decode(array, type=list[msgspec.Raw])
            except (msgspec.DecodeError, RecursionError) as error:
                raise DataError(
                    f"{source.name} is not a sound JSON array of at most {LONGEST_LINE // 2**20} MB "
                    f"({error}). Write one object on each line."
                ) from error
            lines: Iterator[str] = (bytes(item).decode() for item in items)
        else:
            lines = iter(lambda: source.read_line(text), "")
        yield from (_record(line) for line in lines if not line.isspace())


def _record(line: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        return {PROBLEM: "The line is not a JSON object. Write one whole object on each line."}
    if isinstance(record.get("inputs"), dict):
        inputs = record.pop("inputs")
        return _object([*record.items(), *inputs.items()])
    return record


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        record[PROBLEM] = "The object has a repeated key. Give each key once."
    return record


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        # JSON can spell half of a character, which polars cannot hold.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else json.dumps(value)


# Numbers stay as written, so that a long id keeps every digit.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=str)
