"""Exports, frozen archives and the status of a workspace."""
