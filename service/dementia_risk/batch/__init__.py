"""Screening of whole populations."""
