"""`compare` for one recipe: every combination of its modalities, for every two stages of diagnosis.

The design is that of the omics-imaging study of ANMerge, with selection moved inside the folds.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn import metrics

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import RecipeError
from dementia_training.evaluation import auc
from dementia_training.evaluation.comparison import Resampled
from dementia_training.export.folder import report_folder, staged
from dementia_training.fitting.cross_validation import cross_validate
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.report.grid import Cell, Grid, write_grid
from dementia_training.runs.steps import check_size

# They make 31 combinations.
MOST_MODALITIES = 5


def has_grid(recipe: Recipe) -> bool:
    """Whether the recipe has modalities or stages enough to be compared with itself."""
    return len(recipe.modalities) > 1 or bool(recipe.outcome.stages)


def compare_modalities(recipe: Recipe, data: Path | Charts, output: Path) -> tuple[Grid, Path]:
    """Validate each combination on the table `data`. Give the figures and the report's folder."""
    combinations = _combinations(recipe)
    cells, flows = [], {}
    for contrast, own in _contrasts(recipe):
        cohort = read_cohort(own, data)
        check_size(cohort)
        flows[contrast] = cohort.flow
        for design, tests in _designs(cohort, own):
            for modalities in combinations:
                part = cohort.without(set(recipe.modalities) - set(modalities))
                predicted = cross_validate(part, own, design).predictions.predicted
                cells += [
                    Cell(
                        contrast=contrast,
                        validation=name,
                        modalities=modalities,
                        in_diagnosis=any(recipe.modalities[each].in_diagnosis for each in modalities),
                        **_figures(cohort, design.tested[rows], predicted[:, rows], own.validation.seed),
                    )
                    for name, rows in tests.items()
                ]
    grid = Grid(recipe.title or recipe.outcome.description, recipe.data, cells, flows, recipe.limits)
    folder = report_folder(output)
    with staged(folder) as scratch:
        write_grid(grid, scratch)
    return grid, folder


def _combinations(recipe: Recipe) -> list[tuple[str, ...]]:
    """Tests that went into the diagnosis are tried alone and with all the rest, since they swamp any."""
    fair = [name for name, modality in recipe.modalities.items() if not modality.in_diagnosis]
    if len(fair) > MOST_MODALITIES:
        raise RecipeError(f"`compare` combines up to {MOST_MODALITIES} modalities. Merge or remove some.")
    combinations = [each for size in range(len(fair)) for each in itertools.combinations(fair, size + 1)]
    combinations += [(name,) for name in recipe.modalities if name not in fair]
    return list(dict.fromkeys([*combinations, tuple(recipe.modalities)]))


def _contrasts(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    stages = recipe.outcome.stages
    if not stages:
        yield recipe.outcome.description, recipe
    for worse in reversed(stages):
        for milder in itertools.takewhile(worse.__ne__, stages):
            outcome = replace(recipe.outcome, event=stages[worse], non_event=stages[milder])
            yield f"{worse}/{milder}", replace(recipe, outcome=outcome)


def _designs(cohort: Cohort, recipe: Recipe) -> Iterator[tuple[Design, dict[str, NDArray[np.bool_]]]]:
    """Each design, with the groups of its tested rows that are judged apart. Cohorts are also pooled."""
    spec = recipe.validation
    design = design_for(
        cohort, replace(spec, method="k-fold", column=None) if spec.method == "by-site" else spec
    )
    yield design, {design.description: np.ones(len(design.tested), bool)}
    if spec.method == "by-site":
        key = np.asarray(cohort.split_key)
        sites = np.unique(key).tolist()
        sources = sites[::-1] if len(sites) == 2 else ["the other sites"] * len(sites)
        tests = {f"from {source} to {site}": key == site for source, site in zip(sources, sites, strict=True)}
        yield design_for(cohort, spec), tests


def _figures(cohort: Cohort, rows: NDArray[np.intp], predicted: Floats, seed: int) -> dict:
    outcome = cohort.outcome[rows]
    groups = [rows[outcome == 1], rows[outcome == 0]] if cohort.kind == "risk" else [rows]
    people = [cohort.count_people(group) for group in groups]
    if min(people) < SMALLEST_GROUP:
        return {}
    resampled = Resampled(cohort.predictions(rows, predicted), seed)
    main = resampled.figures.get(resampled.deciding[0])
    if cohort.kind == "risk":
        rate = np.average(cohort.outcome, weights=cohort.weights(cohort.rows).outcome)
        figures = nine_metrics(outcome, predicted, cohort.weights(rows).learning, float(rate))
    else:
        names = ("pearson", "spearman", "concordance", "mean_absolute_error")
        figures = {name: resampled.figures[name].value for name in names if name in resampled.figures}
    return {"people": people, "figures": figures, "interval": (main.low, main.high) if main else None}


def nine_metrics(outcome: Floats, predicted: Floats, weight: Floats, threshold: float) -> dict[str, float]:
    """Means over the repeats in `predicted`, flagging risks above `threshold`. An undefined ratio is 0."""
    by_repeat = []
    for risk in predicted:
        flagged = (risk > threshold).astype(float)
        precision, (specificity, sensitivity), f1, _ = metrics.precision_recall_fscore_support(
            outcome, flagged, labels=[0, 1], sample_weight=weight, zero_division=0
        )
        by_repeat.append(
            {
                "accuracy": metrics.accuracy_score(outcome, flagged, sample_weight=weight),
                "sensitivity": sensitivity,
                "specificity": specificity,
                "precision": precision[1],
                "f1": f1[1],
                "geometric_mean": np.sqrt(sensitivity * specificity),
                "auc": auc(outcome, risk, weight),
                "matthews_correlation": metrics.matthews_corrcoef(outcome, flagged, sample_weight=weight),
                "balanced_accuracy": (sensitivity + specificity) / 2,
            }
        )
    return {name: float(np.mean([figures[name] for figures in by_repeat])) for name in by_repeat[0]}
