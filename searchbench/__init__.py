"""Find which web search API your agent should use, and whether the difference is real.

The names in `_public` are the public ones, and are imported from here. All else may change in any release.
"""

import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from searchbench._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Loaded at first use, because pytest imports this package at the start of every project's run.
        # `from searchbench import errors` asks here too, perhaps while `_public` is itself being imported.
        if name == "__all__" or not (name.startswith("_") or importlib.util.find_spec(f"{__name__}.{name}")):
            return getattr(importlib.import_module("searchbench._public"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
