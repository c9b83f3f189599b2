"""Failures of training that the analyst can put right."""

from dementia_risk.errors import DementiaRiskError


class RecipeError(DementiaRiskError):
    """The recipe is malformed, or does not fit the table."""


class CohortError(DementiaRiskError):
    """The cohort cannot answer the recipe's question."""


class ExportRefusedError(DementiaRiskError):
    """The model was evaluated but is not fit to be served."""
