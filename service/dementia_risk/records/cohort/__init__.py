"""Cohorts from charts: each person's inputs before an index date, and what happened from then on."""

from dementia_risk.records.cohort.design import Design
from dementia_risk.records.cohort.extraction import Extracted, extract_cohort

__all__ = ["Design", "Extracted", "extract_cohort"]
