"""The data from which a board is computed: what was asked for, and the cases that are finished."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from searchbench.benchmarks.definition import Benchmark, Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.benchmarks.review import BoardCase, BoardReview
from searchbench.benchmarks.score_check import scale_problem
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import SearchbenchError
from searchbench.files import digest
from searchbench.importing import describe_error
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import MetricInfo, title
from searchbench.search.filters import Filters
from searchbench.search.row import Row
from searchbench.stats import DEFAULT_MARGIN, Scale
from searchbench.stats.looks import Looks
from searchbench.storage.race import Race
from searchbench.transport.calls import total

Cell: TypeAlias = tuple[str, int]
"""A question's id and a trial's number."""

RowSet: TypeAlias = Collection[tuple[str, str, str]]
"""Rows of boards, each as the dataset's slug, the mode and the row's key."""

FileProblem: TypeAlias = Literal["damaged", "stale", "replaced", "no_cassettes"]
"""What is wrong with a trial file. One with no cassettes is still read, as it is the only record left."""


@dataclass(kw_only=True)
class BoardData:
    dataset: Dataset
    mode: Mode
    rows: Mapping[str, Row]
    trials: Mapping[str, int]
    """For each question's id, the trials that were asked for."""
    agent: dict[str, Any] | None
    judges: Sequence[str]
    filters: Filters = field(default_factory=Filters)
    filters_not_taken: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By row, the filters that it ran without, each with any reason."""
    local_judges: Collection[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """People's choices, by the key of the item."""
    rank_by: str | None = None
    """A metric to rank by, in place of the mode's first."""
    selector: str = ""
    """The flags with which pytest selects only this board."""
    looks: Looks = field(default_factory=Looks)
    """The board's earlier looks."""
    race: Race | None = None
    race_is_stale: bool = False
    """Whether the gold, trials or judges have changed since the race's decisions."""
    stops: Mapping[str, str] = field(default_factory=dict)
    """Why the last live session left a row unfinished, by its key."""
    records: dict[str, list[CaseSummary]] = field(default_factory=dict)
    """The finished cases of each row, in the order of the questions and then of the trials."""
    problems: dict[FileProblem, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The paths of the trial files that have each problem."""
    recorded: Counter[str] = field(default_factory=Counter)
    """How many cases of each row the run has recorded, with or without a trial file."""
    review: BoardReview = field(default_factory=BoardReview)
    copies: dict[str, list[CaseSummary]] = field(default_factory=dict)
    """The cases of each of the review's controls."""

    @property
    def benchmark(self) -> Benchmark:
        return benchmarks()[self.dataset.benchmark]

    @property
    def title(self) -> str:
        return title(self.dataset.benchmark, self.dataset.slug, self.mode.name)

    @cached_property
    def questions(self) -> list[Question]:
        """The questions that were asked for and can be scored, in the dataset's order."""
        asked = set(self.race.questions[: self.race.reach("")]) if self.race else self.trials
        return [
            q
            for q in self.dataset.questions
            if q.id in asked and q.id in self.trials and self.mode.scorable(q)
        ]

    @cached_property
    def drawn(self) -> list[Question]:
        """The questions in the random order in which people are given them to label."""
        return sorted(self.questions, key=lambda question: digest(f"labels {question.id}"))

    @cached_property
    def metrics(self) -> list[MetricInfo]:
        chosen = self.rank_by if self.rank_by in self.mode.rankable else None
        return [
            MetricInfo(
                name=metric.name,
                label=metric.label,
                low=metric.low,
                high=metric.high,
                meaning=metric.meaning,
                weights={part: self.weights.get(part, weight) for part, weight in metric.parts.items()},
            )
            for metric in sorted(self.mode.metrics, key=lambda metric: metric.name != chosen)
        ]

    @property
    def primary(self) -> MetricInfo:
        return self.metrics[0]

    @property
    def scale(self) -> Scale:
        assert self.primary.high is not None, "a primary metric has a best score"
        return self.primary.low, self.primary.high

    @cached_property
    def agent_used(self) -> dict[str, Any] | None:
        """The agent's settings, with the models that the user's own agent called in place of the run's."""
        own = [record.own_agent for record in self.all_records() if record.own_agent]
        if self.agent is None or not own:
            return self.agent
        models = sorted({model for agent in own for model in agent.models})
        return {**self.agent, "model": ", ".join(models) or "unknown"}

    def all_records(self) -> list[CaseSummary]:
        return [record for records in self.records.values() for record in records]

    def measured_records(self) -> list[CaseSummary]:
        return [record for record in self.all_records() if not self.rows[record.row].is_control]

    @property
    def unjudged(self) -> bool:
        return any(record.unjudged for record in self.all_records())

    @property
    def skipped(self) -> int:
        return sum(len(paths) for problem, paths in self.problems.items() if problem != "no_cassettes")

    @property
    def unreplayed(self) -> int:
        """How many recorded cases have no trial file, as after a replay with `-k`."""
        return self.recorded.total() - len(self.all_records()) - self.skipped

    def share(self, score: float) -> float:
        """Return a score as a share of the primary metric's scale, from 0 to 1."""
        low, high = self.scale
        return (score - low) / (high - low)

    def margin_share(self, margin: float | None) -> float:
        """Return `--margin`, or else the usual one, as a share of the primary metric's scale."""
        if margin is None:
            return self.race.margin if self.race else DEFAULT_MARGIN
        return next(metric for metric in self.mode.metrics if metric.name == self.primary.name).margin_share(
            margin
        )

    def cells(self, row: Row) -> list[Cell]:
        """Return the cases that the row has when it is complete."""
        reached = self.race and set(self.race.questions[: self.race.reach(row.key)])
        return [
            (question.id, trial)
            for question in self.questions
            if reached is None or question.id in reached
            if not row.is_control or self.mode.script(question, row.kind) is not None
            for trial in range(1, self.trials[question.id] + 1)
        ]

    @property
    def order(self) -> tuple[bool, str, str, int]:
        """The sort key of boards. Those that need no judge come first, as they are more certain."""
        modes = self.benchmark.modes
        position = [mode.name for mode in modes].index(self.mode.name)
        return any(m.judged for m in modes), self.benchmark.name, self.dataset.slug, position

    def complete(self) -> None:
        """Fill in what depends on all the cases: the cost of shared verdicts, and the benchmark's review."""
        if self.mode.former and (records := self.all_records()):
            self.mode = self.mode.ranking(records[0].metrics)
        if self.mode.review:
            self._run_review(self.mode.review)
        users = Counter(name for record in self.all_records() for name in record.shared_verdicts)
        for record in self.all_records():
            if parts := [usd and usd / users[name] for name, usd in record.shared_verdicts.items()]:
                record.judge_usd = total([record.judge_usd, *parts])

    def _run_review(self, review: Callable[[Sequence[BoardCase]], BoardReview]) -> None:
        questions = {question.id: question for question in self.questions}
        records = {
            BoardCase(self.rows[r.row], questions[r.question], r.trial, r.metrics, r.counts, r.details): r
            for r in self.all_records()
        }
        try:
            self.review = review(list(records))
            for case, metrics in self.review.metrics.items():
                if problem := scale_problem(metrics, self.mode):
                    raise ValueError(problem)
                records[case].metrics = {**case.metrics, **metrics}
            for copy in self.review.controls:
                damaged = copy.metrics.items()
                self.copies[copy.name] = [replace(records[case], metrics=m) for case, m in damaged]
        except Exception as error:
            raise SearchbenchError(
                f"The review of {self.title} failed ({describe_error(error)}); correct it and run again, "
                "which repeats no call."
            ) from error
