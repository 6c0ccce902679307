"""Reading questions from the files in which people keep them, and hashing their content."""
