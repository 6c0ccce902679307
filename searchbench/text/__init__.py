"""Normalizing and matching words and addresses, and splitting text into passages, claims and citations."""
