"""An MCP server as a row: its settings, the arguments of its tools, and what their results mean."""
