"""Turns `--data` and the options for charts into what a run reads, and the recipe that describes it."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import click
from msgspec.structs import replace

from dementia_risk.errors import DataError, SettingsError
from dementia_risk.model.manifest import Manifest
from dementia_risk.records.cohort import Design
from dementia_risk.records.cohort.design import MOST_DAYS
from dementia_risk.records.populations import open_omop, open_population
from dementia_risk.records.tables import read_described_table
from dementia_training.cohort.charts import Charts
from dementia_training.errors import RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import OmopSpec
from dementia_training.recipe.spec import FOLLOW_UP_COLUMNS, OutcomeSpec
from dementia_training.sequence.database import is_synthetic

_SIMULATED_PATIENT = re.compile(rb"urn:dementia-risk:simulated|synthetichealth/synthea")


class ChartOptions(NamedTuple):
    """The options that draw a cohort from charts. Each is None, or False, unless it was given."""

    index_date: datetime | None
    observed_days: int | None
    gap_days: int | None
    ages: tuple[int, int] | None
    complete: bool
    side_table: Path | None
    keep_signs: bool

    @property
    def criteria(self) -> dict[str, Any]:
        """The criteria that were given, by the names that a design and an `omop` recipe share."""
        criteria = {"observed_days": self.observed_days, "gap_days": self.gap_days, "ages": self.ages}
        return {name: value for name, value in criteria.items() if value is not None}


_DAYS = click.IntRange(0, MOST_DAYS)
_OPTIONS = [
    click.option(
        "--index-date",
        type=click.DateTime(["%Y-%m-%d"]),
        metavar="YYYY-MM-DD",
        help="For charts: inputs are read as of the day before, and people are followed from this day.",
    ),
    click.option(
        "--observed-days",
        type=_DAYS,
        help="For charts: the days of history that a person needs.  [default: 365]",
    ),
    click.option(
        "--gap-days",
        type=_DAYS,
        help="For charts: dementia found within so many days was already under way.  [default: 0]",
    ),
    click.option(
        "--ages", type=(int, int), metavar="YOUNGEST OLDEST", help="For charts: keep only these ages."
    ),
    click.option("--complete", is_flag=True, help="For FHIR: the files hold each patient's whole record."),
    click.option(
        "--with",
        "side_table",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="For charts: a table of further inputs by id, such as education or APOE.",
    ),
    click.option("--keep-signs", is_flag=True, help="For charts: keep people with signs of impairment."),
]


def chart_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options for charts to a command, which is given them together as `charts`."""

    @functools.wraps(command)
    def gathered(**options: Any) -> None:
        charts = ChartOptions(*(options.pop(name) for name in ChartOptions._fields))
        command(charts=charts, **options)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def cohort_data(data: str, options: ChartOptions, recipe: Recipe) -> tuple[str | Charts, Recipe]:
    """What a run reads its cohort from, and the recipe as the options and the data amend it."""
    if recipe.omop:
        return data, replace(recipe, omop=_with_options(recipe.omop, options))
    if options.index_date is None and not _holds_charts(data):
        if options.criteria or options.complete or options.side_table or options.keep_signs:
            raise SettingsError(
                "--observed-days, --gap-days, --ages, --complete, --with and --keep-signs are for charts, "
                "and --data is a table. Leave them out."
            )
        return data, recipe
    charts = open_charts(data, options)
    return charts, _credited(recipe, charts)


def open_charts(data: str, options: ChartOptions) -> Charts:
    """The charts that `--data` names. Raises `SettingsError` for a table, or without an index date."""
    if not _holds_charts(data):
        if not Path(data).exists():
            raise DataError(f"--data: {data} does not exist. Give a folder, a zip or a postgresql:// URL.")
        raise SettingsError(
            f"--index-date draws a cohort from OMOP or FHIR charts, but {data} holds neither. "
            "For a table, which has its own follow-up, leave --index-date out."
        )
    if options.index_date is None:
        raise SettingsError(
            "--data holds charts, so --index-date is needed: the day from which people are followed, such "
            "as 2015-01-01. Choose one that leaves the model's whole horizon before the records end."
        )
    design = Design(options.index_date.date(), keep_signs=options.keep_signs, **options.criteria)
    return Charts(data, design, complete=options.complete, side_table=options.side_table)


