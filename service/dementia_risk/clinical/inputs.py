"""The rules for one input, as data. Record checks, table checks and the dashboard's form all read them."""

import math
from typing import Any, Literal

import numpy as np

from dementia_risk.clinical.derivation import Derivation
from dementia_risk.strict_struct import StrictStruct

Value = bool | int | float | str
InputType = Literal["number", "integer", "boolean", "category"]
Range = tuple[float, float]

# Bounds a number with no stated range, so that no product of inputs overflows in a graph.
ANY_NUMBER: Range = (-1e15, 1e15)


class Histogram(StrictStruct, frozen=True):
    """Shares of the training population. A value equal to an edge falls in the bin above it."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]
    missing_share: float = 0.0


class Coding(StrictStruct, frozen=True):
    """How a site's own export writes an input."""

    column: str
    map: dict[str, Value] = {}
    missing_codes: tuple[str, ...] = ()


class Input(StrictStruct, frozen=True, kw_only=True):
    name: str
    type: InputType
    label: str
    unit: str | None = None
    help: str | None = None
    # An `eligibility` input decides who is scored and what is said, and never reaches the graph.
    role: Literal["predictor", "eligibility"] = "predictor"
    optional: bool = False
    # What the graph takes when the input is missing; null where training learned what missing means.
    default: Value | None = None
    values: tuple[str, ...] = ()
    valid: Range | None = None
    supported: Range | None = None
    # What training saw. A supported value outside it is scored, with a warning.
    trained: Range | None = None
    # Categories or answers that nobody had in training, and for which there is no basis to score.
    unseen: tuple[Value, ...] = ()
    # "Ages 60 to 79" includes a patient of 79.9.
    completed_years: bool = False
    chart: Derivation | None = None
    coding: Coding | None = None
    distribution: Histogram | None = None
    # Such as `genetics` or `mri`: contributions are also summed over the inputs that share one.
    modality: str | None = None

    def __post_init__(self) -> None:
        if (self.type == "category") != bool(self.values):
            raise ValueError(f"{self.name}: a category needs `values`, and no other type takes them")
        for bounds in (self.valid, self.supported, self.trained):
            if bounds and not (self.is_numeric and bounds[0] <= bounds[1]):
                raise ValueError(f"{self.name}: a range is [lowest, highest], for numbers and integers only")

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "integer")

    @property
    def allowed(self) -> str:
        """What a caller may send, to follow "must be"."""
        if self.type == "boolean":
            return "true or false"
        if self.type == "category":
            # Quoted where it could be mistaken for a number.
            return "one of " + ", ".join(f'"{text}"' if text[:1].isdigit() else text for text in self.values)
        kind = "a whole number" if self.type == "integer" else "a number"
        return f"{kind} from {self.describe_range(self.valid or ANY_NUMBER)}"

    @property
    def invalid_message(self) -> str:
        return f"{self.name} must be {self.allowed}."

    def describe_range(self, bounds: Range) -> str:
        """Such as "60 to 79 years"."""
        return f"{bounds[0]:.10g} to {bounds[1]:.10g}" + (f" {self.unit}" if self.unit else "")

    def encode(self, value: Value) -> float:
        """A valid value as a graph takes it: a category's position, or 0 and 1 for no and yes."""
        return float(self.values.index(str(value)) if self.values else value)

    def decode(self, value: float) -> Value | None:
        """The reverse of `encode`. NaN is a missing value."""
        if math.isnan(value):
            return None
        if self.type == "boolean":
            return bool(value)
        if self.values:
            return self.values[int(value)]
        return int(value) if value.is_integer() else value

    def is_invalid(self, values: Any) -> Any:
        """Which of a column of encoded values are impossible. A missing one is not."""
        low, high = self.valid or ANY_NUMBER
        invalid = (values < low) | (values > high)
        if self.type == "integer":
            invalid |= np.floor(values) < values
        return invalid
