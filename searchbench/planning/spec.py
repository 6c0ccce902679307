"""What one session is to do. The controller works it out once and sends it to each xdist worker."""

import uuid
from dataclasses import dataclass, field
from functools import cached_property

from searchbench.agent.outside.command import DEFAULT_TIMEOUT
from searchbench.datasets.model import Question
from searchbench.planning.case import Case
from searchbench.planning.contract import ContractCase
from searchbench.search.row import Row
from searchbench.storage.manifest import Manifest


@dataclass(kw_only=True)
class SessionSpec:
    run: str
    manifest: Manifest
    """The run's manifest with this session's datasets, rows and settings merged in. Not yet saved."""
    cases: list[Case] = field(default_factory=list)
    """Question by question across the rows, so that all meet the same web and a stopped run is still fair."""
    unrecorded: dict[str, Case] = field(default_factory=dict)
    """By id, cases that never run. They are collected so that the gates learn whether pytest selects them."""
    checks: list[ContractCase] = field(default_factory=list)
    live: bool = False
    agent_has_answered: bool = False
    """In an earlier session, which shows that its settings work."""
    invocation: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    outage_wait: float | None = None
    confirm_paid: bool = False
    agent_command: str | None = None
    """From this session's `--agent`, and never from the manifest."""
    agent_timeout: float = DEFAULT_TIMEOUT
    allow_hosts: list[str] = field(default_factory=list)

    def row(self, case: Case) -> Row:
        return case.configuration if isinstance(case, ContractCase) else self.manifest.rows[case.row]

    def question(self, case: Case) -> Question:
        return self._questions[case.dataset, case.question]

    @cached_property
    def by_id(self) -> dict[str, Case]:
        return {case.id: case for case in (*self.cases, *self.unrecorded.values(), *self.checks)}

    @cached_property
    def _questions(self) -> dict[tuple[str, str], Question]:
        return {(d.slug, question.id): question for d in self.manifest.datasets for question in d.questions}
