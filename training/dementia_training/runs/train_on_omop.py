"""One run of `train` on OMOP tables."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from dementia_risk.clinical.inputs import Input
from dementia_risk.records.populations import open_omop
from dementia_training import report
from dementia_training.cohort.reading import check_follow_up
from dementia_training.export.evidence import evidence
from dementia_training.export.folder import describe, seal
from dementia_training.fitting.splits import design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import fitted_rule
from dementia_training.recipe.inputs import InputSpec
from dementia_training.report import Run
from dementia_training.runs.gates import failed_gates
from dementia_training.runs.steps import check_size, conclude, evaluated
from dementia_training.sequence import study_tables as tables
from dementia_training.sequence.cohort import PAPER_PREVALENCE, SequenceCohort, draw_cohort
from dementia_training.sequence.database import Database, read_database
from dementia_training.sequence.export import EXPLANATION, build_graph, check_served, codebook_of
from dementia_training.sequence.fitting import (
    AGE_AND_SEX,
    CHOSEN,
    TUNING_SHARE,
    Fit,
    Validated,
    contenders_of,
    validate,
)
from dementia_training.sequence.recipes import checked, credited

PAPER_CAUTION = (
    "The paper's protocol: controls are taken at their last visit and never get the diagnosis, only cases "
    f"need an MCI-type code, and the prevalence is set at {PAPER_PREVALENCE:.0%}. A model can learn those "
    "rules, so its figures under this protocol overstate what a clinic would see."
)


def train_on_omop(recipe: Recipe, data: str | Path, *, study: bool = False) -> tuple[Run, bytes | None]:
    recipe = checked(recipe, study=study)
    contenders_of(recipe)  # refuses before the long read
    spec, seed = recipe.omop, recipe.validation.seed
    assert spec
    with open_omop(data) as source:
        database = read_database(source, spec)
    recipe = credited(recipe, database)
    drawn = draw_cohort(database, recipe, spec)
    cohort = drawn.cohort
    check_size(cohort)
    check_follow_up(cohort)
    design = design_for(cohort, recipe.validation)
    validated = validate(drawn, recipe, design, fit_final=True)
    fit = validated.final
    assert fit
    further = [tables.by_model(validated, seed), *tables.by_minimum_visits(drawn, design, validated, seed)]
    if study or recipe.validation.learning_curve:
        further.append(tables.by_training_size(drawn, recipe, design, validated))
    if spec.variants:
        further.append(tables.by_variant(database, recipe))
    run = replace(
        evaluated(cohort, recipe, design, validated.predictions[CHOSEN]),
        cautions=[*cohort.notes, *[PAPER_CAUTION] * spec.follows_paper],
        baselines={AGE_AND_SEX: validated.predictions[AGE_AND_SEX]},
        development=_development(drawn, recipe, validated, fit),
        tables=further,
    )
    assert run.evaluation
    export = partial(_export, run, database, drawn, recipe, fit, design.description)
    return conclude(run, recipe, failed_gates(cohort, run.evaluation), None if study else export)


def _development(drawn: SequenceCohort, recipe: Recipe, validated: Validated, fit: Fit) -> report.Development:
    assert recipe.omop
    kept = Counter(drawn.codes[code].domain for code in fit.inputs)
    chosen = Counter(validated.chosen)
    return report.Development(
        parameters=len(fit.inputs) + len(drawn.reference),
        candidates=[report.Candidate(name, chosen[name], name == fit.chosen) for name in fit.models],
        steps=[
            "Inputs end the day before the index date. Dementia drugs are never among them.",
            f"Codes of fewer than {recipe.omop.fewest_people_per_code} training people were dropped. "
            f"The final model's codes: {', '.join(f'{count:,} {domain}' for domain, count in kept.items())}.",
            f"In each training fold, {TUNING_SHARE:.0%} of the people were set aside to stop the training, "
            "fit the calibrator, and choose the simplest model within one standard error of the best. The "
            "main figures are for each fold's own choice.",
        ],
    )


def _export(
    run: Run,
    database: Database,
    drawn: SequenceCohort,
    recipe: Recipe,
    fit: Fit,
    design: str,
    allowed: list[str],
) -> tuple[Run, bytes]:
    assert recipe.omop and run.predictions and run.evaluation
    codebook = codebook_of(database, drawn, fit, recipe.omop)
    serialized, baseline = build_graph(*fit.models[fit.chosen], drawn.reference, codebook)
    data = "synthetic people" if recipe.data.simulated else "people"
    summary = f"Internal validation only: {design}, on {run.evaluation.people:,} {data}."
    limits = [
        *drawn.cohort.notes,
        f"Give it the whole coded record of the last {drawn.rules.look_back_days} days, coded as at the site "
        "that trained it. It cannot tell a record that is partial from one that is quiet.",
        "It reads that a measurement was made, and not its value.",
        *["The vocabulary gave no code map, so it cannot read FHIR."] * (not codebook.code_map),
    ]
    manifest = describe(
        recipe,
        _inputs(drawn, recipe.omop.ages),
        input_kind="sequence",
        sequence=drawn.rules,
        method=fit.chosen,
        baseline=baseline,
        explanation=EXPLANATION,
        cautions=(*recipe.cautions, *allowed),
        limits=(*recipe.limits, *limits),
        **evidence(run.predictions, run.evaluation, recipe.bands, summary),
    )
    cautions = [*run.cautions, *allowed]
    if refused := check_served(manifest, serialized, database, drawn, fit):
        cautions.append(
            f"The service would give no number to about {refused:.1%} of this cohort, most of whose codes "
            "are too rare for the model. The figures include them. A lower `fewest_people_per_code` may help."
        )
    return replace(run, manifest=seal(manifest, serialized), cautions=cautions), serialized


def _inputs(drawn: SequenceCohort, ages: tuple[int, int]) -> list[Input]:
    cohort = drawn.cohort
    weight = cohort.weights(cohort.rows).population
    age, sex = (
        fitted_rule(rule, InputSpec(), values, weight, cohort.person)
        for rule, values in zip(cohort.inputs, cohort.values.T, strict=True)
    )
    low, high = np.clip(age.supported or ages, *ages).tolist()
    return [structs.replace(age, supported=(low, high)), sex]
