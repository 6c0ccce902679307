"""What the plugin and the report need to know of a benchmark. Neither ever asks which one it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.environment import Environment
from searchbench.search.results import Answer
from searchbench.search.row import Kind


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    low: float = 0
    high: float | None = 1
    """None for an amount that has no top, such as tokens."""
    parts: Mapping[str, float] = field(default_factory=dict)
    """For a composite: the metrics whose means it weighs, with their default weights."""
    needs_every_case: bool = False
    """A row's mean is unknown if a case that did not fail lacks it, since the rest are no fair sample."""


def exact_controls(oracle: float | None, null: float | None) -> str | None:
    """The oracle answers with the gold and must score 1; the null answers with nothing and must score 0."""
    if oracle is not None and oracle < 1 - 1e-9:
        return f"control_oracle scored {oracle:.3f} and must score 1"
    if null is not None and null > 1e-9:
        return f"control_null scored {null:.3f} and must score 0"
    return None


@dataclass(frozen=True, kw_only=True)
class Mode:
    """One way to run a benchmark. Each dataset and mode make one board."""

    name: str
    metrics: Sequence[Metric]
    """The first ranks the rows, and the second breaks ties."""
    kinds: Sequence[Kind]
    """The rows that take part."""
    script: Callable[[Question, Kind], Answer | None]
    """What a control answers; None if it sits this question out."""
    scorable: Callable[[Question], bool] = lambda question: True
    """A question that is not is left out for every row, at no cost, and counted."""
    scorable_if: str = ""
    """What such a question lacks, to follow "needs"."""
    check_controls: Callable[[float | None, float | None], str | None] = exact_controls
    """From the oracle's and the null's mean, why the board is invalid."""
    agent_tokens: tuple[int, int] | None = None
    """Input and output that the agent is expected to use on a case; None if there is no agent."""
    searches: int = 1
    """Expected in a case, for the plan."""
    fetches: int = 0
    judge_calls: tuple[int, int] = (0, 0)
    """For each judge on one case: expected, and at most."""
    judge_tokens: tuple[int, int] = (0, 0)
    """Input and output expected of one such call."""
    judge_max_tokens: tuple[int, int] = (0, 0)
    """The same at most."""
    reads_pages: bool = False
    """The judges read cited pages with the local fetcher."""

    @property
    def primary(self) -> Metric:
        return self.metrics[0]

    def left_out(self, questions: Sequence[Question]) -> str | None:
        """A sentence on the questions that it cannot score, if there are any."""
        if not (left := sum(not self.scorable(question) for question in questions)):
            return None
        return (
            f"{self.name} leaves out {left:,} of {len(questions):,} questions: it needs {self.scorable_if}."
        )

    @property
    def judged(self) -> bool:
        return self.judge_calls[1] > 0


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    name: str
    """Also its marker."""
    summary: str
    modes: Sequence[Mode]
    trials: int = 1
    default_judges: Callable[[Environment], Sequence[str]] = lambda environment: ()
    upstream_schema: str | None = None
    """The `schema_version` of another tool's trial files, of which this benchmark's are a superset."""
    score_upstream: Callable[[Mapping[str, Any]], Score] | None = None
    """Scores one of those files."""

    def mode(self, name: str) -> Mode:
        return next(mode for mode in self.modes if mode.name == name)
