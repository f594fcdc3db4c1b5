"""Scoring pairs of premise and hypothesis, with stored results."""
