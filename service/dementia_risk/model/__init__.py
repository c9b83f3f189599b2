"""A model folder and the rules for a clinical number. Of this package it imports only `errors`."""
