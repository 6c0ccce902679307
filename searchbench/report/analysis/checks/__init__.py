"""Checks on a verdict: of the judges, and with the questions weighted, corrected or left out."""
