"""Figures computed from held-out predictions."""
