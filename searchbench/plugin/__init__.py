"""The pytest plugin. A suite loads it with `-p searchbench.plugin`; no other project ever does.

This module imports nothing, because `stray` below it is loaded in every pytest run.
"""

pytest_plugins = ["searchbench.plugin.options", "searchbench.plugin.fixtures", "searchbench.plugin.setup"]
