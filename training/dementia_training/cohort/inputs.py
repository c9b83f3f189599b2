"""Finds a recipe's inputs in a table."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from dementia_risk.clinical.headers import header_key
from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.clinical.signs import KNOWN_DEMENTIA
from dementia_risk.model.graph import Floats
from dementia_risk.model.record_schema import RecordSchema
from dementia_risk.model.table_columns import DIAGNOSIS_INPUTS
from dementia_training.cohort.columns import Columns, as_codes
from dementia_training.cohort.joining import Joined
from dementia_training.errors import RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import declared_rule
from dementia_training.recipe.inputs import InputSpec, is_pattern, matches


class Declared(NamedTuple):
    rule: Input
    spec: InputSpec

    @property
    def column(self) -> str:
        return self.spec.column or (self.rule.coding.column if self.rule.coding else self.rule.name)


def declared_inputs(recipe: Recipe, joined: Joined) -> list[Declared]:
    """The recipe's inputs with patterns spelt out. A pattern never takes a column that has another use."""
    listed = recipe.listed_inputs
    outcome = set(map(header_key, recipe.outcome.columns))
    named = [spec.column or name for _, name, spec in listed if not is_pattern(name)]
    if leaks := [column for column in named if header_key(column) in outcome]:
        raise RecipeError(f"inputs: {leaks[0]} is the outcome, so it cannot be an input. Remove it.")
    ids = [modality.person for modality in recipe.modalities.values() if modality.person]
    taken = set(map(header_key, [*recipe.design_columns, *ids, *named, *(name for _, name, _ in listed)]))
    free = {header for header in joined.frame.columns if header_key(header) not in taken}

    declared = []
    for modality, name, spec in listed:
        if spec.default is not None:
            raise RecipeError(f"inputs: {name} has a `default`, which only a published score takes.")
        names = [name]
        if is_pattern(name):
            headers = joined.headers.get(modality, joined.headers[None])
            names = [header for header in headers if header in free and matches(header, name)]
            if not names:
                raise RecipeError(f"inputs: no unused column of the table matches {name}.")
            free -= set(names)
            # Wide data has scattered gaps; leaving out every row with one would leave nobody.
            spec = replace(spec, optional=True) if spec.optional is UNSET else spec
        elif spec.role == "covariate" and spec.type == "category" and spec.values is UNSET and not spec.map:
            labels = Columns(joined.frame, [spec.column or name]).labels(spec.column or name)
            spec = replace(spec, values=tuple(np.unique(labels[labels != ""]).tolist()))
        declared += [
            _with_coding(replace(declared_rule(each, spec), modality=modality), spec) for each in names
        ]
    _check_together(declared, has_blocks=bool(joined.blocks))
    return declared


def _check_together(declared: list[Declared], *, has_blocks: bool) -> None:
    roles = {rule.name: spec.role for rule, spec in declared}
    if len(roles) < len(declared):
        ((name, _),) = Counter(rule.name for rule, _ in declared).most_common(1)
        raise RecipeError(f"inputs: {name} is listed twice. An input belongs to one modality.")
    if "predictor" not in roles.values() and not has_blocks:
        raise RecipeError("inputs: list at least one predictor, such as `mmse: {column: MMSE}`.")
    for name in {name for _, spec in declared for name in spec.adjust_for}:
        if roles.get(name) != "covariate":
            raise RecipeError(
                f"inputs: `adjust_for` names {name}, so list it as an input with `role: covariate`."
            )


def inputs_of_model(recipe: Recipe, rules: Sequence[Input], columns: Columns) -> list[Declared]:
    """A finished model's inputs, in the columns and codes that the recipe gives for this table."""
    declared = []
    for rule in rules:
        spec = recipe.spec_of(rule.name, rule.modality)
        if spec.column or not rule.coding or rule.coding.column not in columns.headers:
            rule = replace(rule, coding=None)
        if spec.supported and rule.is_numeric:  # the recipe can narrow the model's range, never widen it
            low, high = rule.supported or spec.supported
            narrowed = max(low, spec.supported[0]), min(high, spec.supported[1])
            if narrowed[0] > narrowed[1]:
                raise RecipeError(f"inputs: the model supports {rule.name} only from {low:g} to {high:g}.")
            rule = replace(rule, supported=narrowed)
        declared.append(_with_coding(rule, spec))
    return declared


def _with_coding(rule: Input, spec: InputSpec) -> Declared:
    if not (spec.column or spec.map or spec.missing_codes):
        return Declared(rule, spec)
    meanings = {str(code): str(value) if rule.values else value for code, value in spec.map.items()}
    for value in meanings.values():
        if RecordSchema([rule]).load({rule.name: value})[1]:
            raise RecipeError(f"inputs: `map` gives {value!r}, but {rule.invalid_message}")
    coding = Coding(spec.column or rule.name, meanings, as_codes(spec.missing_codes))
    return Declared(replace(rule, coding=coding), spec)


def read_input(columns: Columns, declared: Declared, recipe: Recipe, *, is_finished: bool) -> Floats | None:
    """None where the table may lack the column and does: a cohort without ages can still be 65 and over."""
    rule = declared.rule
    may_lack = (rule.role == "eligibility" or (is_finished and rule.optional)) and not declared.spec.column
    # An outcome column called `dementia` is what happened later, not the input of that name.
    is_outcome = header_key(declared.column) in map(header_key, recipe.outcome.columns)
    # In a cohort, a column such as "Dementia dx" is as likely to be what happened later.
    is_sign = rule.name == KNOWN_DEMENTIA or rule.name in DIAGNOSIS_INPUTS
    if declared.column not in columns.headers and not (rule.coding or is_sign):
        found = columns.by_usual_name(rule, recipe.outcome.columns)
        if found is not None and not np.isnan(found).all():
            return found
    if may_lack and (is_outcome or declared.column not in columns.headers):
        return None
    values = columns.encoded(declared.column, rule)
    if np.isnan(values).all() and not may_lack and not rule.optional:
        raise RecipeError(f"Column {declared.column} is empty. Remove the input {rule.name}.")
    return values
