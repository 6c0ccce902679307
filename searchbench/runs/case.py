"""A case: one row on one question in one mode, once."""

from dataclasses import dataclass
from functools import cached_property

from searchbench.files import safe_name

CONTRACT = "contract"


@dataclass(frozen=True, kw_only=True)
class CaseKey:
    """What identifies a case in a run. No test's name or question's position is part of it."""

    dataset: str
    mode: str
    row: str
    question: str
    trial: int

    @cached_property
    def name(self) -> str:
        """Its cassette's path in the run, without the suffix."""
        return f"{self._place}-t{self.trial}"

    @property
    def trial_file(self) -> str:
        """Its path in the run's report."""
        return f"trials/{self._place}/trial-{self.trial}.json"

    def judge_cassette(self, judge: str) -> str:
        return f"{self.name}.{safe_name(judge)}"

    @property
    def _place(self) -> str:
        return "/".join(map(safe_name, (self.dataset, self.mode, self.row, self.question)))


@dataclass(frozen=True, kw_only=True)
class Case(CaseKey):
    """A case, and what this session is to do with it."""

    benchmark: str
    id: str
    """For pytest. Ordinals stand for the user's text, or `-k exa` would match `texas` and spend money."""
    recording: bool = False
    """It may call its provider and the model. Otherwise it replays."""
    judges: tuple[str, ...] = ()
    judging: bool = False
    """It may call its judges."""
    paid: bool = False
    failures: int = 0
    """How many earlier recordings of it ended in error."""
    old_severity: int | None = None
    """How bad the recording is that it may replace. A worse one is dropped."""
    page_rereads: int = 0
    """How many times a cited page that failed may be read again."""

    @property
    def scored(self) -> bool:
        return self.benchmark != CONTRACT

    @property
    def live(self) -> bool:
        return self.recording or self.judging


@dataclass(frozen=True, kw_only=True)
class ContractCase(Case):
    """A check of one row's adapter. It has no question, and belongs to no run."""

    benchmark: str = CONTRACT
    dataset: str = ""
    mode: str = "search_and_fetch"
    question: str = ""
    trial: int = 1

    @cached_property
    def name(self) -> str:
        return self.row
