"""The cases of one session. The controller builds the spec once and sends it to each xdist worker."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from searchbench.benchmarks.definition import Mode
from searchbench.datasets.model import Question
from searchbench.judging import cross_encoder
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
    """Ordered by question, so that all rows search the same web and a stopped run is still fair."""
    unrecorded: dict[str, Case] = field(default_factory=dict)
    """Skipped cases by id. They are collected so that the gates learn whether pytest selects them."""
    checks: list[ContractCase] = field(default_factory=list)
    agent_has_answered: bool = False
    """Whether the agent answered in an earlier session, which shows that its settings work."""
    invocation: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    def row(self, case: Case) -> Row:
        return case.configuration if isinstance(case, ContractCase) else self.manifest.rows[case.row]

    def mode(self, case: Case) -> Mode:
        return self.manifest.mode(*case.board)

    def uses_agent(self, case: Case) -> bool:
        return case.scored and self.manifest.uses_agent(self.mode(case), self.row(case))

    def question(self, case: Case) -> Question:
        return self._questions[case.dataset, case.question]

    def load_local_judges(self, cases: Iterable[Case]) -> None:
        """Load the models that will judge these cases in this process, or raise UsageError."""
        for name in sorted({name for case in cases if case.judging for name in case.judges}):
            if cross_encoder.is_local(spec := self.manifest.models.get(name)) and spec:
                cross_encoder.load(spec.model)

    @cached_property
    def by_id(self) -> dict[str, Case]:
        return {case.id: case for case in (*self.cases, *self.unrecorded.values(), *self.checks)}

    @cached_property
    def _questions(self) -> dict[tuple[str, str], Question]:
        return {(d.slug, question.id): question for d in self.manifest.datasets for question in d.questions}
