"""Reads OMOP CDM tables into timelines."""
