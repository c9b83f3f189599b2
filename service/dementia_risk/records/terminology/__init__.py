"""Says what the codes, names and units in a chart mean."""
