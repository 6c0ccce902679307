"""Find which web search API your agent should use, and whether the difference is real."""
