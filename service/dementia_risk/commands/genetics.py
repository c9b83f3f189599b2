"""`dementia-risk genetics`"""

from pathlib import Path

import click
import polars as pl

from dementia_risk.commands.measures import check_output
from dementia_risk.outputs.table_files import write_csv
from dementia_risk.outputs.whole_file import whole_file
from dementia_risk.records.genotypes.apoe import apoe_panel, read_apoe
from dementia_risk.records.genotypes.model_inputs import read_variants, variants_of
from dementia_risk.records.genotypes.opening import open_all
from dementia_risk.records.genotypes.polygenic import Scores, polygenic_scores
from dementia_risk.records.genotypes.weights import BELLENGUEZ, Weights, read_weights


@click.command()
@click.argument("files", metavar="GENOTYPES...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--weights",
    "weights_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A PGS Catalog scoring file.  [default: Bellenguez 2022, 83 variants]",
)
@click.option(
    "--reference-ancestry",
    type=click.Choice(["european"], case_sensitive=False),
    help="Add each person's percentile among people of this ancestry. It is wrong for people of any other.",
)
@click.option("--model", "model_name", help="Add a column for each variant that this trained model takes.")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV."
)
def genetics(
    files: tuple[Path, ...],
    weights_file: Path | None,
    reference_ancestry: str | None,
    model_name: str | None,
    output: Path,
) -> None:
    """Write each person's APOE genotype and polygenic score.

    GENOTYPES are VCF files, PLINK .bed files, or raw data from 23andMe and the like. Files of the same
    people, one for each chromosome, are joined: name them all, or their folder.
    """
    if reference_ancestry and weights_file:
        raise click.UsageError(
            "--reference-ancestry needs the default weights, whose frequencies are European."
        )
    check_output(output, *files, weights_file)
    weights = read_weights(weights_file or BELLENGUEZ)
    variants = _model_variants(model_name) if model_name else pl.DataFrame()
    wanted = pl.concat([weights.variants, apoe_panel(), variants], how="diagonal")
    frames = []
    for genotypes in open_all(files, wanted):
        scores = polygenic_scores(genotypes, weights)
        frame = pl.DataFrame({"id": genotypes.people}).hstack(read_apoe(genotypes)).hstack(scores.people)
        if reference_ancestry:
            frame = frame.with_columns(scores.percentiles().alias(f"percentile_{reference_ancestry}"))
        if model_name:
            frame = frame.hstack(read_variants(genotypes, variants))
        frames.append(frame.select(pl.exclude("apoe_note", "reason"), "apoe_note", "reason"))
        click.echo(f"{genotypes.path}: {_summary(scores, weights)}", err=True)
        for note in genotypes.worded_notes():
            click.echo(f"  {note}", err=True)
    with whole_file(output) as stream:
        write_csv([pl.concat(frames)], stream)


def _model_variants(model_name: str) -> pl.DataFrame:
    # Opening a model loads onnxruntime, which nothing else here needs.
    from dementia_risk.model.catalog import open_model

    variants = variants_of(open_model(model_name).manifest.predictors)
    if variants.is_empty():
        raise click.UsageError(f"{model_name} takes no single variants, so it needs no --model.")
    return variants


def _summary(scores: Scores, weights: Weights) -> str:
    found, unresolved = len(scores.matches.found), scores.matches.unresolved
    scored = scores.people["polygenic_score"].count()
    text = (
        f"{scored:,} of {len(scores.people):,} people scored on {found:,} of the {len(weights.variants):,} "
        f"variants of {weights.name}."
    )
    if unresolved:
        text += f" {unresolved:,} A/T or C/G variants were left out, because their strand cannot be told."
    if scored and found < len(weights.variants):
        text += " Compare these sums only with sums over the same variants."
    return text
