"""One module per command of the base install."""
