"""A board in words: its conclusions, what to buy, its notes, and its line of the overview."""
