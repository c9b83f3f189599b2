"""The people that a recipe studies: their inputs, outcomes and weights."""

from dementia_training.cohort.cohort import Cohort, Rows
from dementia_training.cohort.reading import read_cohort

__all__ = ["Cohort", "Rows", "read_cohort"]
