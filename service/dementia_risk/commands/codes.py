"""`dementia-risk codes`"""

from pathlib import Path

import click
import polars as pl

from dementia_risk.outputs.table_files import WRITERS
from dementia_risk.outputs.whole_file import whole_file
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.terminology.review_sheet import ReviewRow, review_rows


@click.command()
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="An .xlsx or .csv file.")
def codes(output: Path) -> None:
    """Write every code set, with those of DEMENTIA_RISK_CODES, as a sheet for a clinician to review."""
    file_format = output.suffix.lower().removeprefix(".")
    if file_format not in ("xlsx", "csv"):
        raise click.BadParameter("Give a name that ends in .xlsx or .csv.", param_hint="--output")
    sets = code_sets()
    schema = dict.fromkeys(ReviewRow._fields, pl.String)
    sheet = pl.DataFrame(list(review_rows(sets)), schema=schema, orient="row")
    with whole_file(output) as stream:
        WRITERS[file_format]([sheet], stream)
    click.echo(f"Wrote {len(sets.sets)} sets in {sheet.height:,} rows to {output}.")
    if nameless := sheet.filter(pl.col("name") == "").height:
        click.echo(f"No name is known for {nameless:,} of the codes.")
    if file_format == "csv":
        click.echo(
            "A spreadsheet rounds the long codes of a CSV file. To review in one, write an .xlsx file."
        )
