"""The views: one blueprint for each family of routes."""
