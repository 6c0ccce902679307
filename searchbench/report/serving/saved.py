"""A suite's reports as they are on disk. Reading them writes nothing, and runs none of the suite's code."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from searchbench import demo
from searchbench.config.suite import DEFAULT_RUN
from searchbench.errors import UsageError
from searchbench.files import inside
from searchbench.formatting import join_names
from searchbench.report.load.record_line import RecordLine
from searchbench.report.load.upstream import MALFORMED
from searchbench.report.model import Board, Leaderboard
from searchbench.storage.run import Run
from searchbench.storage.trial_record import TrialRecord

_MOST_NAMES = 40


def run_names(root: Path) -> list[str]:
    """Return the names of the runs that have a report, or recordings from which to make one."""
    found = [*root.glob("reports/[!.]*/leaderboard.json"), *root.glob("cassettes/[!.]*/manifest.json")]
    return sorted({path.parent.name for path in found})


def no_such(kind: str, name: str | None, names: Sequence[str]) -> UsageError:
    problem = f"Name a {kind}" if name is None else f"There is no {kind} {name!r}"
    choices = f"choose from {join_names(names, _MOST_NAMES)}" if names else "none has results yet"
    return UsageError(f"{problem}; {choices}.")


class SavedReport:
    def __init__(self, root: Path, name: str | None) -> None:
        """Open a run's report. The default is `main`, or else the user's only run, or else the demo."""
        names = run_names(root)
        own = [each for each in names if each != demo.RUN] or names
        name = name or (own[0] if len(own) == 1 else DEFAULT_RUN if DEFAULT_RUN in own else None)
        if name is None or name not in names:
            raise no_such("run", name, names)
        self.run = Run(root, name)
        self._replay = f"`pytest --run {name}`"
        with self._reading("leaderboard.json") as path:
            # The time comes first, so that a report that is replaced meanwhile cannot pass as current.
            self._written = path.stat().st_mtime_ns
            self.leaderboard = Leaderboard.model_validate_json(path.read_bytes())

    def warnings(self) -> Iterator[str]:
        """Yield what a reader must know of the whole report, such as that its run has changed since."""
        sources = [self.run.cassettes / name for name in ("manifest.json", "cases.jsonl", "labels.json")]
        if not self.run.exists:
            yield "This report may be stale: its recordings are not here."
        elif any(path.is_file() and path.stat().st_mtime_ns > self._written for path in sources):
            yield f"This report is stale: the run changed after it was written; {self._replay} updates it."
        if any("recommendation" not in each.conclusion.model_fields_set for each in self.leaderboard.boards):
            yield f"An earlier release wrote this report; {self._replay} may give other verdicts."
        yield from self.leaderboard.notes

    def board(self, name: str | None) -> Board:
        """Return the board with this id, or else the only one with this benchmark, dataset or mode."""
        boards = self.leaderboard.boards
        found = [board for board in boards if name in (board.id, board.title)] or [
            board for board in boards if not name or name in (board.benchmark, board.dataset, board.mode)
        ]
        if len(found) != 1:
            raise no_such("board", None if found else name, [board.id for board in found or boards])
        return found[0]

    def cases(self, board: Board) -> dict[str, list[RecordLine]]:
        """Return a board's cases by the id of their question, without the controls'."""
        place, rows = (board.dataset, board.mode), {row.provider for row in board.measured}
        if sum((other.dataset, other.mode) == place for other in self.leaderboard.boards) > 1:
            raise UsageError(f"records.jsonl does not tell the boards {board.title} apart; see index.html.")
        cases = defaultdict(list)
        with self._reading("records.jsonl") as path, path.open("rb") as file:
            for line in map(RecordLine.model_validate_json, file):
                if (line.dataset, line.mode) == place and line.provider in rows:
                    cases[line.question].append(line)
        return dict(cases)

    def trial(self, board: Board, case: RecordLine) -> TrialRecord | None:
        """Return a case's trial record, unless its dataset is private or the file cannot be read."""
        if board.private:
            return None
        with contextlib.suppress(UsageError), self._reading(case.trial_file) as path:
            record = TrialRecord.read(path)
            _ = record.question  # it is parsed only when asked for
            return record
        return None

    @contextlib.contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        shown = f"reports/{self.run.name}/{name}"
        try:
            yield inside(inside(self.run.reports.parent, self.run.name), name)
        except FileNotFoundError:
            raise UsageError(f"{shown} is missing; {self._replay} makes it, for free.") from None
        except OSError as error:
            raise UsageError(f"{shown} cannot be read ({error.strerror}); fix that.") from None
        except MALFORMED:
            problem = f"{shown} is damaged, or from a newer searchbench"
            raise UsageError(f"{problem}; {self._replay} makes it again, for free.") from None
