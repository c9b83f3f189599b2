"""`dementia-risk assess`"""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import click

from dementia_risk.assessment.assessment import every_check
from dementia_risk.assessment.summary import State
from dementia_risk.batch.model_counts import counted
from dementia_risk.batch.screening import assess_into
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.commands.models import models_option
from dementia_risk.commands.population import Run, notes_on, open_listed, population_options
from dementia_risk.model.catalog import open_models, suited_to_tables
from dementia_risk.model.model import Model
from dementia_risk.records.populations import ChartPopulation


@click.command()
@population_options
@models_option
@click.option("--model", "model_names", metavar="MODEL[,MODEL]", help="Use only these ids or model folders.")
def assess(models_dir: Path | None, model_names: str | None, **options: Any) -> None:
    """Give every patient in INPUT one assessment, from all the models together.

    INPUT is a table (CSV, TSV, Excel, Parquet, JSON Lines), a folder of FHIR bundles, a Bulk FHIR export,
    or OMOP tables as a folder or a postgresql:// URL.
    """
    run = Run(**options)
    run.check_outputs()
    models = _chosen(models_dir, model_names)
    population: ChartPopulation | TablePopulation | None = run.open_charts(every_check(models))
    if population is None:
        if not model_names:
            models = suited_to_tables(models)
        population = run.open_table(every_check(models))
    with run.batches(population, models) as batches:
        counts = assess_into(run.output, batches, models)
    versions = ", ".join(f"{model.manifest.id} {model.manifest.version}" for model in models)
    lines = [*_by_state(counts), *notes_on(population), f"Models: {versions}", f"Wrote {run.output}"]
    click.echo("\n".join(lines))
    if all(state == "not_assessed" for state, _ in counts):
        raise click.ClickException(f"Nobody was assessed. {run.output} gives the reason for each patient.")


def _chosen(models_dir: Path | None, names: str | None) -> list[Model]:
    if names and not models_dir:
        return open_listed(names)
    models = open_models(models_dir)
    ids = dict.fromkeys(name.strip() for name in names.split(",")) if names else models
    if unknown := [name for name in ids if name not in models]:
        raise click.UsageError(f"--model names {unknown[0]}, but {models_dir} holds {', '.join(models)}.")
    return [models[name] for name in ids]


def _by_state(counts: Counter[tuple[str, str]]) -> list[str]:
    lines = []
    for state in get_args(State):
        details = {detail: count for (own, detail), count in counts.most_common() if own == state}
        line = f"{sum(details.values()):>9,}  {state}"
        if any(details):
            line += f" ({counted({detail or 'with no band': count for detail, count in details.items()})})"
        lines.append(line)
    return lines
