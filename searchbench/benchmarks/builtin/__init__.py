"""The built-in benchmarks, one module or folder each."""
