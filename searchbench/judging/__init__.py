"""Judges: the rubrics that they are given, and the panel that asks them."""
