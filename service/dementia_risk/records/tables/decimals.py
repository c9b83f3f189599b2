"""Settles whether "1,234" and "1.234" are fractions or thousands, from the file's other numbers."""

from collections.abc import Collection, Iterable, Iterator

import polars as pl

from dementia_risk.model.cells import DECIMAL_COMMA, DECIMAL_POINT, EITHER_WAY
from dementia_risk.records.tables.table import PROBLEM

_EITHER_WAY_POINT = EITHER_WAY.replace("},", r"}\.")
_ROWS_SAMPLED = 2_000


def with_decimal_points(
    batches: Iterable[pl.DataFrame], verbatim: Collection[str], *, commas_usual: bool = False
) -> Iterator[pl.DataFrame]:
    """The text batches, with their numbers respelled to have decimal points and no thousands marks.

    The columns in `verbatim` are left alone. A number that nothing settles gets a comma, and so is refused.
    """
    respellings = None
    for batch in batches:
        if respellings is None and batch.height:
            texts = batch.head(_ROWS_SAMPLED).select(pl.col(pl.String))
            respellings = _respellings(texts.drop(*verbatim, PROBLEM, strict=False), commas_usual)
        yield batch.with_columns(respellings) if respellings else batch


def with_typed_commas(sheet: pl.DataFrame, verbatim: Collection[str]) -> pl.DataFrame:
    """The sheet with its decimal commas settled. Only cells typed as text have any, so only they count."""
    return sheet.with_columns(
        cells.str.replace(",", ".").zip_with(cells.str.contains(EITHER_WAY), cells)
        for cells in sheet.drop(verbatim)
        if cells.str.contains(",", literal=True).any() and cells.str.contains(DECIMAL_COMMA).any()
    )


def _respellings(sample: pl.DataFrame, commas_usual: bool) -> list[pl.Expr]:
    """For each column that needs it. A column's own numbers decide, or failing them the whole file's."""
    if not sample.width:
        return []
    cells = pl.concat(sample.get_columns())

    def columns_with(pattern: str) -> list[bool]:
        found = cells.str.contains(pattern).fill_null(False).to_numpy()
        return [column.any() for column in found.reshape(sample.width, -1)]

    if not commas_usual and not cells.str.contains(",", literal=True).any():
        return []
    commas, points = columns_with(DECIMAL_COMMA), columns_with(DECIMAL_POINT)
    in_file = any(commas), any(points)
    respellings = []
    for name, has_comma, *in_column in zip(sample.columns, columns_with(","), commas, points, strict=True):
        column = pl.selectors.by_name(name).as_expr()
        comma, point = in_column if any(in_column) else in_file
        if comma and not point:
            pattern = f"{DECIMAL_COMMA}|{EITHER_WAY}|{_EITHER_WAY_POINT}"
            respelled = column.str.replace_many([".", ","], ["", "."])
        elif point and not comma:
            if not has_comma:
                continue
            pattern, respelled = EITHER_WAY, column.str.replace(",", "")
        elif comma or commas_usual:
            pattern, respelled = _EITHER_WAY_POINT, column.str.replace(".", ",", literal=True)
        else:
            continue
        respellings.append(pl.when(column.str.contains(pattern)).then(respelled).otherwise(column))
    return respellings
