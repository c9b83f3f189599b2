"""The parts of a report that only a model composed from population rates has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.composition.model import Composition
from dementia_training.composition.rates import YEARS
from dementia_training.composition.tables import SEXES
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.recipe.composed import ComposedSpec
from dementia_training.report.page import Table
from dementia_training.report.wording import percent, with_interval

AGE_BANDS = {65: "65 to 74", 75: "75 to 79", 80: "80 and over"}
AGES_SHOWN = (67, 72, 77, 82, 87, 92)
# One for each of the model's `SHORTFALLS`.
SHORTFALL_NAMES = ("each MMSE point lost down to 24", "each one below 24", "ten digit symbol points fewer")


def by_age_table(
    by_horizon: Mapping[int, Predictions], age: Floats, groupings: Sequence[str], seed: int
) -> Table:
    """Observed over expected at each horizon, by age band: for everyone, then within each of `groupings`."""
    bands = np.array(list(AGE_BANDS.values()))[np.digitize(age, list(AGE_BANDS)[1:])]
    cells: dict[str, list[str]] = {}
    for predictions in by_horizon.values():
        groups = {"age": np.char.add("Aged ", bands)}
        for name in groupings:
            groups[name] = predictions.subgroups[name]
            groups[f"{name} and age"] = np.char.add(np.char.add(groups[name], ", aged "), bands)
        evaluation = evaluate(replace(predictions, subgroups=groups), seed=seed)
        shown = {"Everyone": evaluation.metrics} | {each.label: each.figures for each in evaluation.subgroups}
        for label in [
            "Everyone",
            *(label for labels in groups.values() for label in np.unique(labels).tolist()),
        ]:
            ratio = shown.get(label, {}).get("observed_expected")
            cells.setdefault(label, []).append(
                with_interval("observed_expected", ratio) if ratio else "Suppressed"
            )
    return Table(
        "Observed / expected by age band",
        ["People", *(f"By {years} years" for years in by_horizon)],
        [[label, *ratios] for label, ratios in cells.items()],
        f"Above 1, the model's risks are too low. A group with under {SMALLEST_GROUP} cases is suppressed, "
        "and so is the next smallest where the total would give it away.",
    )


def risk_table(model: Composition) -> Table:
    """What the population rates come to, at some ages."""
    people = np.array([[age, sex] for sex in range(len(SEXES)) for age in AGES_SHOWN], float)
    average = Composition(model.rates).answer(people, YEARS)
    assert average.curve is not None and average.death is not None
    risks = np.column_stack([average.curve[:, [4, 9]], average.death[:, [4, 9]]])
    return Table(
        "The population rates that this model is composed from",
        ["Person", "Dementia by 5 years", "By 10 years", "Death without it by 5 years", "By 10 years"],
        [
            [f"{SEXES[int(sex)].capitalize()}, {age:g}", *map(percent, own)]
            for (age, sex), own in zip(people, risks, strict=True)
        ],
        "Averages for age and sex, before any test score.",
    )


def fitting_steps(model: Composition, spec: ComposedSpec) -> list[str]:
    """Sentences on what was fitted, and what was assumed."""
    ratios = [
        f"{np.exp(weight):.2f} for {name}"
        for weight, name in zip(model.ratios.weights, SHORTFALL_NAMES, strict=False)
    ]
    assumed = (
        f"The log-odds of a higher MMSE were taken to change by {spec.mmse_log_odds_per_decade:g} a decade"
    )
    if len(ratios) == len(SHORTFALL_NAMES):
        assumed += f", and digit symbol by {spec.digit_symbol_sd_per_year:g} standard deviations a year"
    return [
        f"The level of risk comes from population rates ({spec.rates_from}). The cohort gives only how much "
        "a test score moves it.",
        "The cohort has no ages, so each person's likelihood was summed over the ages and sexes that they "
        f"could have. {assumed}.",
        f"Hazard ratios at the time of the test: {'; '.join(ratios)}. Their logarithms shrink by "
        f"{-np.expm1(-model.ratios.fade):.1%} a year.",
        "Each fold fitted all of this anew. No calibrator was fitted.",
    ]
