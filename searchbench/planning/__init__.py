"""A session's cases, their estimated cost, and the checks before anything is spent."""
