"""What a model is shown of a board or a case: small enough for its context, and never without the caveats."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from searchbench.datasets.model import Question, with_domain
from searchbench.report.analysis.verdict import overview
from searchbench.report.load.record_line import RecordLine
from searchbench.report.model import Board, BoardRow
from searchbench.storage.trial_record import TrialRecord

Json = dict[str, Any]

_TEXT_CHARS, _TITLE_CHARS = 500, 120
_MOST_GOLD, _MOST_SEARCHES, _MOST_HITS = 30, 3, 3


def heading(board: Board) -> Json:
    state = overview.line(board).state
    return {
        "board": board.id,
        "metric": board.primary_metric,
        "state": state,
        "warnings": [*_warnings(board)],
    }


def _warnings(board: Board) -> Iterator[str]:
    if board.invalid:
        yield f"This board is invalid: {(board.controls.problem or '').rstrip('.')}."
    if not board.graded:
        yield "This board is not graded: its cases wait for a judge."
    if board.partial:
        yield "This board is partial: no provider has finished it."
    if board.race and board.race.stale:
        yield "This board's race is stale: the gold or the judges have changed since its decisions."
    yield from (f"{row.provider} is not ranked: it {row.lacks}." for row in board.rows if row.lacks)
    if board.notice:
        yield board.notice


def verdict(board: Board) -> Json:
    """Return the board's conclusion exactly as leaderboard.json has it."""
    return heading(board) | {
        "coverage": board.coverage,
        "conclusion": board.conclusion.model_dump(mode="json", exclude_unset=True),
        "notes": [note for note in board.notes if note != board.notice],
    }


def row(board: Board, each: BoardRow) -> Json:
    primary = each.metrics.get(board.primary_metric)
    return compact(
        {
            "row": each.provider,
            "rank": each.rank,
            "flags": each.flags,
            "score": primary and primary.mean,
            "ci95": primary and primary.ci95,
            "other_metrics": {k: e.mean for k, e in each.metrics.items() if k != board.primary_metric},
            "cases": each.cases,
            "errors": each.errors_by_cause,
            "median_seconds": each.first_seconds.median or each.median_seconds,
            "mean_cost_usd": each.mean_cost.total,
            "misses": each.misses,
        }
    )


def scores(board: Board, cases: Sequence[RecordLine]) -> dict[str, float]:
    """Return each row's mean on one question, over its graded trials."""
    means = {}
    for each in board.measured:
        own = [score(board, case) for case in cases if case.provider == each.provider]
        if known := [value for value in own if value is not None]:
            means[each.provider] = fmean(known)
    return means


def score(board: Board, case: RecordLine) -> float | None:
    return None if case.ungraded else case.metrics.get(board.primary_metric)


def gold(question: Question) -> Json:
    lists = {
        "answers": question.answers,
        "companies": [with_domain(company.name, company.domain) for company in question.gold],
        "pages": question.urls,
    }
    shown = {name: [cut(text) for text in _first(texts, _MOST_GOLD)] for name, texts in lists.items()}
    columns = {name: cut(str(value)) for name, value in list(question.metadata.items())[:_MOST_GOLD]}
    return compact(shown | {"reference": cut(question.reference), "columns": columns})


def case(line: RecordLine, trial: TrialRecord | None) -> Json:
    """Return what happened in one case. Without `trial`, that is only what records.jsonl says."""
    searches = trial.result.searches if trial else []
    shown = [
        {
            "query": cut(search.query, _TITLE_CHARS),
            "failed": search.call.error_cause,
            "first_hits": [
                {"url": cut(hit.url), "title": cut(hit.title, _TITLE_CHARS)}
                for hit in (search.call.hits or [])[:_MOST_HITS]
            ],
        }
        for search in searches[:_MOST_SEARCHES]
    ]
    is_old = "answer" not in line.model_fields_set
    return {
        "case_id": line.case_id,
        "error": line.error_cause,
        "ungraded": line.ungraded or None,
        "answer": cut(trial.result.final_response) if trial and is_old else line.answer,
        "misses": line.misses,
        "seconds": line.seconds,
        "cost_usd": line.cost_usd,
        "searches": line.searches,
        "first_searches": shown,
    }


def cut(text: str | None, most: int = _TEXT_CHARS) -> str | None:
    return f"{text[: most - 1]}…" if text and len(text) > most else text


def compact(fields: Json) -> Json:
    """Round numbers to four significant digits, and leave out the fields that are unknown or empty."""
    shown = {name: _compact(value) for name, value in fields.items()}
    return {name: value for name, value in shown.items() if value not in (None, "", [], {})}


def _compact(value: object) -> object:
    if isinstance(value, dict):
        return compact(value)
    if isinstance(value, list | tuple):
        return [_compact(each) for each in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _first(texts: Sequence[str], most: int) -> Sequence[str]:
    return [*texts[:most], f"and {len(texts) - most:,} more"] if len(texts) > most else texts
