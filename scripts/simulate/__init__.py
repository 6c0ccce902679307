"""Measure the error rates and the power of the boards' statistics, on scores whose truth is known."""

import os

# The matrices are small: more threads would double the CPU time and save little.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
