"""Running a session and its cases, and storing their results."""
