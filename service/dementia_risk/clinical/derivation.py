"""How an input derives from a patient's timeline of dated, coded events."""

from dementia_risk.strict_struct import StrictStruct


class Age(StrictStruct, frozen=True, tag_field="kind", tag="age"):
    """Completed years on the day of assessment."""


class Sex(StrictStruct, frozen=True, tag_field="kind", tag="sex"):
    """`female` or `male`, as the chart records it."""


class Latest(StrictStruct, frozen=True, tag_field="kind", tag="latest"):
    """The latest exact value of a code set within a look-back, in a UCUM unit."""

    code_set: str
    unit: str | None = None
    within_years: int | None = None
    not_inpatient: bool = False


class Present(StrictStruct, frozen=True, tag_field="kind", tag="present"):
    """Whether any of the code sets occurs within a look-back."""

    code_sets: tuple[str, ...]
    within_years: int | None = None


Derivation = Age | Sex | Latest | Present
