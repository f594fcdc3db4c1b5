"""Collecting labels: imports, sheets, agreement and the labelling page's queue."""
