"""`searchbench dataset generate`: questions that a model writes."""
