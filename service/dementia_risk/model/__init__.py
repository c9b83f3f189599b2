"""A model folder and the rules for a clinical number. Imports no other part of the package."""
