"""The report, described once and drawn twice: as a page with Plotly, and as Prefect artifacts."""
