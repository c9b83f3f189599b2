"""The only place that decides status, advice and which answer leads."""
