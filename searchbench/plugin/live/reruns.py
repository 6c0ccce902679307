"""Keep pytest-rerunfailures away from cases.

A second run of a case replays the error that the first recorded, and a recorded error is an xfail. Only
`--retry-errors` pays for a case again.
"""

from typing import Any

import pytest

from searchbench.plugin.collection import case_of


class NoReruns:
    def pytest_report_header(self, config: pytest.Config) -> list[str]:
        asked = any(getattr(config.option, name, None) for name in ("reruns", "force_reruns"))
        return ["searchbench: --reruns leaves cases alone; --retry-errors runs them again"] if asked else []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> object:
        if case_of(item) is None:
            return None
        runner: Any = item.config.pluginmanager.get_plugin("runner")
        return runner.pytest_runtest_protocol(item, nextitem)
