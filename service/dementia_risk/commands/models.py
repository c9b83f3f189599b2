"""`dementia-risk models`"""

from pathlib import Path

import click

from dementia_risk.clinical.signs import patient_input_names
from dementia_risk.model.catalog import open_models

models_option = click.option(
    "--models",
    "models_dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="DEMENTIA_RISK_MODELS",
    show_envvar=True,
    help="A folder of model folders, in place of the bundled set.",
)


@click.command()
@models_option
def models(models_dir: Path | None) -> None:
    """List the models and their inputs; `?` marks an optional input."""
    for model in open_models(models_dir).values():
        manifest = model.manifest
        click.echo(f"{manifest.id}  {manifest.version}  {manifest.title}")
        click.echo(
            "    " + ", ".join(f"{rule.name}?" if rule.optional else rule.name for rule in manifest.inputs)
        )
    click.echo("Every model also takes " + ", ".join(patient_input_names()) + ".")
