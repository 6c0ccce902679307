"""Hold a race's cases until the look before them is decided.

A look waits for all the cases before it, and reads their trial files and nothing else. So its decision is the
same however many workers there are, in whatever order cases end, and however often the run is killed.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from searchbench.errors import OutOfRace, SearchbenchError, Unfinished
from searchbench.execution.session import RunSession
from searchbench.formatting import count, join_names
from searchbench.planning.case import Case
from searchbench.report.analysis import race as analysis
from searchbench.report.load.run import load_boards
from searchbench.stats.racing import schedule
from searchbench.storage.manifest import BoardSpec
from searchbench.storage.race import Race

STALL_SECONDS = 30.0
"""How long cases wait for an earlier one while no case at all is running."""


@dataclass
class _Track:
    """One board's race during this session."""

    board: BoardSpec
    places: dict[str, int] = field(default_factory=dict)
    """Each question's place in the race, from 1."""
    sizes: list[int] = field(default_factory=list)
    open: Counter[int] = field(default_factory=Counter)
    """By the size of the first look that needs them, the session's cases that have not ended."""
    problem: str | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.places = {id_: place for place, id_ in enumerate(self.race.questions, 1)}
        self.sizes = [size for size, _ in schedule(self.race.horizons)]

    @property
    def race(self) -> Race:
        assert self.board.race is not None
        return self.board.race

    def look_of(self, case: Case) -> int:
        return next(size for size in self.sizes if size >= self.places[case.question])

    @property
    def next_look(self) -> int:
        return next(size for size in self.sizes if size > self.race.looked)

    @property
    def is_ready(self) -> bool:
        """Whether the next look can be tried."""
        waits = (
            self.race.ended or self.problem or any(self.open[n] for n in self.sizes if n <= self.next_look)
        )
        return not waits


class Referee:
    def __init__(self, session: RunSession, cases: Sequence[Case]) -> None:
        self._session = session
        self._tracks = {
            (board.dataset, board.mode): _Track(board) for board in session.manifest.boards if board.race
        }
        self._cases = {case.name: case for case in cases if case.board in self._tracks}
        self._running: set[str] = set()
        self._changed = asyncio.Event()
        self._cases_ended = 0
        for case in filter(self.is_raced, session.selected):
            track = self._tracks[case.board]
            track.open[track.look_of(case)] += 1

    def is_raced(self, case: Case) -> bool:
        return case.board in self._tracks

    async def admit(self, name: str) -> None:
        if (case := self._cases.get(name)) and case.live:
            await self._hold(case, self._tracks[case.board])
        self._running.add(name)

    def close(self, name: str) -> None:
        self._running.discard(name)
        self._cases_ended += 1
        if case := self._cases.pop(name, None):
            track = self._tracks[case.board]
            track.open[look := track.look_of(case)] -= 1
            if not track.open[look]:
                self._changed.set()
                self._changed = asyncio.Event()

    def finish(self) -> None:
        """Make the looks for which no case was left to wait, such as the last."""
        for board in self._session.races:
            while (track := self._tracks[board.dataset, board.mode]).is_ready:
                self._look(track)

    async def _hold(self, case: Case, track: _Track) -> None:
        while True:
            race = track.race
            if track.places[case.question] > race.reach(case.row):
                what = f"{case.row} left the race" if case.row in race.dropped else "the race ended"
                raise OutOfRace(f"{what} after {count(race.reach(case.row), 'question')}")
            if race.ended or track.look_of(case) <= track.next_look:
                return
            if track.problem:
                raise Unfinished(track.problem)
            if track.is_ready:
                async with track.lock:
                    if track.race is race and track.is_ready:
                        await asyncio.to_thread(self._look, track)  # other boards' calls are being timed
            else:
                await self._wait(track)

    async def _wait(self, track: _Track) -> None:
        ended = self._cases_ended
        try:
            await asyncio.wait_for(self._changed.wait(), STALL_SECONDS)
        except TimeoutError:
            if not self._running and ended == self._cases_ended:
                track.problem = "the race's cases began out of order; run again, and do not reorder them"

    def _look(self, track: _Track) -> None:
        board, size, session = track.board, track.next_look, self._session
        run, manifest, rows = session.builder.run, session.manifest, track.race.survivors
        try:
            (data,) = load_boards(run, manifest, [(board.dataset, board.mode, key) for key in rows])
            if lacking := analysis.lacking(data, track.race, size):
                track.problem = self._why_it_waits(board, lacking)
                return
            decided = analysis.look(data, track.race, size)
            board.race = decided.model_copy(
                update={"inputs": manifest.race_inputs(board, decided.questions[:size])}
            )
            with session.coordinator.writing():
                run.write_manifest(manifest)
        except SearchbenchError as error:
            track.problem = str(error).rstrip(".")

    def _why_it_waits(self, board: BoardSpec, lacking: Mapping[str, set[str]]) -> str:
        place = board.dataset, board.mode
        selected = {(case.row, case.question) for case in self._session.selected if case.board == place}
        if rows := [key for key, ids in lacking.items() if any((key, id_) not in selected for id_ in ids)]:
            return (
                f"the race first needs cases of {join_names(rows)} that this command does not select; "
                "give --execute with no dataset or selection to go on with it, or add --no-race"
            )
        return (
            f"the race waits for the unfinished or ungraded cases of {join_names(list(lacking))}; "
            "once those are done it goes on, or --race with --vendors leaves a row out"
        )
