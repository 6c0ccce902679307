"""The models of leaderboard.json. They have every figure that a renderer needs.

Shares are 0 to 1 and unknown is None, never 0. A field may be added, but never renamed or removed.
Every string may hold a user's or a vendor's text, which a renderer must escape.
"""

from typing import Any, Final, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from searchbench.benchmarks.review import GoldError
from searchbench.search.filters import Filters
from searchbench.search.row import Kind
from searchbench.stats import ComparisonVerdict, Interval

FORMAT: Final = "searchbench-leaderboard-v1"

Flag: TypeAlias = Literal[
    "control",
    "baseline",
    "incomplete",
    "suspect",
    "ungraded",
    "self_judged",
    "leaks",
    "cost_is_estimate",
    "labelled",
    "dropped",
]


def title(benchmark: str, dataset: str, mode: str) -> str:
    """Return a board's name as it is shown."""
    return f"{benchmark} / {dataset} / {mode}"


class _Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class MetricInfo(_Model):
    name: str
    label: str
    low: float
    """The worst possible score."""
    high: float | None
    """The best possible score; null for an amount with no upper limit, such as tokens."""
    weights: dict[str, float] = {}
    """For a composite: the metrics whose means it weighs."""
    meaning: str = ""
    """What it measures, as a phrase; empty if its benchmark does not say."""


class Estimate(_Model):
    """One metric of one row."""

    mean: float | None = None
    """The mean over questions, each of which is the mean of its trials."""
    sd: float | None = None
    """The sample SD of the trial means; null for one trial. It is not the uncertainty of the mean."""
    ci95: Interval | None = None
    """The 95% interval over questions. Rows whose intervals overlap may still differ: see the comparisons."""
    questions: int = 0
    """The number of questions that have this metric."""


class Spread(_Model):
    median: float | None = None
    p90: float | None = None
    p95: float | None = None
    mean: float | None = None
    max: float | None = None


class Cost(_Model):
    """Costs in dollars. A figure with an unknown part is unknown."""

    model: float | None = None
    provider: float | None = None
    total: float | None = None
    """The cost of the model and the provider. Judges are a cost of measuring, and are not included."""
    judges: float | None = None


class Bill(_Model):
    """What a row would cost, from the mean of its cases."""

    per_1000: Cost = Cost()
    """For 1,000 questions."""
    per_1000_without_errors: float | None = None
    """The total from the cases in which nothing failed. A failure is free, so this is what is compared."""
    per_right_answer: float | None = None
    """The mean cost divided by the primary metric as a share of its scale; null at the worst score."""
    per_month: Cost = Cost()
    """For the board's `volume`, if it has one."""


class Calls(_Model):
    """A row's searches, or its fetches."""

    made: int = 0
    failed: int = 0
    empty: int = 0
    """Calls that succeeded and returned nothing."""
    seconds: Spread = Spread()
    """The provider's latency, for one call."""


