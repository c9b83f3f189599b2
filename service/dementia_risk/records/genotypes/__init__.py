"""Genotype files, and what is read from them: APOE, polygenic scores and single variants."""
