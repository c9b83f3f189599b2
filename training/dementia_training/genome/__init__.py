"""Genome-wide genotypes in a cohort: quality filters and association tests inside each training fold."""
