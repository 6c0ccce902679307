"""The command-line options of a session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from searchbench.agent.outside.command import DEFAULT_TIMEOUT
from searchbench.config.selectors import Selectors
from searchbench.search.filters import Filters

DEFAULT_CAP = 10.0
DEFAULT_CONCURRENCY = 32


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    run: str | None = None
    datasets: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    qrels: str | None = None
    vendors: Sequence[str] = ()
    questions: Sequence[str] = ()
    query_offset: int = 0
    query_limit: int | None = None
    sample: int | None = None
    trials: int | None = None
    race: bool = False
    no_race: bool = False
    margin: float | None = None
    rank_by: str | None = None
    selectors: Selectors = field(default_factory=Selectors)
    """The parsed `-k`, `-m` and file arguments."""
    gated: bool = False
    """Whether `--min` or `--baseline` was given."""
    agent: Mapping[str, Any] = field(default_factory=dict)
    """Only the agent's settings that were given."""
    filters: Filters = field(default_factory=Filters)
    """Only the filters that were given."""
    agent_command: str | None = None
    agent_timeout: float = DEFAULT_TIMEOUT
    judges: Sequence[str] = ()
    no_judge: bool = False
    no_controls: bool = False
    plan: bool = False
    execute: bool = False
    confirm_paid: bool = False
    max_spend: float | None = None
    outage_wait: float | None = None
    retry_errors: bool = False
    rerecord: bool = False
    concurrency: int = DEFAULT_CONCURRENCY
    workers: int = 1
    vendor_concurrency: int | None = None
    allow_hosts: Sequence[str] = ()

    @property
    def live(self) -> bool:
        """Whether new cases are selected, which `--plan` does just as `--execute` does."""
        return self.execute or self.plan

    @property
    def cap(self) -> float:
        return DEFAULT_CAP if self.max_spend is None else self.max_spend
