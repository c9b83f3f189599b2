"""Failures that the user can put right. Each message names the thing, the cause and the remedy."""


class DementiaRiskError(Exception):
    """Shown to the user as it is, without a traceback."""


class ModelError(DementiaRiskError):
    """A model folder cannot be opened."""


class SettingsError(DementiaRiskError):
    """A setting is malformed or unsafe."""


class DataError(DementiaRiskError):
    """A file, table or chart cannot be read without guessing."""
