"""Rendering blocks as HTML, Markdown, Plotly figures and PNG images."""
