"""The parts of a recipe that describe its inputs: one by one, and as modalities."""

import fnmatch
import math
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from dementia_risk.clinical.derivation import Derivation
from dementia_risk.clinical.inputs import InputType, Range, Value
from dementia_risk.model.manifest import Probability
from dementia_risk.strict_struct import StrictStruct

Codes = Value | tuple[Value, ...]


class InputSpec(StrictStruct, frozen=True, kw_only=True):
    """Whatever is unset comes from the shared vocabulary or the cohort."""

    column: str | None = None
    map: dict[Any, Value] = {}
    missing_codes: tuple[Value, ...] = ()
    type: InputType | UnsetType = UNSET
    label: str | UnsetType = UNSET
    unit: str | UnsetType | None = UNSET
    help: str | UnsetType | None = UNSET
    values: tuple[str | int | float, ...] | UnsetType = UNSET
    valid: Range | UnsetType = UNSET
    supported: Range | UnsetType = UNSET
    chart: Derivation | UnsetType | None = UNSET
    # A covariate, such as the site or head size, only serves the inputs that are adjusted for it.
    role: Literal["predictor", "eligibility", "covariate"] = "predictor"
    optional: bool | UnsetType = UNSET
    default: Value | None = None
    monotone: Literal["increasing", "decreasing"] | None = None
    # Values beyond count as the bound, as in a survey that records every age from 80 as 80.
    cap: Range | None = None
    # The learner sees log2(1 + value), as suits raw intensities.
    log: bool = False
    adjust_for: tuple[str, ...] = ()


class Bounds(StrictStruct, frozen=True):
    at_least: float = -math.inf
    at_most: float = math.inf
    missing_codes: tuple[Value, ...] = ()


Condition = Codes | Bounds


class Selection(StrictStruct, frozen=True):
    method: str
    keep: Annotated[int, Meta(ge=1)] = 20
    adjusted_p: Probability | None = None
    log_fold_change: Annotated[float, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        has_limits = self.adjusted_p is not None or self.log_fold_change is not None
        if has_limits and self.method not in ("limma", "sam", "sam-wilcoxon"):
            raise ValueError("`adjusted_p` and `log_fold_change` go with limma, sam and sam-wilcoxon")


class GenotypeFilters(StrictStruct, frozen=True, kw_only=True):
    variant_missing: Probability = 0.05
    person_missing: Probability = 0.1
    minor_allele_frequency: Annotated[float, Meta(ge=0, le=0.5)] = 0.01
    hardy_weinberg_p: Probability = 1e-6
    ancestry_components: Annotated[int, Meta(ge=0, le=40)] | None = None
    p_value: Probability = 0.05
    keep: Annotated[int, Meta(ge=1, le=10_000)] = 50


class Modality(StrictStruct, frozen=True, kw_only=True):
    """Inputs of one kind, from the cohort's table or from a `file` with a row per person."""

    inputs: dict[str, InputSpec | None] = {}
    genotypes: GenotypeFilters | None = None
    file: str | None = None
    sheet: str | None = None
    probes: str | None = None
    # The columns that name the person: in the file, and in the cohort's table.
    id: str | None = None
    person: str | None = None
    where: dict[str, Condition] = {}
    select: Selection | None = None
    impute: Literal["mean", "neighbours"] | None = None
    genetic: bool = False
    # Tests that went into the diagnosis flatter a model of it, so they are reported apart.
    in_diagnosis: bool = False

    def __post_init__(self) -> None:
        if bool(self.inputs) == bool(self.genotypes):
            raise ValueError("a modality needs either `inputs` or `genotypes: {}`")
        if any(spec and spec.role == "covariate" for spec in self.inputs.values()):
            raise ValueError("a covariate serves every modality, so list it under the recipe's own `inputs`")
        if not self.file and any((self.genotypes, self.sheet, self.probes, self.id, self.person, self.where)):
            raise ValueError("`genotypes`, `sheet`, `probes`, `id`, `person` and `where` go with a `file`")
        if self.genotypes and (self.sheet or self.probes or self.id or self.where):
            raise ValueError("`sheet`, `probes`, `id` and `where` are for tables, not `genotypes`")


def is_pattern(name: str) -> bool:
    """Whether a name, such as `gene_*`, stands for several columns."""
    return "*" in name


def matches(header: str, pattern: str) -> bool:
    """Whether a header fits a pattern, in any case of letters."""
    return fnmatch.fnmatchcase(header.lower(), pattern.lower())