def recipe_of_model(manifest: Manifest, data: str) -> Recipe:
    """The recipe for testing a model on `data`, which is charts or a table that `extract` wrote."""
    outcome = manifest.outcome
    if manifest.sequence:
        raise RecipeError(f"{manifest.id} is a sequence model. Give --recipe, with `omop` for its outcome.")
    if outcome.kind != "risk" or not outcome.horizon_years or "dementia" not in outcome.description.lower():
        raise RecipeError(
            f"Without a recipe, the outcome is dementia within some years, but {manifest.id} predicts: "
            f"{outcome.description}. Give --recipe, which names the cohort's outcome and columns."
        )
    if not _holds_charts(data) and not _was_extracted(data):
        raise RecipeError(
            "Give --recipe, which names the cohort's outcome and columns. Only charts need none, and a table "
            "with the `id`, `years` and `status` that `extract` writes."
        )
    return Recipe(outcome=OutcomeSpec(description=outcome.description, horizon_years=outcome.horizon_years))


def at_horizon(recipe: Recipe, horizon_years: float | None) -> Recipe:
    """The recipe with the horizon of `--horizon-years`, if that was given."""
    if horizon_years is None or horizon_years == recipe.outcome.horizon_years:
        return recipe
    if not recipe.outcome.horizon_years or recipe.outcome.column:
        raise RecipeError(
            "--horizon-years needs each person's follow-up, which the recipe's outcome does not give. "
            "Leave the option out, or give `time` and `status` under `outcome`."
        )
    description = f"The first {horizon_years * 12:g} months of: {recipe.outcome.description}"
    if horizon_years > recipe.outcome.horizon_years:
        description = f"Extended to {horizon_years:g} years: {recipe.outcome.description}"
    outcome = replace(recipe.outcome, description=description, horizon_years=horizon_years)
    return replace(recipe, outcome=outcome, bands=None)


def _holds_charts(data: str) -> bool:
    """Only the names and first lines of files are read, and no database is opened."""
    return open_population(data, None) is not None


def _was_extracted(data: str) -> bool:
    own = ["id", *FOLLOW_UP_COLUMNS]
    frame, _ = read_described_table(Path(data), own)
    return set(own) <= set(frame.columns)


def _credited(recipe: Recipe, charts: Charts) -> Recipe:
    """The recipe, with how the cohort was drawn. The place of the charts is never named."""
    design, source = charts.design, recipe.data.source
    if source == Recipe(outcome=recipe.outcome).data.source:
        source = "The site's own charts."
    source += f" Followed from {design.index_date}, after at least {design.observed_days} days of history"
    source += f" and with a gap of {design.gap_days} days." if design.gap_days else "."
    simulated = recipe.data.simulated or _says_it_is_simulated(charts.source)
    return replace(recipe, data=replace(recipe.data, source=source, simulated=simulated))


def _says_it_is_simulated(source: str | Path) -> bool:
    """OMOP says so in cdm_source. Synthea and our own simulation mark each Patient of an export."""
    with suppress(DataError), open_omop(source) as tables:
        return is_synthetic(tables)
    patients = next(Path(source).glob("*Patient*.ndjson"), None)
    if patients is None:
        return False
    with patients.open("rb") as lines:
        return bool(_SIMULATED_PATIENT.search(lines.readline()))


def _with_options(spec: OmopSpec, options: ChartOptions) -> OmopSpec:
    """A sequence model draws its own cohort, and the options stand in for the recipe's keys."""
    if options.complete or options.side_table or options.keep_signs:
        raise SettingsError(
            "A recipe with `omop` takes no --complete, --with or --keep-signs. Leave them out."
        )
    if options.index_date and spec.target != "horizon":
        raise SettingsError("With `target: next_visit`, each visit is an index date. Leave out --index-date.")
    index_date = options.index_date.date() if options.index_date else spec.index_date
    return replace(spec, index_date=index_date, **options.criteria)
