"""GEO series matrices: a row per sample, with its characteristics and its probes or genes."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from dementia_risk.clinical.headers import header_key
from dementia_risk.errors import DataError
from dementia_risk.records.measures.text import cells, lines, numbers, opening

# As GEO's annotation files and the makers' platform tables head it.
_SYMBOL_HEADERS = ("genesymbol", "symbol", "ilmngene", "gene")
_DESCRIPTIONS = re.compile(r"!Sample_(title|source_name|characteristics)(?:_ch1|(_ch\d+))?$")


def is_series_matrix(path: Path) -> bool:
    """Whether the file starts as a GEO series matrix does."""
    return opening(path).lstrip('"').startswith(("!Series_", "!Sample_"))


def read_series_matrix(path: Path, probes: Path | None, tell: Callable[[str], None]) -> pl.DataFrame:
    """A row for each sample. With a platform's table of `probes`, each gene is the median of its probes."""
    every_line = lines(path)
    preamble = list(itertools.takewhile(lambda line: "!series_matrix_table_begin" not in line, every_line))
    rows = [line for line in every_line if line.strip()]
    if len(rows) < 3 or "!series_matrix_table_end" not in rows.pop():
        raise DataError(
            f"{path} has no complete table of values. Download it again; for RNA sequencing, GEO keeps the "
            "values in the series' supplementary files."
        )
    samples = cells(rows.pop(0))[1:]
    fields = pl.Series(rows).str.split("\t")
    names = fields.list.first().str.strip_chars(' "')
    if (uneven := fields.list.len() != 1 + len(samples)).any():
        raise DataError(
            f"{path}: probe {names.filter(uneven)[0]} lacks a cell for each sample. Download it again."
        )
    if not samples or len(set(samples)) < len(samples) or names.is_duplicated().any():
        raise DataError(f"{path} must list each sample and each probe once. Download it again.")
    values = numbers(fields.list.slice(1).explode(), ("probe " + names).to_list(), path)
    matrix = pl.DataFrame(values.to_numpy().reshape(len(names), -1), orient="row", nan_to_null=True)
    matrix = matrix.with_columns(name="probe_" + names)
    if probes:
        symbols = _read_symbols(probes)
        matrix = matrix.with_columns(
            name="gene_" + names.replace_strict(symbols, default=None, return_dtype=pl.String)
        )
        unnamed = matrix["name"].null_count()
        matrix = matrix.drop_nulls("name").group_by("name").median().sort("name")
        if matrix.is_empty():
            raise DataError(f"{probes} names no probe of {path}. Give the table of the series' own platform.")
        if unnamed:
            tell(f"{unnamed:,} of {len(names):,} probes were left out: {probes} gives them no single gene.")
    descriptions = _descriptions(path, preamble, samples)
    if clashes := set(descriptions.columns) & set(matrix["name"]):
        raise DataError(f"{path} has a characteristic named {min(clashes)}, like a row of values. Rename it.")
    return pl.concat([descriptions, matrix.transpose(column_names="name")], how="horizontal")


def _descriptions(path: Path, preamble: list[str], samples: list[str]) -> pl.DataFrame:
    """Each `key: value` goes under its key, because samples need not list theirs in the same order.

    Keys that differ only in case are one. Those of a second channel end in `_ch2`.
    """
    spellings = {"id": "id"}
    people = [{"id": sample} for sample in samples]
    for name, *texts in map(cells, filter(None, preamble)):
        if field := _DESCRIPTIONS.match(name):
            if len(texts) < len(samples) or any(texts[len(samples) :]):
                raise DataError(f"{path}: a line of {name} lacks a cell for each sample. Download it again.")
            for person, text in zip(people, texts, strict=False):
                key, colon, value = text.partition(":")
                if field[1] != "characteristics" or not colon:
                    key, value = field[1], text
                key = key.strip() + (field[2] or "")
                key = spellings.setdefault(key.lower(), key)
                while key in person:
                    key += " (again)"
                if value.strip():
                    person[key] = value.strip()
    return pl.DataFrame(people, infer_schema_length=None)


def _read_symbols(path: Path) -> dict[str, str]:
    """A probe that reads several genes is left out."""
    rows = (cells(line) for line in lines(path) if line.strip() and line[0] not in "#!^")
    headers = [header_key(header) for header in next(rows, [])]
    columns = [headers.index(header) for header in _SYMBOL_HEADERS if header in headers[1:]]
    if not columns:
        raise DataError(
            f"{path} must be tab-separated, with probes in its first column and a column `Gene symbol`, "
            "as in GEO's annotation of a platform."
        )
    named = ((row[0], row[columns[0]]) for row in rows if len(row) > columns[0])
    return {probe: gene for probe, gene in named if gene not in ("", "---", "NA") and "//" not in gene}
