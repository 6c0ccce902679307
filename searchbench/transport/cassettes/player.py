"""Play and record one cassette. Replay, resume and recording all play stored calls first."""

import asyncio
import operator
from collections import defaultdict
from typing import Any, Protocol

from searchbench.errors import CassetteError
from searchbench.files import digest, dumps, parse_lines
from searchbench.transport.calls import Exchange, Request
from searchbench.transport.cassettes import file_format, matching
from searchbench.transport.cassettes.store import RESTART, UNANSWERED, digest_of
from searchbench.transport.idle import wait_until_idle

_NOTE = f'{{"{UNANSWERED}"'.encode()


class CassetteAccess(Protocol):
    """The methods of the coordinator through which a player reads and writes."""

    async def read(self, name: str) -> tuple[str | None, bytes, bytes | None]: ...
    async def append(self, name: str, line: bytes, is_call: bool) -> None: ...
    async def seal(self, name: str, data: bytes | None) -> None: ...
    async def abandon(self, name: str) -> None: ...


class CassettePlayer:
    """Drives a vcrpy `Cassette` directly: `use_cassette` patches globally, which mixes concurrent cases."""

    def __init__(
        self, coordinator: CassetteAccess, name: str, *, recording: bool, label: str, fix: str
    ) -> None:
        self.name = name
        self.recording = recording
        """Whether new calls may be recorded. If not, a request that is not in the cassette is an error."""
        self.grew = False
        """Whether this player has recorded a call."""
        self.replacing = False
        """Whether the recording replaces a sealed cassette instead of extending it."""
        self.digest: str | None = None
        """The digest of the sealed cassette, if there is one. It is final after `finish`."""
        self._unanswered: dict[str, set[str]] = defaultdict(set)
        self._coordinator = coordinator
        self._label = label
        self._fix = fix
        self._loading = asyncio.Lock()
        self._loaded = False
        self._cassette: Any = None
        self._stored: list[Exchange] = []
        self._played: list[Exchange] = []
        self._journalled = False
        self._journal_start = 0
        self._appended = 0

    async def play(self, request: Request) -> Exchange | None:
        """Return the next recorded exchange for this request, or None if the call must be made live."""
        await self._load()
        if self.digest is None and not self.recording:
            raise self.error("is missing")
        if exchange := self._take(request):
            return exchange
        # Bytes differ on a hand-written or upgraded cassette. Parsing is slow, so it comes second.
        unplayed = [old.request for old in self._unplayed()]
        for recorded in unplayed:
            if matching.same_meaning(recorded, request):
                return self._take(recorded)
        if not self.recording:
            raise self.error(f"does not hold this request: {matching.explain(request, unplayed)}")
        return None

    async def unplayed(self) -> list[Exchange]:
        """Return the recorded exchanges that have not been played yet."""
        await self._load()
        return self._unplayed()

    async def append(self, exchange: Exchange) -> None:
        """Put a finished call on disk, before its reply is used."""
        is_call = exchange.url != file_format.AGENT_URL
        await self._coordinator.append(self.name, file_format.to_line(exchange), is_call)
        self._journalled = self.grew = True
        self._appended += 1

    def unanswered(self, request: Request) -> set[str]:
        """Return the invocations in which this request got no reply."""
        return self._unanswered[_key(request)]

    async def note_unanswered(self, request: Request, invocation: str) -> None:
        self.unanswered(request).add(invocation)
        note = dumps({UNANSWERED: _key(request), "invocation": invocation})
        await self._coordinator.append(self.name, note, False)
        self._journalled = True

    async def abandon(self) -> None:
        """Drop what was recorded, and leave the sealed cassette as it is."""
        await self._coordinator.abandon(self.name)

    async def finish(self) -> None:
        """Seal what was recorded or, in replay, check that every recorded call was played."""
        await self._load()
        if not self.recording:
            if left := self._unplayed():
                raise self.error(f"holds a call that was not asked for ({left[0].method} {left[0].url})")
        elif self._journalled or self._unplayed():
            lines = await self._new_lines()
            data = file_format.encode(self._played, lines) if self._played or lines else None
            await self._coordinator.seal(self.name, data)
            self.digest = None if data is None else digest_of(data)
            await wait_until_idle(urgent=True)  # building the trial record comes next, and takes a while

    async def _new_lines(self) -> list[bytes]:
        """Read back what was appended. Keeping it would take a megabyte for each case in flight."""
        _, _, journal = await self._coordinator.read(self.name)
        lines = (journal or b"")[self._journal_start :].split(b"\n")[1:]
        lines = [line for line in lines if not line.startswith(_NOTE)]
        if len(lines) < self._appended:
            raise self.error("lost its journal while it was being recorded")
        return lines

    async def _load(self) -> None:
        async with self._loading:
            if not self._loaded:
                await self._read()

    async def _read(self) -> None:
        suffix, sealed, journal = await self._coordinator.read(self.name)
        lines = parse_lines(journal) if self.recording and journal is not None else []
        self.digest = digest_of(sealed) if suffix else None
        self.replacing = bool(suffix) and RESTART in lines[:1]
        for line in lines:
            if UNANSWERED in line:
                self._unanswered[str(line[UNANSWERED])].add(str(line.get("invocation")))
        calls = [line for line in lines if line != RESTART and UNANSWERED not in line]
        try:
            stored = file_format.decode(sealed, suffix) if suffix and not self.replacing else []
            stored += map(file_format.from_interaction, calls)
        except ValueError as error:
            raise self.error(f"is damaged: {error}") from None
        self._stored, self._journalled = stored, journal is not None
        self._journal_start = len(journal or b"")
        self._cassette, self._loaded = _cassette_of(self.name, stored) if stored else None, True

    def _take(self, request: Request) -> Exchange | None:
        if not self._stored:
            return None
        from vcr.errors import UnhandledHTTPRequestError

        try:
            exchange = self._stored[int(self._cassette.play_response(request))]
        except UnhandledHTTPRequestError:
            return None
        self._played.append(exchange)
        return exchange

    def _unplayed(self) -> list[Exchange]:
        return [old for index, old in enumerate(self._stored) if not self._cassette.play_counts[index]]

    def error(self, problem: str) -> CassetteError:
        return CassetteError(f"The cassette {self._label} {problem}; {self._fix}.")


def _key(request: Request) -> str:
    return digest(f"{request.method} {request.url} {request.body.decode('latin-1')}")


def _cassette_of(name: str, stored: list[Exchange]) -> Any:
    """Return a vcrpy cassette. The import is late because it loads every installed HTTP library."""
    from vcr.cassette import Cassette

    cassette = Cassette(name, match_on=[operator.eq])
    for index, exchange in enumerate(stored):
        cassette.append(exchange.request, index)
    return cassette
