"""Which cases a session holds, what they will cost, and the checks before anything is spent."""