class BoardRow(_Model):
    provider: str
    """The row's key, such as `exa_deep`."""
    label: str | None = None
    kind: Kind
    rank: int | None = None
    """The rank, from 1; equal rows share one. Null for a control, and for a row that cannot be ranked."""
    flags: list[Flag] = []
    lacks: str | None = None
    """Why a row other than a control has no rank, as a phrase: `has 3 of 135 cases`."""
    cases: int
    """The cases in the row's figures. On a partial board, only those that the ranked rows share."""
    cases_finished: int
    cases_expected: int
    cases_recorded: int | None = None
    """The cases that the run holds, including those that have not been replayed into this report."""
    errors: int = 0
    """Cases in error. Each scores as the worst answer."""
    errors_by_cause: dict[str, int] = {}
    retried_errors: int = 0
    """Earlier recordings that ended in error and were replaced."""
    ungraded: int = 0
    """Cases with no verdict from a judge. They are in no metric's mean."""
    metrics: dict[str, Estimate]
    win_rate: float | None = None
    """The share of questions on which it had the top score among the ranked rows, ties split."""
    categories: dict[str, float | None] = {}
    """The primary metric's mean in each of the board's categories."""
    median_seconds: float | None = None
    seconds: Spread = Spread()
    """The duration of a whole case."""
    first_seconds: Spread = Spread()
    """The same for first trials alone, which a vendor's cache cannot have sped up. Reports show this."""
    bill: Bill = Bill()
    searches: Calls = Calls()
    fetches: Calls = Calls()
    outside_filter: float | None = None
    """The share of its hits that break a domain or date filter; null if none could be checked."""
    undated: float | None = None
    """The share of its hits with no date that can be read; null without a date filter."""
    filters_not_taken: dict[str, str] = {}
    """The board's filters that the row ran without, each with any reason."""
    mean_turns: float | None = None
    mean_input_tokens: float | None = None
    mean_output_tokens: float | None = None
    median_cost_usd: float | None = None
    """The median cost of a case, for the model and the provider."""
    median_cost: Cost = Cost()
    mean_cost: Cost = Cost()
    total_cost: Cost = Cost()
    cost_is_estimate: bool = False
    seconds_per_score: float | None = None
    """Median time divided by the primary metric as a share of its scale; null at the worst score."""
    model_usd_per_score: float | None = None
    """The model's median cost divided by the primary metric as a share of its scale."""
    usd_per_score: float | None = None
    """The median cost of a case divided by the primary metric as a share of its scale."""
    misses: dict[str, int] = {}
    """Missed gold by cause: `never_retrieved`, `cut_off`, `not_returned` or `error`."""
    leaked_cases: int = 0
    counts: dict[str, int] = {}
    """What the benchmark counts, such as `blocked_pages`, added up."""


class Comparison(_Model):
    """How `a` compares with `b` on the primary metric, paired by question."""

    a: str
    b: str
    questions: int
    """The number of questions that both rows have."""
    difference: float | None
    """The mean of `a` minus that of `b`; null with fewer than two questions."""
    ci95: Interval | None
    """The 95% interval of the difference, not adjusted for the number of pairs."""
    p: float | None
    p_adjusted: float | None
    """The p-value adjusted by Holm's method."""
    verdict: ComparisonVerdict
    withheld: str | None = None
    """For an undecided pair whose figures would give a verdict, what else could explain them."""
    questions_needed: int | None = None
    """For an undecided pair, the total number of questions that would likely settle it."""
    usd_needed: float | None = None
    """What the further questions would cost for these two rows, judges included."""

    def reversed(self) -> "Comparison":
        turned = {
            "a": self.b,
            "b": self.a,
            "difference": self.difference and -self.difference,
            "ci95": self.ci95 and (-self.ci95[1], -self.ci95[0]),
            "verdict": {"better": "worse", "worse": "better"}.get(self.verdict, self.verdict),
        }
        return self.model_copy(update=turned)


class Recommendation(_Model):
    sentences: list[str]
    """Two sentences, which are also among the conclusion's."""
    buy: str | None = None
    """The cheapest row that is shown to be as good as the best; null while that is not settled."""
    questions_needed: int | None = None
    """The total number of questions that would likely settle it."""


class CategoryVerdict(_Model):
    category: str
    questions: int
    leader: str
    tied: list[str]
    """The other providers that may be the best in this category."""


class Combination(_Model):
    """Two rows used together. Half of the questions choose them, and the other half give the figures."""

    kind: Literal["merge", "fallback"]
    rows: list[str]
    """In a fallback, the second is asked only if the first fails or has too few hits."""
    questions: int
    score: Estimate
    best_row: str
    """The best single row on those questions."""
    best_score: float
    beats_every_row: bool
    usd_per_1000: float | None
    seconds: Spread


class DroppedRow(_Model):
    row: str
    after: int
    """The number of questions that it had."""
    beaten_by: str | None
    """Null if the user withdrew it."""
    difference: float | None
    by_errors: bool
    """Whether most of that difference is from its cases in which something failed."""


