"""What a benchmark is, the registry that finds them, and the built-in ones."""
