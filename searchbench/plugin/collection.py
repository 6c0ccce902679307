"""Turn the job's cases into pytest's: one parametrized item each, with its markers."""

from collections.abc import Generator, Iterable, Iterator
from functools import cache
from typing import Any

import pytest

from searchbench.benchmarks.registry import benchmarks, built_in
from searchbench.planning.case import Case
from searchbench.planning.contract import ContractCase
from searchbench.planning.spec import SessionSpec
from searchbench.storage.case_key import CONTRACT

_PARAMETER = "_searchbench_case"


def case_of(item: pytest.Item) -> Case | None:
    callspec = getattr(item, "callspec", None)
    return callspec.params.get(_PARAMETER) if callspec else None


def add_markers(config: pytest.Config, providers: Iterable[str]) -> None:
    markers = {name: f"the rows of {name}" for name in providers}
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
        cases = [
            case
            for case in self._spec.by_id.values()
            if case.benchmark == marker.name and (not marker.args or case.mode in marker.args)
        ]
        test = metafunc.definition.nodeid
        for board in {(case.benchmark, case.mode) for case in cases}:
            if (other := self._taken.setdefault(board, test)) != test:
                message = f"{other} and {test} would both pay for {' '.join(board)}; keep one of them."
                pytest.fail(message, pytrace=False)
            # The plan, the keys and the consent would leave the model out. Older suites may do as they did.
            is_own = marker.name in benchmarks() and marker.name not in built_in()
            if (
                is_own
                and "agent" in metafunc.fixturenames
                and not benchmarks()[board[0]].mode(board[1]).uses_agent
            ):
                pytest.fail(f"{test} uses the agent; give its mode `uses_agent=True`.", pytrace=False)
        if cases:
            params = [pytest.param(case, id=case.id, marks=self._marks(case)) for case in cases]
            metafunc.parametrize(_PARAMETER, params)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        """A benchmark with no cases in this session is not a skipped test; it is no test."""
        made = yield
        if not isinstance(made, list):
            return made
        return [
            item
            for item in made
            if case_of(item)
            or not (_benchmark_marker(item) and _PARAMETER in getattr(item, "fixturenames", ()))
        ]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        """Add the controls back for whatever `-k` and `-m` kept: a board without them is unchecked."""
        collected = [(item, case) for item in items if (case := case_of(item)) and case.scored]
        if len({case.id for _, case in collected}) < len(collected):
            raise pytest.UsageError(
                "A benchmark's test has parameters of its own, so cases would be paid for twice."
            )
        yield
        kept = set(items)
        places = {
            _place(case) for item, case in collected if item in kept and not self._spec.row(case).is_control
        }
        back = {
            item
            for item, case in collected
            if item not in kept and self._spec.row(case).is_control and _place(case) in places
        }
        if back:
            ours = [item for item, _ in collected if item in kept or item in back]
            items[:] = ours + [item for item in items if not ((case := case_of(item)) and case.scored)]
            if terminal := config.pluginmanager.get_plugin("terminalreporter"):
                deselected = terminal.stats.get("deselected", [])
                deselected[:] = [item for item in deselected if item not in back]
        items[:] = list(self._one_unrecorded_a_row(items))

    def _one_unrecorded_a_row(self, items: list[pytest.Item]) -> Iterator[pytest.Item]:
        """One skip tells the controller that the row is selected on that board."""
        seen = set()
        for item in items:
            if (case := case_of(item)) and case.id in self._spec.unrecorded:
                if (row := (case.dataset, case.mode, case.row)) in seen:
                    continue
                seen.add(row)
            yield item

    def _marks(self, case: Case) -> list[pytest.MarkDecorator]:
        row = self._spec.row(case)
        names = ["provider", *["paid"] * case.paid, *["control"] * row.is_control, *[case.mode] * case.scored]
        marks = [_mark(name) for name in names + [row.provider] * (row.kind in ("search", "answer"))]
        if isinstance(case, ContractCase) and case.skip_reason:
            marks.append(pytest.mark.skip(reason=case.skip_reason))
        if case.id in self._spec.unrecorded:
            marks.append(pytest.mark.skip(reason=f"{case.row} has cases that are not recorded"))
        return marks


@cache
def _mark(name: str) -> pytest.MarkDecorator:
    mark: pytest.MarkDecorator = getattr(pytest.mark, name)
    return mark


def _benchmark_marker(node: pytest.Item | pytest.Collector) -> pytest.Mark | None:
    return next(
        (mark for mark in node.iter_markers() if mark.name == CONTRACT or mark.name in benchmarks()), None
    )


def _place(case: Case) -> tuple[str, str, str, int]:
    return case.dataset, case.mode, case.question, case.trial
