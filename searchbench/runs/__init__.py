"""Runs: what is stored, which cases a session holds, and one case while it is measured."""
