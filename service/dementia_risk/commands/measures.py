"""`dementia-risk measures`"""

from pathlib import Path

import click

from dementia_risk.errors import DataError
from dementia_risk.outputs.table_files import write_csv
from dementia_risk.outputs.whole_file import whole_file


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--probes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The platform's annotation table, to collapse probes to genes by their median.",
)
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV."
)
def measures(source: Path, probes: Path | None, output: Path) -> None:
    """Write a table with a row per person, ready for `score`.

    SOURCE is a GEO series matrix, or FreeSurfer or Clinica files, alone or in a folder.
    """
    # Imported late because `genetics` shares this module, and this would load onnxruntime for it.
    from dementia_risk.records.measures import read_measures

    check_output(output, source, probes)
    table = read_measures(source, probes, tell=lambda note: click.echo(note, err=True))
    if table is None:
        raise DataError(
            f"{source} is no GEO series matrix, FreeSurfer stats file or table, or Clinica table."
        )
    with whole_file(output) as stream:
        write_csv([table], stream)
    click.echo(f"{len(table):,} rows and {table.width:,} columns in {output}", err=True)


def check_output(output: Path, *sources: Path | None) -> None:
    """Refuses an output that is not safe to write."""
    if output.suffix.lower() != ".csv" or output.resolve() in [path.resolve() for path in sources if path]:
        raise click.UsageError("-o must end in .csv, and must not be one of the files read.")
