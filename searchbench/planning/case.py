"""A case as planned for one session."""

from dataclasses import dataclass

from searchbench.storage.case_key import CaseKey


@dataclass(frozen=True, kw_only=True)
class Case(CaseKey):
    """A case, and what this session is to do with it."""

    benchmark: str
    id: str
    """The pytest id. It uses ordinals, not the user's text, or `-k exa` would match and pay for `texas`."""
    recording: bool = False
    """Whether the case may call its provider and the model. Otherwise it replays."""
    judges: tuple[str, ...] = ()
    judging: bool = False
    """Whether the case may call its judges."""
    paid: bool = False
    failures: int = 0
    """How many earlier recordings of the case ended in error."""
    old_severity: int | None = None
    """The severity of the recording that the case may replace. A worse replacement is dropped."""
    shared_retries: int = 0
    """How many times a cited page or a shared verdict that failed may be retried."""
    skip_reason: str | None = None
    is_unchanged: bool = False
    """Whether a live session takes the case's earlier pass in place of replaying it."""
    stands_for: int = 1
    """In the plan of a large dataset, the number of like cases that it represents, itself included."""

    @property
    def scored(self) -> bool:
        """Whether the case is on a board. A contract check has no dataset, and is not."""
        return bool(self.dataset)

    @property
    def live(self) -> bool:
        return self.recording or self.judging
