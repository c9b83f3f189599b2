"""Offline training: from a recipe and a cohort to a validated model folder."""

import dementia_risk  # noqa: F401  (turns onnxruntime's telemetry off before anything can import it)
