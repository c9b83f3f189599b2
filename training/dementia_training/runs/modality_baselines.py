"""What a run with modalities must also say: what genetics adds, and what the diagnosis's own tests do."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort
from dementia_training.cohort.groups import is_apoe
from dementia_training.evaluation import Predictions
from dementia_training.evaluation.comparison import Resampled
from dementia_training.fitting.candidates import DEFAULT_LEARNERS, fits_hazards
from dementia_training.fitting.cross_validation import cross_validate
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.fitting.splits import Design
from dementia_training.preprocessing.preparation import Preparation
from dementia_training.recipe import Recipe
from dementia_training.report import Run, Table
from dementia_training.report.wording import term, with_interval

WITHOUT_DIAGNOSTIC_TESTS = "The model without the tests that went into the diagnosis"
_GENETIC_NAME = re.compile(r"(?i)polygenic|^(prs|pgs)(\b|_|\d)|^rs\d+(_\w+)?$|^chr\w+_\d+_[ACGT]+_[ACGT]+$")

Column = tuple[Input, Floats]


def with_modalities(
    run: Run, cohort: Cohort, recipe: Recipe, design: Design, final: Pipeline[Preparation]
) -> Run:
    """The run with its steps by modality, and the baselines that its modalities call for."""
    assert run.development
    development = replace(
        run.development,
        parameters=run.development.parameters + sum(map(len, cohort.blocks)),
        steps=[*run.development.steps, *_steps(recipe, final)],
    )
    run = replace(run, development=development)
    flattering = {name for name, modality in recipe.modalities.items() if modality.in_diagnosis}
    fair = cohort.without(flattering)
    if flattering and has_predictors(fair, recipe):
        without = cross_validate(fair, recipe, design).predictions
        run = replace(run, baselines={**run.baselines, WITHOUT_DIAGNOSTIC_TESTS: without})
    if cohort.blocks or any(_is_genetic(rule, recipe) for rule in cohort.inputs):
        run = _with_genetics(run, cohort, recipe, design)
    return run


def has_predictors(cohort: Cohort, recipe: Recipe) -> bool:
    """Whether any input is left that is more than a covariate."""
    roles = [recipe.spec_of(rule.name, rule.modality).role for rule in cohort.inputs]
    return bool(cohort.blocks) or "predictor" in roles


def _steps(recipe: Recipe, final: Pipeline[Preparation]) -> list[str]:
    steps = list(final.preparation.notes)
    for name, modality in recipe.modalities.items():
        if modality.select:
            kept = sum(rule.modality == name for rule in final.preparation.inputs[: final.preparation.width])
            steps.append(
                f"{name}: each fold selected by `{modality.select.method}`; the final fit kept {kept}."
            )
        if modality.impute:
            steps.append(f"{name}: gaps were filled from training rows, by `{modality.impute}`.")
    for adjustment in final.preparation.adjustments:
        steps.append(f"Measures were adjusted for {adjustment.covariate}, as fitted on training rows.")
    return steps


def _is_genetic(rule: Input, recipe: Recipe) -> bool:
    """Beyond APOE."""
    modality = recipe.modalities.get(rule.modality or "")
    return bool((modality and modality.genetic) or _GENETIC_NAME.search(rule.name)) and not is_apoe(rule.name)


def _with_genetics(run: Run, cohort: Cohort, recipe: Recipe, design: Design) -> Run:
    """Two models on the same folds, which differ only in the genetic inputs beyond APOE."""
    own = run.predictions
    assert own
    named = {rule.name for rule in cohort.inputs}
    lacking = [(rule, values) for rule, values in cohort.demographics if rule.name not in named]
    has_apoe = any(map(is_apoe, named))
    from_blocks = [] if has_apoe else [column for block in cohort.blocks for column in block.apoe_columns()]
    lacking += [] if has_apoe or from_blocks else cohort.apoe
    whole = _with_columns(cohort, lacking)
    is_kept = np.array([not _is_genetic(rule, recipe) for rule in whole.inputs], bool)
    rest = _with_columns(replace(whole.with_inputs(is_kept), blocks=[]), from_blocks)

    found = {"age" if rule.name.lower() == "age" else "sex" for rule, _ in cohort.demographics}
    found |= {"APOE"} if any(is_apoe(rule.name) for rule in rest.inputs) else set()
    parts: list[str] = [part for part in ("age", "sex", "APOE") if part in found]
    if absent := [part for part in ("age", "sex", "APOE") if part not in found]:
        caution = f"The data gives no {' or '.join(absent)}, so what genetics seems to add may be theirs."
        run = replace(run, cautions=[*run.cautions, caution])
    if not has_predictors(rest, recipe):
        return run
    if any(
        not is_apoe(rule.name)
        for rule in rest.inputs
        if rule.name not in {each.name for each, _ in cohort.demographics}
    ):
        parts.append("the other non-genetic inputs")
    name = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    name = name[0].upper() + name[1:]

    # A regression competes too, lest a learner that suits only genotypes should make the rest look weak.
    defaults = DEFAULT_LEARNERS[cohort.kind]
    fairest = structs.replace(recipe, title=name, learners=(defaults[0], *(recipe.learners or defaults)))
    if fits_hazards(recipe):
        fairest = structs.replace(recipe, title=name)
    without = cross_validate(rest, fairest, design).predictions
    with_genetics = cross_validate(whole, recipe, design).predictions if lacking else own
    table = _gain_table(name, without, with_genetics, recipe.validation.seed)
    return replace(run, baselines={**run.baselines, name: without}, tables=[*run.tables, table])


def _with_columns(cohort: Cohort, columns: list[Column]) -> Cohort:
    return replace(
        cohort,
        inputs=[*cohort.inputs, *(rule for rule, _ in columns)],
        values=np.column_stack([cohort.values, *(values for _, values in columns)]),
    )


def _gain_table(name: str, without: Predictions, with_genetics: Predictions, seed: int) -> Table:
    before, after = Resampled(without, seed), Resampled(with_genetics, seed)
    main = after.deciding[0]
    rows = [
        [name, with_interval(main, before.figures.get(main))],
        ["The same with the other genetic inputs", with_interval(main, after.figures.get(main))],
        ["Gain from genetics", with_interval(main, after.gain_over(before))],
    ]
    note = "Both models were tested on the same folds, and the gain is paired in each resample of people."
    return Table("What genetics adds", ["Inputs", term(main).name], rows, note)
