"""A user's own word on where a table's inputs are."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from dementia_risk.clinical.headers import header_key, match_headers
from dementia_risk.clinical.inputs import Coding
from dementia_risk.errors import DataError

# A header, or a header with its codes.
Entry = str | Coding
# By input, its column; for a yes/no input there may be several. `id` names the column that identifies
# patients, `ignore` those to leave unread, and `sheet` the sheet of a workbook.
ColumnMap = Mapping[str, Entry | Sequence[Entry]]


def entries_of(mapped: ColumnMap, name: str) -> list[Entry]:
    """What a map gives under one name: nothing, one entry or several."""
    entries = mapped.get(name, ())
    return [entries] if isinstance(entries, str | Coding) else list(entries)


def header_of(entry: Entry) -> str:
    """The header as the user wrote it."""
    return entry if isinstance(entry, str) else entry.column


def mapped_header(name: str, header: str, headers: Collection[str]) -> str:
    """The table's own spelling of a header that is mapped to `name`."""
    if header in headers and f"{header} " not in headers:
        return header
    if found := match_headers([header], headers):
        return found[header]
    raise DataError(f'{name} is mapped to "{header}", but the table has no such column. Check its spelling.')


def ignored_headers(mapped: ColumnMap, headers: Collection[str]) -> set[str]:
    """The headers under `ignore`, in which `*` stands for any text. One that the table lacks does no harm."""
    ignored = set()
    for name in map(header_of, entries_of(mapped, "ignore")):
        if name in headers:
            ignored |= {header for header in headers if header.strip() == name.strip()}
        else:
            ignored |= {header for header in headers if fnmatchcase(header_key(header), header_key(name))}
    return ignored
