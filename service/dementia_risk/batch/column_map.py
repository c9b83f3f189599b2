"""The user's own word on which column holds an input, from options and from a file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import yaml

from dementia_risk.batch.table_match import ColumnMatch, TableMatch
from dementia_risk.clinical.inputs import Coding
from dementia_risk.errors import DataError
from dementia_risk.model.table_map import ColumnMap, Entry, entries_of
from dementia_risk.strict_yaml import load_yaml


def column_map(file: Path | None, pairs: Iterable[str], ignore: Iterable[str] = ()) -> ColumnMap:
    """An `INPUT=COLUMN` pair wins over the file, and `ignore` adds to the file's list."""
    mapped = dict(read_column_file(file.read_bytes(), str(file))) if file else {}
    for pair in pairs:
        name, _, header = pair.partition("=")
        if not (name and header):
            raise DataError(f'"{pair}" must name an input and a column, as in "age=Age at visit".')
        mapped[name.strip()] = header
    if ignored := [*entries_of(mapped, "ignore"), *ignore]:
        mapped["ignore"] = ignored
    return mapped


def read_column_file(content: bytes, name: str = "The column file") -> ColumnMap:
    """A YAML or JSON file of inputs and their columns, with `id`, `sheet` and a list under `ignore`."""
    try:
        # Read as text throughout: YAML would make booleans of the codes `yes` and `no`, and 8 of `010`.
        loaded = load_yaml(content, as_text=True)
        entries = msgspec.convert(loaded, dict[str, str | dict | list[str | dict]])
        return {
            key: [_entry(key, each) for each in entry] if isinstance(entry, list) else _entry(key, entry)
            for key, entry in entries.items()
        }
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise DataError(
            f"{name} is not a map of columns: {error}. Write lines such as `age: AGE` or "
            "`sex: {column: SEX, map: {1: male, 2: female}, missing_codes: [9]}`."
        ) from error


def column_file(match: TableMatch) -> str:
    """The match as a column file, which gives the same result. What was not taken is only a comment."""
    taken: dict[str, list[Any]] = {}
    for column in match.columns:
        if column.input and column.certainty in ("given", "sure"):
            taken.setdefault(column.input, []).append(_saved(column))
    entries: dict[str, Any] = {"sheet": match.sheet} if match.sheet else {}
    entries |= {name: each[0] if len(each) == 1 else each for name, each in taken.items()}
    ignored = [column.header.strip() for column in match.columns if column.certainty == "ignored"]
    lines = [
        yaml.safe_dump(entries | {"ignore": ignored}, allow_unicode=True, sort_keys=False).rstrip("\n"),
    ]
    for column in match.columns:
        if column.certainty == "likely" or column.needs_answer:
            lines += ["", "# " + " ".join(column.why.split())]
            header = json.dumps(column.header.strip(), ensure_ascii=False)
            lines.append(f"# {column.input}: {header}" if column.input else f"# Map {header}, or ignore it.")
    return "\n".join(lines) + "\n"


def _entry(name: str, entry: str | dict[str, Any]) -> Entry:
    return entry if isinstance(entry, str) else msgspec.convert({"column": name} | entry, Coding)


def _saved(column: ColumnMatch) -> Any:
    if column.codes is None:
        return column.header
    return {
        "column": column.header,
        "map": column.codes.map,
        "missing_codes": list(column.codes.missing_codes),
    }
