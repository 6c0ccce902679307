"""Rendering boards for the terminal, Markdown, CSV and the HTML page."""
