"""The fixed agent: one tool loop, the same for every row."""
