"""Measure the ratios in docs/performance.md: `python -m scripts.perf [LINE ...]`."""
