"""Written reports as tools for a model, which `searchbench mcp` serves."""
