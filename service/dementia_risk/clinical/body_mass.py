"""The one rule for BMI from height and weight, whether they are typed, in a table or in a chart."""

from typing import Any

from dementia_risk.clinical.inputs import Input

# Outside these ranges, an adult's value was recorded under the wrong unit.
HEIGHT = Input(name="height_cm", type="number", label="Height", unit="cm", valid=(100, 230), optional=True)
WEIGHT = Input(name="weight_kg", type="number", label="Weight", unit="kg", valid=(20, 350), optional=True)


def body_mass_index(kilograms: Any, metres: Any) -> Any:
    """The BMI of one patient, or of columns of them."""
    return kilograms / metres**2
