"""Collect the session's cases: one parametrized pytest item each, with its markers."""

from collections.abc import Generator, Iterable, Iterator
from functools import cache
from typing import Any

import pytest

from searchbench.benchmarks.registry import benchmarks, built_in
from searchbench.config.suite import LATER_BENCHMARKS
from searchbench.planning.case import Case
from searchbench.planning.spec import SessionSpec
from searchbench.search.row import Row
from searchbench.storage.case_key import CONTRACT

_PARAMETER = "_searchbench_case"
_MARKED_KINDS = ("search", "answer")
"""The kinds of row whose provider is a marker."""


def case_of(item: pytest.Item) -> Case | None:
    callspec = getattr(item, "callspec", None)
    return callspec.params.get(_PARAMETER) if callspec else None


def add_markers(config: pytest.Config, rows: Iterable[Row]) -> None:
    markers = {row.provider: f"the rows of {row.provider}" for row in rows if row.kind in _MARKED_KINDS}
    markers |= {mode.name: "a mode" for benchmark in benchmarks().values() for mode in benchmark.modes}
    markers |= {f"{name}(*modes)": benchmark.summary for name, benchmark in benchmarks().items()}
    markers |= {
        CONTRACT: "check that each adapter works, and score nothing",
        "provider": "every searchbench case",
        "control": "the oracle and the null, which check a board",
        "paid": "costs money when it runs live",
    }
    known = set(config.getini("markers"))
    for line in (f"{name}: {text}" for name, text in markers.items()):
        if line not in known:
            config.addinivalue_line("markers", line)


class Collection:
    def __init__(self, spec: SessionSpec) -> None:
        self._spec = spec
        self._taken: dict[tuple[str, str], str] = {}

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        marker = _benchmark_marker(metafunc.definition)
        if marker is None or _PARAMETER not in metafunc.fixturenames:
            return
        cases = [case for case in self._spec.by_id.values() if case.benchmark == marker.name]
        cases = [case for case in cases if not marker.args or case.mode in marker.args]
        # Older suites may ask for the agent in any mode of a built-in benchmark.
        is_users = marker.name in benchmarks() and marker.name not in built_in()
        test = metafunc.definition.nodeid
        for name, mode in {(case.benchmark, case.mode) for case in cases}:
            if (other := self._taken.setdefault((name, mode), test)) != test:
                message = f"{other} and {test} would both pay for {name} {mode}; keep one of them."
                pytest.fail(message, pytrace=False)
            # Otherwise the plan, the key check and the consent would leave the model out.
            if is_users and "agent" in metafunc.fixturenames and not benchmarks()[name].mode(mode).uses_agent:
                pytest.fail(f"{test} uses the agent; give its mode `uses_agent=True`.", pytrace=False)
        if cases:
            params = [pytest.param(case, id=case.id, marks=self._marks(case)) for case in cases]
            metafunc.parametrize(_PARAMETER, params)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        """Drop the test of a benchmark that has no cases in this session, rather than skip it."""
        made = yield
        return [item for item in made if not _lacks_cases(item)] if isinstance(made, list) else made

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        """Restore the controls of the cases that `-k` and `-m` kept: a board without them is unchecked."""
        scored = {item: case for item in items if (case := case_of(item)) and case.scored}
        if len({case.id for case in scored.values()}) < len(scored):
            raise pytest.UsageError(
                "A benchmark's test has parameters of its own, so cases would be paid for twice."
            )
        yield
        kept = set(items)
        controls = {item for item, case in scored.items() if self._spec.row(case).is_control}
        places = {_place(case) for item, case in scored.items() if item in kept and item not in controls}
        if back := {item for item in controls - kept if _place(scored[item]) in places}:
            others = [item for item in items if item not in scored]
            items[:] = [item for item in scored if item in kept or item in back] + others
            if terminal := config.pluginmanager.get_plugin("terminalreporter"):
                deselected = terminal.stats.get("deselected", [])
                deselected[:] = [item for item in deselected if item not in back]
        items[:] = list(self._thin_unrecorded(items))

    def _thin_unrecorded(self, items: list[pytest.Item]) -> Iterator[pytest.Item]:
        """Keep one unrecorded case per row and board, which tells the controller that it is selected."""
        seen = set()
        for item in items:
            if (case := case_of(item)) and case.id in self._spec.unrecorded:
                if (row := (*case.board, case.row)) in seen:
                    continue
                seen.add(row)
            yield item

    def _marks(self, case: Case) -> list[pytest.MarkDecorator]:
        row = self._spec.row(case)
        names = [("provider", True), ("paid", case.paid), ("control", row.is_control)]
        names += [(case.mode, case.scored), (row.provider, row.kind in _MARKED_KINDS)]
        marks = [_mark(name) for name, applies in names if applies]
        if case.skip_reason:
            marks.append(pytest.mark.skip(reason=case.skip_reason))
        return marks


@cache
def _mark(name: str) -> pytest.MarkDecorator:
    mark: pytest.MarkDecorator = getattr(pytest.mark, name)
    return mark


def _benchmark_marker(node: pytest.Item | pytest.Collector) -> pytest.Mark | None:
    names = {CONTRACT, *benchmarks()}
    marks = (mark for mark in node.iter_markers() if mark.name in names)
    return min(marks, key=lambda mark: mark.name in LATER_BENCHMARKS, default=None)


def _lacks_cases(item: pytest.Item) -> bool:
    takes_a_case = _PARAMETER in getattr(item, "fixturenames", ())
    return takes_a_case and not case_of(item) and _benchmark_marker(item) is not None


def _place(case: Case) -> tuple[str, str, str, int]:
    return case.dataset, case.mode, case.question, case.trial
