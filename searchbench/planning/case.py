"""A case, and what one session is to do with it."""

from dataclasses import dataclass

from searchbench.storage.case_key import CaseKey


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
    shared_retries: int = 0
    """How many times a cited page or a shared verdict that failed may be retried."""

    @property
    def scored(self) -> bool:
        """False for a check of an adapter, which has no dataset."""
        return bool(self.dataset)

    @property
    def live(self) -> bool:
        return self.recording or self.judging
