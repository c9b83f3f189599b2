"""One module per command of the `train` extra."""
