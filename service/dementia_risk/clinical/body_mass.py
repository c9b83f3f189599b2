"""BMI from height and weight, and the ranges for typed and charted values. A table has its own ranges."""

from typing import Any

from dementia_risk.clinical.inputs import Input

# Outside these ranges, an adult's value was recorded under the wrong unit.
HEIGHT = Input(name="height_cm", type="number", label="Height", unit="cm", valid=(100, 230), optional=True)
WEIGHT = Input(name="weight_kg", type="number", label="Weight", unit="kg", valid=(20, 350), optional=True)


def body_mass_index(kilograms: Any, metres: Any) -> Any:
    """The BMI of one patient, or of columns of them."""
    return kilograms / metres**2
