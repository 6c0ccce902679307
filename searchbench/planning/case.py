"""A case, and what one session is to do with it."""

from dataclasses import dataclass
from functools import cached_property

from searchbench.storage.case_key import CONTRACT, CaseKey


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
