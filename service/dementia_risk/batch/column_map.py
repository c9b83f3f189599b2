"""The user's own word on which column holds an input, from options and from a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from dementia_risk.batch.table_match import TableMatch
from dementia_risk.clinical.inputs import Coding
from dementia_risk.errors import DataError
from dementia_risk.model.table_columns import ColumnMap


def column_map(file: Path | None, pairs: Iterable[str]) -> ColumnMap:
    """An `INPUT=COLUMN` pair wins over the file."""
    mapped = dict(read_column_file(file.read_bytes())) if file else {}
    for pair in pairs:
        name, _, header = pair.partition("=")
        if not (name and header):
            raise DataError(f'--column {pair} must name an input and a column, as in "age=Age at visit".')
        mapped[name.strip()] = header
    return mapped


def column_file(match: TableMatch) -> str:
    """The match as a column file."""
    return "".join(f"{each.input}: {each.header}\n" for each in match.columns if each.input)


def read_column_file(content: bytes) -> ColumnMap:
    """A YAML or JSON file of inputs and their columns, with `id`, `sheet` and a list under `ignore`."""
    import yaml

    try:
        # Read as text throughout: YAML would make booleans of the codes `yes` and `no`, and 8 of `010`.
        entries = msgspec.convert(yaml.load(content, yaml.BaseLoader), dict[str, str | dict])
        return {name: _entry(name, entry) for name, entry in entries.items()}
    except (yaml.YAMLError, msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise DataError(
            f"The file is not a map of columns: {error}. Write lines such as `age: AGE` or "
            "`sex: {column: SEX, map: {1: male, 2: female}, missing_codes: [9]}`."
        ) from error


def _entry(name: str, entry: str | dict[str, Any]) -> str | Coding:
    return entry if isinstance(entry, str) else msgspec.convert({"column": name} | entry, Coding)
