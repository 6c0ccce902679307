"""The judges of one case, with their cassettes.

A judge's calls go on a cassette of that case and judge. A cited page, and a shared verdict, go on a cassette
named after their content, which the first case that needs it records and every other one plays.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from searchbench.judging.panel import Judges
from searchbench.judging.verdicts import JudgedItem, Verdict
from searchbench.models.model import Model
from searchbench.planning.case import Case
from searchbench.search.pages import cassette_name
from searchbench.search.steps import Fetch
from searchbench.storage.case_key import shared_verdicts_folder
from searchbench.transport.calls import Call, total
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import RecordingTransport

T = TypeVar("T")


@dataclass(kw_only=True)
class CaseJudges:
    case: Case
    coordinator: Coordinator
    transport: RecordingTransport
    open_cassette: Callable[[str], CassettePlayer]
    open_model: Callable[[str, CassettePlayer], Model]
    read_cited: Callable[[str, CassettePlayer], Awaitable[Fetch]]
    cassettes: list[CassettePlayer] = field(default_factory=list)
    """The case's own cassette of each judge."""
    shared_verdicts: dict[str, float | None] = field(default_factory=dict)
    """The cost of each shared verdict that the case used, by the name of its cassette."""
    shared_calls: list[Call] = field(default_factory=list)
    items: list[JudgedItem] = field(default_factory=list)
    failed_pages: int = 0
    retries: int = 0
    """The most retries that any of its pages or shared verdicts needed."""
    _shared_grew: bool = False

    @property
    def were_called(self) -> bool:
        """Whether a judge was called just now."""
        return self._shared_grew or any(cassette.grew for cassette in self.cassettes)

    def panel(self, date: Callable[[], str], run_date: str, *, are_tested: bool) -> Judges:
        self.cassettes += [self.open_cassette(self.case.judge_cassette(name)) for name in self.case.judges]
        models = list(map(self.open_model, self.case.judges, self.cassettes))
        return Judges(
            models=models,
            date=date,
            run_date=run_date,
            are_tested=are_tested and bool(models),
            read_page=self._read_page,
            share=self._ask_once,
            items=self.items,
        )

    def items_of(self, verdicts: Sequence[Verdict]) -> list[JudgedItem]:
        """Return what was shown for these verdicts, in their order. A subject with two items is ambiguous."""
        found = (
            [i for i in self.items if i.subject == s] for s in dict.fromkeys(v.subject for v in verdicts)
        )
        return [items[0] for items in found if len(items) == 1]

    async def _read_page(self, url: str) -> Fetch:
        name = cassette_name(url, 0)
        fetch = await self._share(name, lambda cassette: self.read_cited(url, cassette), lambda f: f.ok)
        self.failed_pages += not fetch.ok
        return fetch

    async def _ask_once(self, judge: str, key: str, ask: Callable[[Model], Awaitable[Verdict]]) -> Verdict:
        async def ask_on(cassette: CassettePlayer) -> Verdict:
            with self.transport.listing() as calls:
                verdict = await ask(self.open_model(judge, cassette))
            self.shared_calls += calls
            self.shared_verdicts[cassette.name] = total([call.usd for call in calls])
            self._shared_grew |= cassette.grew
            return verdict

        name = f"{shared_verdicts_folder(judge)}/{key}"
        return await self._share(name, ask_on, lambda verdict: verdict.value is not None)

    async def _share(
        self, name: str, call: Callable[[CassettePlayer], Awaitable[T]], succeeded: Callable[[T], bool]
    ) -> T:
        """Make a call on a shared cassette. A failed one stays for the cases that were scored on it."""
        for retry in range(self.case.shared_retries + 1):
            cassette = self.open_cassette(f"{name}-{retry}" if retry else name)
            await self.coordinator.claim(self.case.name, cassette.name)
            try:
                result = await call(cassette)
                await cassette.finish()
            finally:
                await self.coordinator.release(cassette.name)
            if succeeded(result):
                break
        self.retries = max(self.retries, retry)
        return result
