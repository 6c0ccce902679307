"""What the command line asks of a run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from searchbench.agent.outside.command import DEFAULT_TIMEOUT
from searchbench.scoring import benchmarks
from searchbench.search.row import Row

DEFAULT_CAP = 10.0
DEFAULT_CONCURRENCY = 32


@dataclass(frozen=True, kw_only=True)
class Flags:
    run: str | None = None
    datasets: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    vendors: Sequence[str] = ()
    questions: Sequence[str] = ()
    query_offset: int = 0
    query_limit: int | None = None
    trials: int | None = None
    expression: str = ""
    """pytest's own selection, as typed: `-k`, `-m` and the names of test files."""
    agent: Mapping[str, Any] = field(default_factory=dict)
    """Only the agent's settings that were given."""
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
        """A plan holds the cases that `--execute` would."""
        return self.execute or self.plan

    @property
    def cap(self) -> float:
        return DEFAULT_CAP if self.max_spend is None else self.max_spend

    @property
    def picks_questions(self) -> bool:
        return bool(self.questions or self.query_offset or self.query_limit is not None)

    def mentions(self, name: str) -> bool:
        """Whether a word of pytest's selection is in the name. A board's marker or a negated word is not."""
        markers = {*benchmarks(), *(mode.name for each in benchmarks().values() for mode in each.modes)}
        return any(word in name for word in self._words - markers)

    def names_row(self, row: Row) -> bool:
        """Whether pytest's selection asks for the row, and does not merely let it through."""
        return self.mentions(row.key) or bool(self._words & {row.provider, "provider"})

    def names_board(self, name: str) -> bool:
        """The same for a benchmark or a mode."""
        return any(word.removeprefix("test_") in name for word in self._words)

    @property
    def asks_for_contract(self) -> bool:
        return bool(self._words & {"contract", "test_contract"})

    @cached_property
    def _words(self) -> set[str]:
        """Those of pytest's selection that are not negated."""
        wanted = re.sub(r"\bnot\s+(\([^)]*\)|\S+)|\.py\b", "", self.expression.lower())
        return set(re.findall(r"\w+", wanted)) - {"and", "or"}
