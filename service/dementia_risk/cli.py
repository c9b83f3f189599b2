"""The `dementia-risk` command. A subcommand is imported only when it runs, to keep start-up short."""

import gc
import importlib
import os
from typing import Any, NamedTuple

import click

from dementia_risk.errors import DementiaRiskError

# No command uses these threads, which numpy would start, one a core, and leave spinning for a while.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At the default of 700, the collector would walk a batch of results dozens of times.
gc.set_threshold(10_000)


class Subcommand(NamedTuple):
    package: str
    summary: str
    extra: str | None = None


SUBCOMMANDS = {
    "serve": Subcommand("dementia_risk", "Serve the models over HTTP."),
    "models": Subcommand("dementia_risk", "List the models."),
    "assess": Subcommand("dementia_risk", "Give each patient in a file or in charts one assessment."),
    "score": Subcommand("dementia_risk", "Score a file of patients with chosen models."),
    "extract": Subcommand("dementia_risk", "Draw a cohort, with inputs and outcomes, from charts."),
    "codes": Subcommand("dementia_risk", "Write the code sets as a sheet for review."),
    "genetics": Subcommand("dementia_risk", "Derive APOE and a polygenic score from genotypes.", "genetics"),
    "measures": Subcommand("dementia_risk", "Turn GEO, FreeSurfer or Clinica files into a table."),
    "train": Subcommand("dementia_training", "Train a model from a recipe and a table or charts.", "train"),
    "validate": Subcommand("dementia_training", "Test a model on a new cohort.", "train"),
    "recalibrate": Subcommand("dementia_training", "Fit a model's probabilities to this site.", "train"),
    "compare": Subcommand("dementia_training", "Compare recipes or models on the same folds.", "train"),
    "rates": Subcommand("dementia_training", "Count a site's own dementia incidence from charts.", "train"),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        module = importlib.import_module(f"{SUBCOMMANDS[cmd_name].package}.commands.{cmd_name}")
        return getattr(module, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, subcommand.summary) for name, subcommand in SUBCOMMANDS.items()])

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except ModuleNotFoundError as error:
            extra = SUBCOMMANDS[args[0]].extra
            if extra is None:
                raise
            raise click.ClickException(
                f"`{args[0]}` needs the `{extra}` extra ({error.name} is not installed). "
                f'In the project folder, run: pip install ".[{extra}]"'
            ) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DementiaRiskError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup)
@click.version_option(package_name="dementia-risk")
def main() -> None:
    """Calibrated, explained dementia risk. Decision support for clinicians, not a diagnosis."""
