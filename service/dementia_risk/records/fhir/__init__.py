"""Reads FHIR R4 Bundles and Bulk exports into timelines."""