class RaceResult(_Model):
    stale: bool = False
    """Whether the gold or the judges have changed since its decisions."""
    ended: bool
    settled: bool
    """Whether one row is left, or all that are left are equivalent."""
    metric: str
    dropped: list[DroppedRow]
    cases: int
    """The providers' finished cases."""
    cases_of_grid: int
    """How many there would be with every row on every question."""


class Conclusion(_Model):
    """Which provider to buy. It never names a control or the `no_search` baseline."""

    sentences: list[str]
    """A few plain sentences, to be shown first."""
    state: list[str] = []
    """The first of those sentences, if the board is invalid or unfinished, or errors bear on its verdict."""
    leader: str | None = None
    tied: list[str] = []
    """The other providers that may be the best. The rest are ruled out."""
    cheapest: str | None = None
    """The cheapest of the leader and the tied rows, by mean cost; null if unknown or equal."""
    fastest: str | None = None
    """The fastest of the leader and the tied rows, on first trials; null without a real difference."""
    recommendation: Recommendation | None = None


class Rankings(_Model):
    """Keys of ranked rows, best first. The last two leave out `no_search`, and a row with no figure."""

    accurate: list[str] = []
    fastest: list[str] = []
    """The rows in order of `seconds_per_score`."""
    cheapest: list[str] = []
    cheapest_by: Literal["model_usd_per_score", "usd_per_score"] = "usd_per_score"
    """The figure that orders `cheapest`: the model's cost if an agent spends anything, else the total."""


class Controls(_Model):
    status: Literal["passed", "invalid", "unchecked"]
    problem: str | None = None
    """Why the board is invalid."""
    oracle: float | None = None
    null: float | None = None


class Agreement(_Model):
    """How well two judges agree on what both graded. Controls are left out, as they are easy to agree on."""

    a: str
    b: str
    """Another judge, or `people` for their labels."""
    rubric: str | None = None
    """Against people, the rubric of these verdicts."""
    subjects: int
    exact: float
    """The share of subjects on which they gave the same value."""
    mean_difference: float
    """The mean absolute difference."""
    correlation: float | None
    """Pearson's correlation; null where a judge's values do not vary."""
    kappa: float | None = None
    """Cohen's kappa: 1 is full agreement, and 0 what chance would give."""


class Adjusted(_Model):
    """The verdict again, weighted by how often each question is asked, or corrected by people's labels."""

    by: Literal["frequency", "labels"]
    metric: str
    """The name of the rows' metric that has the adjusted means."""
    comparisons: list[Comparison]
    leader: str | None
    tied: list[str]
    sentence: str


class Recheck(_Model):
    """The conclusion again, without questions that may not test search, or without the cases that failed."""

    without: Literal["leaked", "memorised", "errors"]
    questions: list[str]
    """The ids of the questions that were left out."""
    leader: str | None
    tied: list[str]
    holds: bool | None
    """Whether the same leader is ahead of the same rows; null if too few questions are left."""
    sentence: str


class Leak(_Model):
    question: str
    """The question's id."""
    url: str
    kind: str
    """`question_with_answer` or `dataset_mirror`."""
    rows: list[str]


class TrendPoint(_Model):
    run: str
    date: str
    same_questions: bool
    """Whether the run is known to have been ranked on this board's questions, with the same gold."""
    rows: dict[str, Estimate]
    """The primary metric of each ranked row."""


