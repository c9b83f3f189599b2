"""From a recipe's inputs to the rules that a manifest holds."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from typing import Any

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict, replace

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.clinical.headers import header_key
from dementia_risk.clinical.inputs import ANY_NUMBER, Histogram, Input, Range, Value
from dementia_risk.clinical.signs import inputs_meaning
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError
from dementia_training.recipe.inputs import InputSpec
from dementia_training.recipe.spec import Recipe

# An input is optional only where validation covered at least this many people who lacked it.
FEWEST_LACKING = 20
# Outside the training range a value is scored with a warning. Further out than this many of the range's
# widths it is probably in another unit, and is not supported.
FARTHEST_WIDTHS = 3
# No bin of a published histogram is built around fewer rows.
FEWEST_PER_BIN = 20
_SIGNS = ("memory_complaint", "moca", "mmse")


def declared_rule(name: str, spec: InputSpec) -> Input:
    """With no `type`, an input is the shared one of that name; with one, it is the recipe's own."""
    stated = {
        key: value
        for key, value in asdict(spec).items()
        if key in Input.__struct_fields__ and value is not UNSET
    }
    if spec.role == "covariate":
        stated |= {"role": "predictor", "optional": False}
    if spec.log:
        stated.setdefault("valid", (0, ANY_NUMBER[1]))
    if "values" in stated:
        stated["values"] = tuple(map(str, stated["values"]))
    if spec.type is not UNSET:
        base: dict[str, Any] = {"name": name, "label": name}
    elif name.lower() in vocabulary():
        base = asdict(vocabulary()[name.lower()]) | {"name": name}
    else:
        raise RecipeError(f"inputs: {name} needs a `type`: number, integer, boolean or category.")
    try:
        rule = Input(**base | stated)
    except ValueError as error:
        raise RecipeError(f"inputs: {error}.") from error
    if rule.values and (spec.monotone or spec.cap):
        raise RecipeError(f"inputs: {name} is a category, which has no order for `monotone` or `cap`.")
    if (spec.log or spec.adjust_for) and not rule.is_numeric:
        raise RecipeError(f"inputs: {name} is no number, so it takes neither `log` nor `adjust_for`.")
    if spec.log and rule.valid and rule.valid[0] < 0:
        raise RecipeError(f"inputs: {name} has `log`, so its `valid` range must start at 0 or above.")
    return rule


def signs_to_add(rules: Sequence[Input], recipe: Recipe) -> list[Input]:
    """The optional inputs that exclusions and advice need, and that the recipe does not list."""
    # An outcome called `dementia` is what happened later, and must not make its own cases ineligible.
    is_outcome = "dementia" in map(header_key, recipe.outcome.columns)
    wanted = ("dementia", *_SIGNS) if "dementia" in recipe.excludes and not is_outcome else _SIGNS
    names = {header_key(rule.name) for rule in rules}
    return [
        replace(vocabulary()[name], role="eligibility", optional=True)
        for name in wanted
        if header_key(name) not in names and not inputs_meaning(name, rules)
    ]


def fitted_rule(rule: Input, spec: InputSpec, values: Floats, weight: Floats, person: np.ndarray) -> Input:
    """Completes a rule from what the cohort holds."""
    lacking = np.isnan(values)
    rule = _with_shared_meaning(rule, spec, values[~lacking])
    if lacking.all():
        return rule
    if rule.is_numeric and not spec.cap:
        rule = _with_ranges(rule, spec, values[~lacking])
    if rule.role == "predictor":
        rule = replace(rule, optional=rule.optional and len(np.unique(person[lacking])) >= FEWEST_LACKING)
        if not rule.is_numeric:
            seen = set(np.unique(values).tolist())
            answers: Sequence[Value] = rule.values or (False, True)
            rule = replace(rule, unseen=tuple(each for each in answers if rule.encode(each) not in seen))
    return replace(rule, distribution=distribution(rule, values, weight))


