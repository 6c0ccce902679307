"""What a benchmark declares. The rest of searchbench knows a benchmark only through these classes."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args
from urllib.parse import quote

from searchbench.benchmarks.review import BoardCase, BoardReview
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.datasets.schema import DatasetSchema, Gold
from searchbench.environment import Environment
from searchbench.errors import UsageError
from searchbench.files import digest
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import PanelVerdict
from searchbench.models.defaults import defaults
from searchbench.search.results import Answer
from searchbench.search.row import Kind

ROUNDING = 1e-9
"""Scores that differ by less than this are equal."""


@dataclass(frozen=True)
class Metric:
    """One number that each case of a mode scores. Higher is better."""

    name: str
    label: str
    low: float = 0
    high: float | None = 1
    """The best score, or None for an amount with no upper limit, such as tokens."""
    parts: Mapping[str, float] = field(default_factory=dict)
    """For a composite: the metrics whose means it weighs, with their default weights."""
    can_rank: bool = True
    """False if a higher value is not a better one, so that `--rank-by` must refuse it."""
    needs_every_case: bool = False
    """Whether a row's mean is unknown if any case without an error lacks the metric."""
    meaning: str = ""
    """What it measures, for a reader who has no manual, worded to follow `F1 is`."""

    def margin_share(self, margin: float) -> float:
        """Convert `--margin` from this metric's units to a share of its scale."""
        low, high = self.low, self.low if self.high is None else self.high
        if not 0 <= margin < high - low:
            raise UsageError(
                f"--margin {margin:g} does not fit {self.name}, which runs from {low:g} to {high:g}; "
                f"give at least 0 and less than {high - low:g}."
            )
        return margin / (high - low)


@dataclass(frozen=True, kw_only=True)
class GradedHit:
    """One place in a ranked list of hits."""

    document: str
    """The name of the hit in a TREC file. It must be the same in all rows, and in one list unique."""
    grade: float | None
    url: str = ""
    title: str = ""
    text: str = ""
    remark: str = ""
    """Why it has this grade or none, where no judge was asked."""
    subject: str = ""
    """The subject of its verdicts, which are shown with it."""


def trec_name(name: str) -> str:
    """Return a name as a TREC file holds it, whose fields are separated by spaces."""
    return re.sub(r"\s", lambda space: quote(space[0]), name)


@dataclass(frozen=True, kw_only=True)
class CaseView:
    """What the page and `searchbench show` present of a case, beside its scores, verdicts and searches."""

    answer: str | None = None
    """The text to show in place of the final reply."""
    lists: Mapping[str, Sequence[str | tuple[str, str]]] = field(default_factory=dict)
    """Lists by heading. An item is a text, or a text and a tag.

    A list called `Sources` holds URLs, and replaces the answer's own: `[n]` in the text is its nth.
    """
    cited_urls: Sequence[str] = ()
    hits: Sequence[GradedHit] | None = None
    """The hits that were scored, best first. They replace the sources, and make the board's TREC files."""
    is_code: bool = False
    """Whether the answer, and any column of several lines, is code, whose spacing must be kept."""
    identifiers: Sequence[str] = ()
    """Names to mark in the hits, where they stand whole and in exact case."""


@dataclass(frozen=True)
class QuestionKind:
    """One kind of question that `searchbench dataset generate` asks a model to write."""

    field: Literal["category", "difficulty"]
    """The field of a question that holds the label."""
    label: str
    description: str
    has_reference: bool = True


