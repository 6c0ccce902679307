"""A run's files: the manifest, the index of recorded cases, and the trial records."""
