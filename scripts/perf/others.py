"""Run the other side of each comparison."""

import shutil
from pathlib import Path

import orjson

from scripts.perf import content, servers
from scripts.perf.process import ROOT, Usage, python
from scripts.perf.suite import check_work


class Stock:
    """A suite of the tests in with_vcrpy.py."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        shutil.copy(ROOT / "scripts/perf/with_vcrpy.py", folder / "test_stock.py")

    def record(self, running: servers.Servers, cases: int) -> None:
        _write_questions(self._folder, cases)
        self._pytest(running, "once")
        check_work(running.tally(), cases)

    def replay(self, running: servers.Servers) -> Usage:
        usage = self._pytest(running, "none")
        check_work(running.tally(), 0)
        return usage

    def cassettes(self) -> list[Path]:
        return sorted(self._folder.glob("cassettes/*.yaml"))

    def _pytest(self, running: servers.Servers, mode: str) -> Usage:
        return python("-m", "pytest", "-q", folder=self._folder, env=running.env | {"RECORD_MODE": mode})


def run_inspect(folder: Path, running: servers.Servers, cases: int, in_flight: int) -> Usage:
    _write_questions(folder, cases)
    usage = python("-m", "scripts.perf.with_inspect", str(in_flight), folder=folder, env=running.env)
    check_work(running.tally(), cases)
    return usage


def _write_questions(folder: Path, cases: int) -> None:
    questions = [content.question(number) for number in range(1, cases + 1)]
    (folder / "questions.json").write_bytes(orjson.dumps(questions))