class Board(_Model):
    """One dataset in one mode."""

    id: str
    """An id that is unique in the leaderboard, and safe as a file name."""
    benchmark: str
    summary: str
    """What the benchmark asks."""
    dataset: str
    """The dataset's slug."""
    dataset_name: str
    receipt: str
    private: bool = False
    """Whether the dataset's authors forbid publishing its text."""
    notice: str | None = None
    """The dataset's notice, which is also among the notes."""
    mode: str
    agent: dict[str, Any] | None = None
    """The agent's settings; null where the mode has no agent."""
    judges: list[str] = []
    filters: Filters | None = None
    """Null if the run has none."""
    primary_metric: str
    metrics: list[MetricInfo]
    """The first is the primary metric, and the second breaks ties."""
    margin: float
    """Rows within this much of the primary metric are equivalent."""
    threshold: float = 0.05
    """The adjusted p-value that a pair must reach. What it leaves of 0.05 is for other looks at the board."""
    volume: int | None = None
    """The questions a month for which the rows' bills are given."""
    race: RaceResult | None = None
    partial: bool
    """Whether no provider has finished, so that the figures cover only what the ranked rows share."""
    graded: bool = True
    """False if its cases wait for a judge, and so nothing is ranked."""
    controls: Controls
    questions: int
    """The number of questions on which the rows are ranked."""
    question_set: str | None = None
    """A digest of the receipt and of which questions those are. Only boards that share it had the same."""
    questions_asked: int
    questions_in_dataset: int
    questions_unscorable: int = 0
    """Questions of the dataset that this mode cannot score."""
    trials: int
    """The highest number of trials of any question."""
    coverage: str
    """The counts above as a phrase: `20 of the dataset's 45 questions, 3 trials`."""
    conclusion: Conclusion
    notes: list[str] = []
    """What else a reader of these figures must know, a sentence each."""
    rows: list[BoardRow]
    """The ranked rows in order, then the unranked, then the controls."""
    rankings: Rankings = Rankings()
    comparisons: list[Comparison] = []
    """Each pair of ranked rows once, `a` being the higher."""
    categories: dict[str, int] = {}
    """The number of questions in each category."""
    category_verdicts: list[CategoryVerdict] = []
    """A verdict for each category that has enough questions."""
    combinations: list[Combination] = []
    agreement: list[Agreement] = []
    adjusted: list[Adjusted] = []
    overlap: dict[str, dict[str, float]] = {}
    """For each row and each other row, the share of the first one's hits that the second also has."""
    leaks: list[Leak] = []
    rechecks: list[Recheck] = []
    gold_errors: list[GoldError] = []
    trend: list[TrendPoint] = []
    """This run and the comparable dated runs beside it, oldest first; empty if there are none."""
    total_cost: Cost = Cost()
    """The cost of every finished case, ranked or not."""

    @property
    def primary(self) -> MetricInfo:
        return self.metrics[0]

    @property
    def invalid(self) -> bool:
        return self.controls.status == "invalid"

    @property
    def title(self) -> str:
        return title(self.benchmark, self.dataset, self.mode)

    @property
    def measured(self) -> list[BoardRow]:
        """The rows that have cases, without the controls."""
        return [row for row in self.rows if row.cases and "control" not in row.flags]

    @property
    def free(self) -> bool:
        return all(row.mean_cost.total == 0 for row in self.measured)

    def standing(self, key: str, other: str) -> Comparison | None:
        """Return the comparison of two rows, with `key` as `a` whichever ranks higher."""
        for pair in self.comparisons:
            if (pair.a, pair.b) == (key, other):
                return pair
            if (pair.b, pair.a) == (key, other):
                return pair.reversed()
        return None

    def row(self, key: str) -> BoardRow | None:
        return next((row for row in self.rows if row.provider == key), None)


class Leaderboard(_Model):
    """The boards of one searchbench run. Shares are 0 to 1, and unknown is null."""

    schema_version: Literal["searchbench-leaderboard-v1"] = FORMAT
    run: str
    date: str | None = None
    """The date in the run's name, else the day on which it was started."""
    notes: list[str] = []
    """Sentences about the whole run, such as a damaged trial file."""
    boards: list[Board]

    def board(self, dataset: str, mode: str) -> Board | None:
        return next((board for board in self.boards if (board.dataset, board.mode) == (dataset, mode)), None)