@dataclass(frozen=True, kw_only=True)
class Mode:
    """One way to run a benchmark. Each dataset and mode make one board."""

    name: str
    metrics: Sequence[Metric]
    """The first ranks the rows, and the second breaks ties."""
    rows: Sequence[Kind] = ("search",)
    """The kinds of row that compete: `search`, `answer` and `no_search`."""
    uses_agent: bool = False
    tools: Sequence[Literal["search", "fetch"]] = ("search",)
    rubrics: Sequence[Rubric] = ()
    """The rubrics by which its cases are judged. Without any, it has no judges."""
    reads_pages: bool = False
    """Whether the judges read cited pages with the local fetcher."""
    scorable: Callable[[Question], bool] = lambda question: True
    """A question that fails this is left out for every row, at no cost."""
    scorable_if: str = "more than the question gives"
    """What such a question lacks, worded to follow "it needs"."""

    oracle: Callable[[Question], Answer | None] | None = None
    """Returns the answer of the control that must score best, or None to skip the question."""
    null: Callable[[Question], Answer | None] | None = None
    """Returns the answer of the control that must score worst, or None to skip the question."""
    check_controls: Callable[[float | None, float | None], str | None] | None = None
    """Takes the two controls' means, and returns why the board is invalid. By default they must be exact."""
    judges_controls: bool = True
    """False if the controls' answers are scored without asking a judge."""

    view: Callable[[Mapping[str, Any], Mapping[str, Any]], CaseView] = lambda answer, details: CaseView()
    """Takes a case's answer and its score's details, both as JSON."""
    review: Callable[[Sequence[BoardCase]], BoardReview] | None = None
    """Takes all the finished cases of a board, whenever a report is built."""
    rescore: Callable[[Score, Mapping[str, PanelVerdict]], Score] | None = None
    """Takes a score and its verdicts by subject, some replaced by people's labels, and scores them again.

    It is not needed where a case has one verdict, whose value is the first metric.
    """

    score_ranked: Callable[[Question, Sequence[tuple[str, float]]], Mapping[str, float | None]] | None = None
    """Scores a list like `Score.ranked`. With it, a board also tries two rows together."""
    former: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    """The fields that differ in runs of up to each protocol version."""

    # What the plan expects of one case, until the run has recordings.
    searches: int = 1
    fetches: int = 0
    agent_tokens: tuple[int, int] = (15_000, 800)
    """Input and output tokens of the agent."""
    judge_calls: tuple[int, int] = (1, 1)
    """Expected and maximum verdicts of each judge."""
    judge_tokens: tuple[int, int] = (1_500, 200)
    """Expected input and output tokens of one judge call."""
    judge_max_input_tokens: int = 8_000
    shares_verdicts: bool = False
    """Whether its verdicts are shared, so that a further row or trial pays only for some."""

    def __post_init__(self) -> None:
        _check_name(self.name)
        _check_choices("rows", self.rows, ("search", "answer", "no_search"))
        _check_choices("tools", self.tools, ("search", "fetch"))
        if not self.metrics or self.primary.high is None or self.primary.high <= self.primary.low:
            raise ValueError(f"the mode {self.name} needs a first metric whose `high` is above its `low`")

    @property
    def primary(self) -> Metric:
        return self.metrics[0]

    @property
    def judged(self) -> bool:
        return bool(self.rubrics)

    @cached_property
    def kinds(self) -> list[str]:
        """The kinds of row that take part, controls included."""
        return [*self.rows, *(kind for kind in ("oracle", "null") if getattr(self, kind))]

    @cached_property
    def rubrics_digest(self) -> str:
        """A digest of all that the judges are told, which is empty if there are none."""
        prompts = [rubric.instructions(again=False) for rubric in self.rubrics]
        return digest("".join(prompts)) if prompts else ""

    def in_protocol(self, version: int) -> "Mode":
        """Return the mode as a run of this version has it."""
        return next((mode for last, mode in self._former if version <= last), self)

    def ranking(self, metrics: Collection[str]) -> "Mode":
        """Return the mode, or its former self for a score that has only the metric that used to rank it."""
        modes = (self, *(mode for _, mode in self._former))
        return next((mode for mode in modes if mode.primary.name in metrics), self)

    @cached_property
    def _former(self) -> list[tuple[int, "Mode"]]:
        return [(last, replace(self, **self.former[last], former={})) for last in sorted(self.former)]

    @property
    def rankable(self) -> list[str]:
        return [metric.name for metric in self.metrics if metric.can_rank and metric.high is not None]

    def script(self, question: Question, kind: Kind | None) -> Answer | None:
        """Return what a control answers, or None if it skips this question or the row is not a control."""
        control = self.oracle if kind == "oracle" else self.null if kind == "null" else None
        return control(question) if control else None

    def controls_problem(self, oracle: float | None, null: float | None) -> str | None:
        """Return why a board with these means of its controls is invalid, or None if it is valid."""
        if self.check_controls:
            return self.check_controls(oracle, null)
        for name, mean, exact in (("oracle", oracle, self.primary.high), ("null", null, self.primary.low)):
            if mean is not None and exact is not None and abs(mean - exact) > ROUNDING:
                return f"control_{name} scored {mean:.3f} and must score {exact:g}"
        return None

    def left_out(self, questions: Sequence[Question]) -> str | None:
        """Return a sentence on the questions that the mode cannot score, if there are any."""
        left = sum(not self.scorable(question) for question in questions)
        share = f"{left:,} of {len(questions):,} questions"
        return f"{self.name} leaves out {share}: it needs {self.scorable_if}." if left else None


@dataclass(frozen=True, kw_only=True)
class Benchmark(DatasetSchema):
    """A benchmark. Assigning one to a name in a file of the suite's `benchmarks/` registers it."""

    summary: str
    """What it asks, as a phrase."""
    modes: Sequence[Mode]
    trials: int = 1
    default_judges: Callable[[Environment], Sequence[str]] = lambda env: [defaults(env).small_judge]
    question_kinds: Sequence[QuestionKind] = ()
    upstream_schema: str | None = None
    """The `schema_version` of another tool's trial files, of which this benchmark's are a superset."""
    score_upstream: Callable[[Mapping[str, Any]], Score] | None = None
    """Scores one of those files."""

    def __post_init__(self) -> None:
        _check_name(self.name)
        _check_choices("gold", [self.gold] if self.gold else [], get_args(Gold))
        if not self.modes or len({mode.name for mode in self.modes}) < len(self.modes):
            raise ValueError(f"{self.name} needs at least one mode, and a different name for each")

    def mode(self, name: str) -> Mode:
        return {mode.name: mode for mode in self.modes}[name]


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{2,39}", name):
        raise ValueError(f"the name {name!r} must be 3 to 40 lower-case letters, digits or underscores")


def _check_choices(field: str, given: Collection[object], allowed: Sequence[str]) -> None:
    if isinstance(given, str) or not set(given) <= set(allowed):
        raise ValueError(f"`{field}` is {given!r}, and its choices are {list(allowed)}")
