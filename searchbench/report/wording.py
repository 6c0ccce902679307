"""How scores, errors, misses, gold and answers are written in every report."""

from collections.abc import Sequence
from typing import NamedTuple

from searchbench.benchmarks.definition import Benchmark, CaseView, GradedHit
from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Question, with_domain
from searchbench.formatting import UNKNOWN, dollars
from searchbench.importing import describe_error
from searchbench.report.model import Combination, MetricInfo
from searchbench.stats import Interval
from searchbench.storage.trial_record import TrialRecord

MISS_CAUSES = {
    "never_retrieved": "Never retrieved",
    "cut_off": "Retrieved, but cut off",
    "not_returned": "Shown, not returned",
    "error": "Lost to an error",
}

_CODES = {
    "transient": "a server error or a timeout",
    "rate_limit": "over the rate limit",
    "bad_key": "the key was refused",
    "bad_request": "the request was refused",
    "changed_schema": "a reply in an unknown format",
    "page_failed": "the page could not be read",
    "model_failed": "the model failed",
    "unparseable": "the answer cannot be read",
    "agent_crashed": "the agent crashed",
    "agent_timed_out": "the agent timed out",
    "agent_output_too_long": "the agent wrote too much",
    "other": "another error",
    "ungraded_verdicts": "verdicts that a judge did not give",
    "unsourced": "answers with no source",
    "declines": "answers that rightly decline",
    "no_sign_of_search": "answers with no sign of a search",
    "question_with_answer": "the question with its answer",
    "dataset_mirror": "a copy of the dataset",
    "cost_is_estimate": "estimated cost",
    "self_judged": "self-judged",
}


def in_words(code: str) -> str:
    """Return the words for an error's cause, a count, a kind of leak or a flag."""
    return _CODES.get(code, code.replace("_", " "))


def error(cause: str | None, message: str | None) -> str:
    """Return an error's cause and its message, without saying the same twice."""
    words = in_words(cause or "other")
    if message and (words in message or cause in (None, "other")):
        return message
    return f"{words}: {message}" if message else words


def score(value: float | None, metric: MetricInfo, *, sign: bool = False) -> str:
    """Format a score to about a thousandth of its scale."""
    if value is None:
        return UNKNOWN
    digits = 0 if metric.high is None else 3 if metric.high - metric.low <= 1 else 2
    return f"{value:{'+' if sign else ''}z,.{digits}f}"


def span(interval: Interval | None, metric: MetricInfo, *, sign: bool = False) -> str:
    return " to ".join(score(end, metric, sign=sign) for end in interval) if interval else UNKNOWN


def cost(usd: float | None, is_estimate: bool) -> str:
    return f"~{dollars(usd)}" if is_estimate and usd is not None else dollars(usd)


def expected(question: Question, benchmark: Benchmark) -> list[tuple[str, str]]:
    """Return the labels and texts of a question's gold, and of the columns that its benchmark reads."""
    columns = benchmark.scored_part(question).metadata
    parts = {
        "Gold": "; ".join([*(with_domain(c.name, c.domain) for c in question.gold), *question.answers]),
        "Gold pages": " ".join(question.urls),
        "Reference": question.reference,
        "Asked": question.frequency > 1 and f"{question.frequency:,} times",
        "Judged documents": question.judgments and f"{len(question.judgments):,}",
    }
    columns = columns | {c.name: "; ".join(columns.get(c.name, ())) for c in benchmark.columns if c.is_list}
    return [(label, str(value)) for label, value in (*parts.items(), *columns.items()) if value]


class Shown(NamedTuple):
    answer: str
    lists: dict[str, list[tuple[str, str]]]
    """Texts and their tags, by heading."""
    cited_urls: list[str]
    hits: Sequence[GradedHit] | None
    is_code: bool
    identifiers: Sequence[str]


def view_of(trial: TrialRecord) -> Shown:
    """Return what a case's benchmark shows of it."""
    mode = benchmarks()[trial.benchmark].mode(trial.research_mode)
    try:
        view = mode.view(trial.answer or {}, trial.details)
        lists = {
            heading: [(item, "") if isinstance(item, str) else (str(item[0]), str(item[1])) for item in items]
            for heading, items in view.lists.items()
        }
    except Exception as bug:  # a bug in a user's view must not stop the report
        view, lists = CaseView(), {"The benchmark's view failed": [(describe_error(bug), "")]}
    answer = trial.result.final_response if view.answer is None else view.answer
    cited = list(dict.fromkeys(view.cited_urls))
    return Shown(str(answer or ""), lists, cited, view.hits, view.is_code, view.identifiers)


def combination(pair: Combination) -> str:
    first, second = pair.rows
    return f"{first} merged with {second}" if pair.kind == "merge" else f"{first} falling back to {second}"
