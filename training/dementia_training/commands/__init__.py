"""One module per command of the `train` extra, with their shared options and printing."""
