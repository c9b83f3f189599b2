"""Failures of training that the analyst can put right."""

from dementia_risk.errors import DementiaRiskError


class RecipeError(DementiaRiskError):
    """The recipe is malformed, or does not fit the table."""


class CohortError(DementiaRiskError):
    """The cohort cannot answer the recipe's question."""


class ExportRefusedError(DementiaRiskError):
    """The model was evaluated but is not fit to be served."""


def some_of(names: list[str]) -> str:
    """The first five names for a message, and a count of the rest."""
    listed = ", ".join(names[:5])
    return f"{listed} and {len(names) - 5:,} more" if len(names) > 5 else listed
