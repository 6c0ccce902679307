"""A user's suite with the made-up vendor, and real pytest runs of it."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import orjson

from scripts.perf import content
from scripts.perf.process import ROOT, Unmeasured, Usage, python
from scripts.perf.servers import Servers, Tally
from searchbench.datasets.receipts import freeze_document
from searchbench.transport.calls import Exchange
from searchbench.transport.cassettes import file_format

_COPIED = {
    "conftest.py": "conftest.py",
    "pytest.ini": "pytest.ini",
    "benchmarks/test_companies.py": "benchmarks/test_companies.py",
    "scripts/perf/acme.py": "providers/acme.py",
}
_SENT_TO_MODEL = 780_000
"""About how many bytes the requests of one case's turns come to."""


class Suite:
    """The controls are left out, as they make no calls: every case is one of 8 turns and 14 searches."""

    def __init__(self, folder: Path, *, rows: int = 1, trials: int = 1) -> None:
        self.cases = 0
        """How many are recorded."""
        self.tally = Tally()
        """What the servers saw of the last recording."""
        self._folder = folder
        self._rows = rows
        self._trials = trials
        for source, target in _COPIED.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / source, folder / target)
        prices = f"[tool.searchbench.prices.{content.MODEL}]\ninput = 1\noutput = 5\n"
        (folder / "pyproject.toml").write_text(prices)

    def record(self, servers: Servers, questions: int, *flags: str) -> Usage:
        """Extend the run to this many questions."""
        (self._folder / "made-up.json").write_bytes(orjson.dumps(freeze_document(content.dataset(questions))))
        before, self.cases = self.cases, questions * self._rows * self._trials
        usage = self._pytest(
            *("--execute", "--confirm-paid", "--max-spend=1000000", "--dataset=made-up.json"),
            *(f"--model={content.MODEL}", f"--trials={self._trials}", "-m", "search_only", *flags),
            "--vendors=" + ",".join(f"acme_{index}" for index in range(self._rows)),
            env=servers.env,
        )
        self.tally = servers.tally()
        check_work(self.tally, self.cases - before)
        return usage

    def replay(self) -> Usage:
        """Replay all that is recorded, and make its report from nothing."""
        shutil.rmtree(self._folder / "reports")
        return self._pytest(env={})

    def cassettes(self) -> list[Path]:
        return sorted(self._folder.glob("cassettes/main/**/*.json.zst"))

    def calls(self) -> Iterator[Exchange]:
        for path in self.cassettes():
            yield from file_format.decode(path.read_bytes(), ".json.zst")

    def _pytest(self, *arguments: str, env: Mapping[str, str]) -> Usage:
        usage = python("-m", "pytest", "-q", "--no-controls", *arguments, folder=self._folder, env=env)
        board = orjson.loads((self._folder / "reports/main/leaderboard.json").read_bytes())["boards"][0]
        scored = sum(row["cases"] - row["errors"] for row in board["rows"])
        if scored != self.cases or f"\n{self.cases} passed" not in usage.output:
            raise Unmeasured(
                f"{self.cases} cases should have passed and been scored:\n{usage.output[-3000:]}"
            )
        return usage


def check_work(tally: Tally, cases: int) -> None:
    """Refuse a run that made other calls than its cases should, or did not carry the conversation along."""
    calls_are_right = (tally.turns, tally.searches) == (cases * content.TURNS, cases * content.SEARCHES)
    if not calls_are_right or abs(tally.sent_to_model - cases * _SENT_TO_MODEL) > cases * _SENT_TO_MODEL / 7:
        raise Unmeasured(f"{cases} cases cannot have made these calls: {tally}.")
