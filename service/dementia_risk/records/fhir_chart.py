"""The public entry point that reads one patient's FHIR chart."""

from dementia_risk.records.fhir.chart import read_chart

__all__ = ["read_chart"]
