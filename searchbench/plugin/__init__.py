"""The pytest plugin. A suite loads it with `-p searchbench.plugin`; no other project ever does.

This module imports nothing, because `rootdir_check` is loaded in every pytest run. That also imports
it before pytest could rewrite its asserts, of which it has none: PYTEST_DONT_REWRITE.
"""

pytest_plugins = ["searchbench.plugin.options", "searchbench.plugin.fixtures", "searchbench.plugin.setup"]
