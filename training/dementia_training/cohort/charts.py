"""Charts as the data of a run: the table that `extract` would write, made when a run asks for it."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.signs import patient_checks, with_patient_inputs
from dementia_risk.clinical.site import Site
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.model_checks import rules_and_checks, support_checks
from dementia_risk.records.cohort import Design, Extracted, extract_cohort
from dementia_training.errors import CohortError, RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import declared_rule
from dementia_training.recipe.inputs import is_pattern
from dementia_training.recipe.spec import FOLLOW_UP_COLUMNS


@dataclass(frozen=True)
class Charts:
    """OMOP or FHIR records, and how a cohort is drawn from them. A run takes it wherever it takes a table."""

    # A folder, a zip or a database's URL, which may hold a password.
    source: str | Path = field(repr=False)
    design: Design
    complete: bool = False
    side_table: Path | None = None
    # Where several models are compared, the ids of those who enter the cohort of every one.
    common_ids: pl.DataFrame | None = field(default=None, repr=False)
    # A run may read its cohort several times, and the charts are read once for each set of inputs.
    _extracted: list[tuple[list[Input], Extracted]] = field(default_factory=list, repr=False)

    def cohort_for(self, recipe: Recipe, model: Manifest | None) -> Extracted:
        """Everyone's follow-up, with the inputs of a finished model, or else those of the recipe."""
        if tuple(recipe.outcome.columns) != FOLLOW_UP_COLUMNS:
            raise RecipeError(
                f"The outcome of {recipe.id} names a table's columns, but from charts it is always the "
                "first record of dementia. Under `outcome`, keep only `description` and `horizon_years`."
            )
        if model is None:
            checks = checks_of(recipe)
        else:
            checks = InputChecks(model.id, *rules_and_checks(model, Site.from_environment()))
        cohort = self.extract(checks)
        _check_usable(cohort, checks, recipe)
        if self.common_ids is None:
            return cohort
        frame = self.common_ids.join(cohort.frame, on="id", maintain_order="left")
        if len(frame) == len(cohort.frame):
            return cohort._replace(frame=frame)
        step = ("Not in the cohort of another of the models", len(frame))
        return cohort._replace(frame=frame, flow=[*cohort.flow, step])

    def common_to(self, entries: Iterable[tuple[Recipe, Manifest | None]]) -> "Charts":
        """The same charts, giving each of these recipes or models the same people in the same order."""
        first, *others = (self.cohort_for(recipe, model).frame.select("id") for recipe, model in entries)
        for other in others:
            first = first.join(other, on="id", how="semi", maintain_order="left")
        return dataclasses.replace(self, common_ids=first)

    def extract(self, checks: InputChecks) -> Extracted:
        """Everyone's follow-up, with the inputs that `checks` names."""
        for rules, extracted in self._extracted:
            if rules == list(checks.rules):
                return extracted
        extracted = extract_cohort(
            self.source, checks, self.design, complete=self.complete, side_table=self.side_table
        )
        self._extracted.append((list(checks.rules), extracted))
        return extracted


def checks_of(recipe: Recipe) -> InputChecks:
    """The checks of a model that is yet to be trained, by which its inputs are read from charts."""
    own = [
        replace(declared_rule(name, spec), modality=modality)
        for modality, name, spec in recipe.listed_inputs
        # These come from a file of their own, which is joined later.
        if not is_pattern(name) and not (modality and recipe.modalities[modality].file)
    ]
    return checks_for(recipe.id, own)


def checks_for(owner: str, own: list[Input]) -> InputChecks:
    """The checks on these inputs, and on those that every model takes."""
    rules = with_patient_inputs(own)
    checks = patient_checks(rules, Site.from_environment().tests()) + support_checks(rules)
    return InputChecks(owner, rules, checks)


def _check_usable(cohort: Extracted, checks: InputChecks, recipe: Recipe) -> None:
    """The same faults in a table have other remedies, so they are caught before it is read as one."""
    frame = cohort.frame
    for rule in checks.rules:
        if rule.role == "predictor" and not rule.optional and frame[rule.name].is_null().all():
            cause = "nobody's chart has it before the index date" if rule.chart else "charts do not give it"
            raise CohortError(
                f"{checks.owner} needs {rule.name}, and {cause}. Add it with --with, in a table by id."
            )
    longest, horizon = frame["years"].to_numpy().max(), recipe.outcome.horizon_years
    if horizon and longest < horizon:
        raise CohortError(
            f"Nobody was followed for {horizon:g} years: the records end {longest:.1f} years after the index "
            "date. Choose an earlier --index-date, or make an interim check with `validate --horizon-years`."
        )
