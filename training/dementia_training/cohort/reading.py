"""From a recipe and a table to a cohort, counting who is left out at each step."""

from pathlib import Path

import numpy as np
import polars as pl

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.manifest import Manifest
from dementia_training.cohort import groups
from dementia_training.cohort.charts import Charts
from dementia_training.cohort.cohort import Cohort, Rows
from dementia_training.cohort.columns import Columns
from dementia_training.cohort.drop_out import Covariates
from dementia_training.cohort.entry import read_entry_dates, read_ids
from dementia_training.cohort.exclusions import describe_flow, select_rows
from dementia_training.cohort.follow_up_checks import check_ages_reached
from dementia_training.cohort.inputs import Declared, declared_inputs, inputs_of_model, read_input
from dementia_training.cohort.joining import read_joined
from dementia_training.cohort.outcomes import read_outcomes
from dementia_training.cohort.people import Traits, find_people
from dementia_training.cohort.weights import LARGEST_CENSORING_WEIGHT, censoring_weights
from dementia_training.errors import CohortError, some_of
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import FEWEST_LACKING, fitted_rule, signs_to_add
from dementia_training.recipe.inputs import is_pattern

_INTERIM_CHECK = ". For an interim check of a finished model, give `validate` a shorter `--horizon-years`."


def read_cohort(recipe: Recipe, data: Path | pl.DataFrame | Charts, model: Manifest | None = None) -> Cohort:
    """With a `model`, the inputs and eligibility are the model's, and the recipe only says where they are."""
    names = [spec.column or name for _, name, spec in recipe.listed_inputs if not is_pattern(name)]
    names += [*recipe.design_columns, *recipe.subgroups, *filter(None, [recipe.outcome.change_from])]
    for rule in model.inputs if model else ():
        names += [rule.name, *([rule.coding.column] if rule.coding else [])]
    joined = read_joined(recipe, data, names, model)
    frame = joined.frame
    if model:
        declared = inputs_of_model(recipe, model.inputs, Columns(frame, names))
    else:
        declared = declared_inputs(recipe, joined)
    columns = Columns(frame, [*(each.column for each in declared), *names], joined.table_rows)

    outcomes = read_outcomes(columns, recipe, Columns(joined.whole_table, names))
    outcome, follow_up = outcomes.outcome, outcomes.follow_up
    read: groups.Read = {}
    for each in declared:
        if (values := read_input(columns, each, recipe, is_finished=model is not None)) is not None:
            read[each.rule.name] = (each.rule, values)
    survey_weight = columns.numbers(recipe.weight, (0, 1e15)) if recipe.weight else np.ones(len(frame))
    split_key = groups.read_split_key(columns, recipe.validation)
    demographics = groups.read_demographics(frame, read)
    subgroups = groups.read_subgroups(columns, recipe, read, demographics)

    kept, flow, notes, leaks = select_rows(
        joined.flow,
        outcomes,
        survey_weight,
        read | (_excluding_columns(frame, recipe, declared) if model is None else {}),
        model.population.excludes if model else recipe.excludes,
    )
    notes += [
        f"The table has no {rule.name}, so its limits could not be checked in this cohort."
        for rule, _ in declared
        if rule.name not in read and not rule.optional
    ]
    if follow_up and (at_start := (kept & (outcome == 1) & (follow_up.years == 0)).sum()) >= SMALLEST_GROUP:
        notes.append(
            f"{at_start:,} events are at time 0. If they had it already, leave them out with `where`."
        )
    if follow_up and "age" in demographics:
        check_ages_reached(demographics["age"][1][kept], follow_up.years[kept], recipe.outcome)
    people = find_people(
        Columns(frame.filter(kept), recipe.design_columns, joined.table_rows[kept]),
        recipe,
        Traits.of(read, demographics, outcome, kept),
        [each.column for each in declared],
        is_training=model is None,
    )
    person = np.zeros(len(frame), np.intp)
    person[kept] = people.person

    absent = np.full(len(frame), np.nan)
    predictors = [
        read[rule.name][1] if rule.name in read else absent
        for rule, _ in declared
        if rule.role == "predictor"
    ]
    cohort = Cohort(
        kind=recipe.outcome.kind,
        inputs=[each.rule for each in declared if each.rule.role == "predictor"],
        values=np.column_stack([np.empty((len(frame), 0)), *predictors]),
        blocks=joined.blocks,
        outcome=outcome,
        follow_up=follow_up,
        drop_out_covariates=_drop_out_covariates(read, demographics, len(frame)) if follow_up else None,
        survey_weight=survey_weight,
        prevalence=recipe.prevalence,
        person=person,
        identifies_people=people.are_identified,
        repeated_people=people.doubt,
        table_rows=joined.table_rows,
        ids=read_ids(frame, recipe.person),
        entry_dates=read_entry_dates(
            frame, recipe, data.design.index_date if isinstance(data, Charts) else None
        ),
        split_key=split_key,
        subgroups=subgroups,
        demographics=list(demographics.values()),
        apoe=groups.read_apoe(columns),
        status_codes=outcomes.status_codes(kept, people.person),
        flow=flow,
        notes=[*joined.notes, *columns.notes, *outcomes.notes, *notes, *people.notes],
        leaks=leaks,
    ).subset(np.flatnonzero(kept))
    _check_outcomes(cohort, recipe)
    if follow_up:
        cohort.notes.extend(cohort.drop_out(cohort.rows).cautions)
    if flattering := [name for name, modality in recipe.modalities.items() if modality.in_diagnosis]:
        cohort.notes.append(
            f"The inputs of {', '.join(flattering)} went into the diagnosis, so they flatter the result."
        )
    if model is None:
        _fit_rules(cohort, recipe, declared, {name: values[kept] for name, (_, values) in read.items()})
    return cohort


