"""The spend cap, the log of what a run has spent, and models' prices."""
