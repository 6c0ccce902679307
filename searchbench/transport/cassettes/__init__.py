"""Cassettes: their file format, their folder, and playing and matching their calls."""
