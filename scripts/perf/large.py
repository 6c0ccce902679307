"""A run of many small cases, and the sessions on it that have little to do."""

import shutil
from pathlib import Path

from scripts.perf import content
from scripts.perf.process import ROOT, Unmeasured, Usage, python
from scripts.perf.servers import Servers
from scripts.perf.suite import Suite

_ROWS = 10


class SearchRun:
    """Each case is one search of `lookup`. Its answer is a word from a hit of the first row."""

    def __init__(self, folder: Path, cases: int) -> None:
        self._folder, self._cases = folder, cases
        Suite(folder)
        shutil.copy(ROOT / "benchmarks" / "test_lookup.py", folder / "benchmarks")
        lines = ["question,answer"]
        for question in map(content.question, range(1, cases // _ROWS + 1)):
            words = content.search_reply(question, 0)["results"][2]["title"].split()
            lines.append(f"{question},{max([*words, 'Answer'], key=len)}")
        (folder / "facts.csv").write_text("\n".join(lines))

    def execute(self, servers: Servers, *, calls: int) -> Usage:
        rows = ",".join(f"acme_{index}" for index in range(_ROWS))
        flags = (
            "--execute",
            "--confirm-paid",
            "--max-spend=1000000",
            "--dataset=facts.csv",
            f"--vendors={rows}",
        )
        usage = self._pytest(self._cases, *flags, env=servers.env)
        if (made := servers.tally().searches) != calls:
            raise Unmeasured(f"The session made {made} searches, not {calls}.")
        return usage

    def replay_one(self) -> Usage:
        return self._pytest(1, "-k", f"acme_3-retrieval-d1-q{7:0{len(str(self._cases // _ROWS))}}-t1")

    def replay(self) -> Usage:
        return self._pytest(self._cases)

    def _pytest(self, passed: int, *flags: str, env: dict[str, str] | None = None) -> Usage:
        arguments = ("-m", "pytest", "-q", "--no-controls", "-m", "retrieval", *flags)
        usage = python(*arguments, folder=self._folder, env=env or {})
        if f"\n{passed} passed" not in usage.output:
            raise Unmeasured(f"{passed} cases should have passed:\n{usage.output[-3000:]}")
        return usage
