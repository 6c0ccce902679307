"""Derive the demo's pages and questions from the `pytickersymbols` package: `python -m scripts.demo_data`."""
