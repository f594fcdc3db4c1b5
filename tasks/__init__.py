"""The steps of the method, as plain functions."""
