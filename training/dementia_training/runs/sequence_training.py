"""What `train` does for a model of the coded record, on OMOP tables."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec import structs

from dementia_risk.clinical.inputs import Input
from dementia_training.cohort.reading import check_follow_up
from dementia_training.export.folder import describe
from dementia_training.export.heads import Head
from dementia_training.fitting.cross_validation import Fitter, Validated
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.fitting.splits import Design
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import fitted_rule
from dementia_training.recipe.inputs import InputSpec
from dementia_training.report import Development, Run
from dementia_training.runs.steps import candidates_tried
from dementia_training.sequence import study_tables
from dementia_training.sequence.cohort import PAPER_PREVALENCE, SequenceCohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.export import build_graph, codebook_of
from dementia_training.sequence.fitting import (
    AGE_AND_SEX,
    TUNING_SHARE,
    KeptCodes,
    contenders_of,
    sequence_fitter,
)
from dementia_training.sequence.histories import EXPLANATION
from dementia_training.sequence.reading import checked, credited, read_omop_cohort
from dementia_training.sequence.served import check_served

PAPER_CAUTION = (
    "The paper's protocol: controls are taken at their last visit and never get the diagnosis, only cases "
    f"need an MCI-type code, and the prevalence is set at {PAPER_PREVALENCE:.0%}. A model can learn those "
    "rules, so its figures under this protocol overstate what a clinic would see."
)


@dataclass(frozen=True)
class SequenceTraining:
    """The `Training` of a sequence model."""

    cohort: SequenceCohort
    recipe: Recipe
    database: Database
    is_study: bool

    @classmethod
    def read(cls, recipe: Recipe, data: str | Path, *, study: bool) -> Self:
        """Check the recipe, and draw its cohort from the OMOP folder or database at `data`."""
        recipe = checked(recipe, study=study)
        contenders_of(recipe)  # refuses before the long read
        cohort, database = read_omop_cohort(recipe, data)
        check_follow_up(cohort)
        return cls(cohort, credited(recipe, database), database, study)

    def fitter(self, design: Design) -> Fitter:
        return sequence_fitter(self.cohort, self.recipe)

    def described(self, run: Run, design: Design, validated: Validated) -> Run:
        cohort, recipe = self.cohort, self.recipe
        assert recipe.omop
        tables = [
            study_tables.by_model(validated, run.seed),
            *study_tables.by_minimum_visits(cohort, design, validated, run.seed),
        ]
        if self.is_study or recipe.validation.learning_curve:
            tables.append(study_tables.by_training_size(cohort, recipe, design, validated))
        if recipe.omop.variants:
            tables.append(study_tables.by_variant(self.database, recipe))
        return replace(
            run,
            cautions=[*run.cautions, PAPER_CAUTION] if recipe.omop.follows_paper else run.cautions,
            baselines={AGE_AND_SEX: validated.contenders[AGE_AND_SEX]},
            development=_development(cohort, recipe, validated),
            tables=tables,
        )

    def exported(self, run: Run, pipeline: Pipeline[KeptCodes], found: dict[str, Any]) -> tuple[Run, bytes]:
        cohort, recipe = self.cohort, self.recipe
        assert recipe.omop
        codebook = codebook_of(self.database, cohort, pipeline.preparation, recipe.omop)
        assert isinstance(pipeline.head, Head)
        serialized, baseline = build_graph(pipeline.scorer, pipeline.head, cohort.reference, codebook)
        limits = [
            *recipe.limits,
            *cohort.notes,
            f"Give it the whole coded record of the last {cohort.rules.look_back_days} days, coded as at the "
            "site that trained it. It cannot tell a record that is partial from one that is quiet.",
            "It reads that a measurement was made, and not its value.",
        ]
        if not codebook.code_map:
            limits.append("The vocabulary gave no code map, so it cannot read FHIR.")
        manifest = describe(
            recipe,
            _inputs(cohort, recipe.omop.ages),
            input_kind="sequence",
            sequence=cohort.rules,
            baseline=baseline,
            explanation=EXPLANATION,
            limits=tuple(limits),
            **found,
        )
        cautions = list(run.cautions)
        if refused := check_served(manifest, serialized, self.database, cohort, pipeline):
            cautions.append(
                f"The service would give no number to about {refused:.1%} of this cohort, most of whose "
                "codes are too rare for the model. The figures include them. A lower "
                "`fewest_people_per_code` may help."
            )
        return replace(run, manifest=manifest, cautions=cautions), serialized


def _development(cohort: SequenceCohort, recipe: Recipe, validated: Validated) -> Development:
    assert recipe.omop
    inputs = validated.final.preparation.inputs
    kept = Counter(cohort.codes[code].domain for code in inputs)
    return Development(
        parameters=len(inputs) + len(cohort.reference),
        candidates=candidates_tried(validated.final.contenders, validated),
        steps=[
            "Inputs end the day before the index date. Dementia drugs are never among them.",
            f"Codes of fewer than {recipe.omop.fewest_people_per_code} training people were dropped. "
            f"The final model's codes: {', '.join(f'{count:,} {domain}' for domain, count in kept.items())}.",
            f"In each training fold, {TUNING_SHARE:.0%} of the people were set aside to stop the training, "
            "fit the calibrator, and choose the simplest model within one standard error of the best. The "
            "main figures are for each fold's own choice.",
        ],
    )


def _inputs(cohort: SequenceCohort, ages: tuple[int, int]) -> list[Input]:
    weight = cohort.weights(cohort.rows).population
    age, sex = (
        fitted_rule(rule, InputSpec(), values, weight, cohort.person)
        for rule, values in zip(cohort.inputs, cohort.values.T, strict=True)
    )
    low, high = np.clip(age.supported or ages, *ages).tolist()
    return [structs.replace(age, supported=(low, high)), sex]