def _drop_out_covariates(read: groups.Read, demographics: groups.Read, rows: int) -> Covariates:
    """Every input that was read, with age and sex even where the model does not take them."""
    inputs = {rule.name: (rule, values) for rule, values in (*demographics.values(), *read.values())}
    return Covariates.of(demographics["age"][1] if "age" in demographics else None, inputs.values(), rows)


def _excluding_columns(frame: pl.DataFrame, recipe: Recipe, declared: list[Declared]) -> groups.Read:
    """Columns that the recipe does not list, but by which the finished model will turn patients away."""
    rules = signs_to_add([rule for rule, _ in declared], recipe)
    if "signs_of_impairment" not in recipe.excludes:
        rules = [rule for rule in rules if rule.name == "dementia"]
    columns = Columns(
        frame.drop(Columns(frame, recipe.outcome.columns).headers.values()), [r.name for r in rules]
    )
    return {
        rule.name: (rule, columns.encoded(rule.name, rule)) for rule in rules if rule.name in columns.headers
    }


def _check_outcomes(cohort: Cohort, recipe: Recipe) -> None:
    if cohort.outcome.min() == cohort.outcome.max():
        if cohort.kind == "continuous":
            raise CohortError("Every row has the same outcome, so there is nothing to predict.")
        raise CohortError(
            f"The cohort has no {'non-events' if cohort.outcome[0] else 'events'}, so risks can be neither "
            f"learned nor checked. See that `event` ({recipe.outcome.event}) and any `horizon_years` under "
            f"`outcome` fit the table. {describe_flow(cohort.flow)}"
        )
    check_follow_up(cohort)


def check_follow_up(cohort: Cohort, rows: Rows | None = None, who: str = "people") -> None:
    """Raise `CohortError` where too few of these rows were followed to the horizon."""
    if follow_up := cohort.follow_up:
        rows = cohort.rows if rows is None else rows
        years, censored = follow_up.years[rows], follow_up.censored[rows]
        longest = years.max()
        largest_weight = censoring_weights(
            years, censored, follow_up.horizon_years, cohort.survey_weight[rows]
        ).max()
        if longest < follow_up.horizon_years or largest_weight > LARGEST_CENSORING_WEIGHT:
            raise CohortError(
                f"Fewer than 1 in {LARGEST_CENSORING_WEIGHT} {who} were followed for "
                f"{follow_up.horizon_years:g} years (the longest was {longest:.1f}). Shorten `horizon_years`"
                + (", or change `validation`." if len(rows) < len(cohort.outcome) else _INTERIM_CHECK)
            )


def _fit_rules(
    cohort: Cohort, recipe: Recipe, declared: list[Declared], values: dict[str, np.ndarray]
) -> None:
    weight = cohort.weights(cohort.rows).population
    cohort.inputs.clear()
    required = []
    for rule, spec in declared:
        fitted = fitted_rule(rule, spec, values.get(rule.name, weight * np.nan), weight, cohort.person)
        (cohort.inputs if rule.role == "predictor" else cohort.eligibility_inputs).append(fitted)
        is_stated = recipe.spec_of(rule.name, rule.modality).optional is True
        if is_stated and not fitted.optional and rule.name in values:
            required.append(rule.name)
    if required:
        cohort.notes.append(
            f"Required although the recipe says `optional`, since fewer than {FEWEST_LACKING} people were "
            f"validated without: {some_of(required)}."
        )
