"""Reasons to doubt a board, which change no score: leaks, memorised answers and errors in the gold."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from searchbench.formatting import count, join_names
from searchbench.report.analysis import scores
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Leak, Recheck

MEMORISED = 0.5
"""The share of the scale from which `no_search` counts as answering a question."""


def leaks(records: Sequence[CaseSummary]) -> list[Leak]:
    rows = defaultdict(set)
    for record in records:
        for leak in record.leaks:
            rows[record.question, leak.url, leak.kind].add(record.row)
    return [
        Leak(question=q, url=url, kind=kind, rows=sorted(by)) for (q, url, kind), by in sorted(rows.items())
    ]


def rechecks(ranking: Ranking) -> list[Recheck]:
    if len(ranking.providers) < 2:
        return []
    leaked = {record.question for records in ranking.records.values() for record in records if record.leaks}
    return [*_recheck(ranking, "leaked", leaked), *_recheck(ranking, "memorised", _memorised(ranking))]


def _memorised(ranking: Ranking) -> set[str]:
    data, questions = ranking.data, ranking.questions
    return {
        question
        for key, row in data.rows.items()
        if row.kind == "no_search"
        for question, score in zip(
            questions, scores.each(scores.scores(data.records[key], data.primary, questions)), strict=True
        )
        if score is not None and data.share(score) >= MEMORISED
    }


def _recheck(
    ranking: Ranking, without: Literal["leaked", "memorised"], questions: Collection[str]
) -> Iterator[Recheck]:
    if not questions:
        return
    rest = replace(ranking, questions=[q for q in ranking.questions if q not in questions])
    holds = None
    if len(rest.questions) < 2 or rest.leader is None:
        outcome = "too few are left for a verdict"
    elif (rest.leader, set(rest.tied)) != (ranking.leader, set(ranking.tied)):
        holds = False
        others = f"cannot be told from {join_names(rest.tied)}" if rest.tied else "is better than the rest"
        outcome = f"the verdict changes: {rest.leader} leads, and {others}"
    elif lost := [key for key in rest.tied if key in ranking.found("equivalent") - rest.found("equivalent")]:
        holds = False
        outcome = (
            f"the verdict changes: {rest.leader} is no longer shown to be equivalent to {join_names(lost)}"
        )
    else:
        holds, outcome = True, "the verdict holds"
    which = "whose answer leaked into a hit" if without == "leaked" else "that no_search already answers"
    yield Recheck(
        without=without,
        questions=sorted(questions),
        leader=None if holds is None else rest.leader,
        tied=[] if holds is None else rest.tied,
        holds=holds,
        sentence=f"Without the {count(len(questions), 'question')} {which}, {outcome}.",
    )
