"""The entry point's former name, which an editable install keeps until it is installed again."""

from searchbench.plugin.rootdir_check import pytest_load_initial_conftests

__all__ = ["pytest_load_initial_conftests"]
