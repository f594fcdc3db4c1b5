"""The report's content, as blocks."""
