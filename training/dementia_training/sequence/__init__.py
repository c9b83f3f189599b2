"""Models of the whole coded record, trained on OMOP tables (Ljubic et al., 2020)."""
