"""One module for each thing that an analyst can ask for: train, validate, recalibrate and compare."""
