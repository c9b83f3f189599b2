"""The columns that sort people rather than predict: where and when they were seen, age and sex."""

import datetime
import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.model.cells import encode_column
from dementia_risk.model.graph import Floats
from dementia_training.cohort.columns import Columns
from dementia_training.errors import RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.spec import ValidationSpec

DEMOGRAPHIC_COLUMNS = {"age": ("age",), "sex": ("sex", "gender", "male", "female")}
AGE_GROUPS = {0: "under 65", 65: "65 to 74", 75: "75 to 84", 85: "85 and over"}
MOST_SUBGROUPS = 50
NOT_RECORDED = "not recorded"
MOST_APOE_CODES = 12
# The gene, NACC's name for it, and its two variants by rsID and in both builds; not the protein or a note.
_APOE = re.compile(
    r"(?i)(apo[_. -]?e([_. -]?(e?[24]|carrier|status|geno(type)?|count|alleles?|copies|a?[12]))*"
    r"|naccne4s|naccapoe|(rs429358|rs7412|chr19_(44908684|44908822|45411941|45412079))(_\w+)?)$"
)

Read = dict[str, tuple[Input, Floats]]


def required_labels(columns: Columns, name: str, what: str) -> NDArray[np.str_]:
    """A column's text. Raises `CohortError` at an empty cell, which should name `what`."""
    labels = columns.labels(name)
    columns.refuse_any(name, labels == "", f"must name {what} on every row", "Fill it in or remove the row.")
    return labels


def read_split_key(columns: Columns, spec: ValidationSpec) -> NDArray | None:
    """Each row's site, or whether it is dated from `test_from` onwards."""
    if spec.column is None:
        return None
    labels = required_labels(columns, spec.column, "a site" if spec.method == "by-site" else "a date")
    if spec.test_from is None:
        return labels
    if not isinstance(spec.test_from, datetime.date):
        return columns.numbers(spec.column, None) >= spec.test_from
    dates = pl.Series(labels).str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%Y-%m-%d", strict=False)
    columns.refuse_any(
        spec.column,
        dates.is_null().to_numpy(),
        "must hold dates as YYYY-MM-DD, since 01/02 could be January or February",
        "Save the dates in that form.",
    )
    return (dates >= spec.test_from).to_numpy()


def read_demographics(frame: pl.DataFrame, inputs: Read) -> Read:
    """Age and sex, from the recipe's inputs or else from columns that plainly hold them."""
    found = {}
    for name, headers in DEMOGRAPHIC_COLUMNS.items():
        among_inputs = [read for key, read in inputs.items() if key.lower() in headers]
        if among_inputs:
            found[name] = among_inputs[0]
            continue
        columns = Columns(frame, headers)
        for header in columns.headers:
            codes = tuple(code for code in np.unique(columns.labels(header)).tolist() if code)
            rules = [vocabulary()[name]]
            if name == "sex" and len(codes) == 2:
                rules.append(Input(name=header, type="category", label=header, values=codes))
            for rule in rules:
                values, invalid = encode_column(columns.cells(header), rule)
                if not invalid.any() and not np.isnan(values).all():
                    found.setdefault(name, (rule, values))
    return found


def is_apoe(name: str) -> bool:
    """Whether an input of this name holds the APOE genotype."""
    return bool(_APOE.match(name))


def read_apoe(columns: Columns) -> list[tuple[Input, Floats]]:
    """From columns that plainly hold it, as a genotype, a count of e4 alleles or a yes or no."""
    found = []
    for header in filter(is_apoe, columns.frame.columns):
        labels = Columns(columns.frame[[header]], [header]).labels(header)
        if 2 <= len(codes := np.unique(labels[labels != ""])) <= MOST_APOE_CODES:
            rule = Input(name=header, type="category", label=header, values=tuple(codes.tolist()))
            found.append((rule, np.where(labels == "", np.nan, codes.searchsorted(labels))))
    return found


def read_subgroups(
    columns: Columns, recipe: Recipe, inputs: Read, demographics: Read
) -> dict[str, NDArray[np.str_]]:
    """Each row's label by sex, age group, site and the recipe's `subgroups`."""
    subgroups = {}
    if "sex" in demographics:
        subgroups[demographics["sex"][0].name] = _input_labels(*demographics["sex"])
    if "age" in demographics and np.nanmedian(age := demographics["age"][1]) > 18:
        subgroups["age"] = age_groups(age)
    sites = [recipe.validation.column] if recipe.validation.method == "by-site" else []
    for name in filter(None, [*recipe.subgroups, *sites]):
        if name not in subgroups:
            labels = _input_labels(*inputs[name]) if name in inputs else columns.labels(name)
            subgroups[name] = np.where(labels == "", NOT_RECORDED, labels)
            if name not in sites and len(np.unique(labels)) > MOST_SUBGROUPS:
                raise RecipeError(f"subgroups: {name} has over {MOST_SUBGROUPS} values. Group them first.")
    return subgroups


def age_groups(age: Floats) -> NDArray[np.str_]:
    """The name of each age's group."""
    names = np.array(list(AGE_GROUPS.values()))
    return np.where(np.isnan(age), NOT_RECORDED, names[np.digitize(age, list(AGE_GROUPS)[1:])])


def _input_labels(rule: Input, values: Floats) -> NDArray[np.str_]:
    def label(level: float) -> str:
        if np.isnan(level):
            return NOT_RECORDED
        return f"{level:g}" if rule.is_numeric else (rule.values or ("no", "yes"))[int(level)]

    levels, at = np.unique(values, return_inverse=True)
    return np.array([label(level) for level in levels])[at]