def most_missing(values: Floats, person: np.ndarray) -> int:
    """Half the inputs, or more if validation covered enough people who lacked so many."""
    by_person = np.zeros(person.max() + 1, int)
    np.maximum.at(by_person, person, np.isnan(values).sum(axis=1))
    return int(max(values.shape[1] // 2, np.sort(by_person)[-FEWEST_LACKING:][0]))


def distribution(rule: Input, values: Floats, weight: Floats) -> Histogram:
    """An input's histogram, against which the service watches for drift."""
    return histogram(values, weight, None if rule.is_numeric else np.arange(1.0, len(rule.values) or 2))


def _with_shared_meaning(rule: Input, spec: InputSpec, given: Floats) -> Input:
    """A recipe's own `age` or `mmse` is the shared one too, where its type and values bear that out."""
    shared = vocabulary().get(rule.name.lower())
    if spec.type is UNSET or shared is None or spec.unit not in (UNSET, shared.unit):
        return rule
    if shared.valid:
        fits = rule.is_numeric and bool(((given >= shared.valid[0]) & (given <= shared.valid[1])).all())
    else:
        fits = rule.type == shared.type and set(rule.values) == set(shared.values)
    if not fits:
        return rule
    unstated = [key for key in ("label", "unit", "help", "valid", "chart") if getattr(spec, key) is UNSET]
    inherited = {key: getattr(shared, key) for key in unstated}
    # Transformed ages, such as z-scores, have no birthdays.
    return replace(
        rule, completed_years=shared.completed_years and bool(given.max(initial=0) > 18), **inherited
    )


def _with_ranges(rule: Input, spec: InputSpec, given: Floats) -> Input:
    """Adds the range that training saw, and the range that is supported unless the recipe states one."""
    is_age = rule.completed_years or rule.name.lower() == "age"
    if rule.role != "predictor" and not is_age:
        return rule
    if rule.completed_years:
        trained: Range = math.floor(given.min()), math.floor(given.max())
        supported = trained
    else:
        trained = _widened(rule, given, 0, on_logs=spec.log)
        supported = trained if is_age else _widened(rule, given, FARTHEST_WIDTHS, on_logs=spec.log)
    if not rule.supported and supported != rule.valid:
        rule = replace(rule, supported=supported)
    low, high = rule.supported or rule.valid or ANY_NUMBER
    return rule if trained[0] <= low and high <= trained[1] else replace(rule, trained=trained)


def _widened(rule: Input, given: Floats, widths: float, *, on_logs: bool) -> Range:
    """The range of the values and so many of its widths more each way, within what is valid."""
    ends = np.array([given.min(), given.max()])
    if on_logs:
        logs = np.log2(1 + ends)
        low, high = (np.exp2(logs + widths * np.ptp(logs) * np.array([-1, 1])) - 1) if widths else ends
        # Each end is rounded by its own size, as they may be many powers of ten apart.
        sizes = abs(low), abs(high)
    else:
        low, high = ends + widths * np.ptp(ends) * np.array([-1, 1])
        sizes = np.ptp(ends) / 5, np.ptp(ends) / 5
    # Rounded outwards, so that the range gives away no patient's own measurement.
    least, most = rule.valid or ANY_NUMBER
    return max(least, 0 - _rounded_up(rule, -low, sizes[0])), min(most, _rounded_up(rule, high, sizes[1]))


def _rounded_up(rule: Input, value: float, size: float) -> float:
    """Up to a multiple of the largest power of ten within `size`; for an integer, to a whole number."""
    digits = -math.floor(math.log10(size)) if size else 0
    if rule.type == "integer":
        digits = min(digits, 0)
    return float(Decimal(str(value)).scaleb(digits).to_integral_value(ROUND_CEILING).scaleb(-digits))


def histogram(values: Floats, weight: Floats, edges: Floats | None = None, *, bins: int = 5) -> Histogram:
    """Without `edges`, bins hold about equal shares."""
    given = ~np.isnan(values)
    if edges is None:
        bins = max(1, min(bins, given.sum() // FEWEST_PER_BIN))
        cuts = np.quantile(
            values[given], np.arange(1, bins) / bins, weights=weight[given], method="inverted_cdf"
        )
        edges = np.unique([float(f"{cut:.3g}") for cut in cuts])
        edges = edges[edges > values[given].min()]
    # The last bin is for missing values. A bin of a few patients would point at them, and reads as empty.
    bin_of = np.where(given, edges.searchsorted(values, side="right"), len(edges) + 1)
    totals = np.bincount(bin_of, weight, len(edges) + 2)
    totals[np.bincount(bin_of, minlength=len(totals)) < SMALLEST_GROUP] = 0
    *shares, missing_share = (totals / (totals.sum() or 1)).round(5).tolist()
    return Histogram(edges=tuple(edges.tolist()), shares=tuple(shares), missing_share=missing_share)
