"""Fits a whole pipeline on training rows, and tests it on the people who were held out."""
