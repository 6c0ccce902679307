"""Checks for questions that may not test search: leaked and memorised answers. They change no score."""

from collections import defaultdict
from collections.abc import Sequence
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
    return [Leak(question=q, url=url, kind=k, rows=sorted(by)) for (q, url, k), by in sorted(rows.items())]


def rechecks(ranking: Ranking) -> list[Recheck]:
    """Rank the rows again without the leaked questions, and without the memorised ones."""
    if len(ranking.providers) < 2:
        return []
    data, questions = ranking.data, ranking.questions
    leaked = {record.question for records in ranking.records.values() for record in records if record.leaks}
    memorised: set[str] = set()
    for key in (key for key, row in data.rows.items() if row.kind == "no_search"):
        means = scores.each(scores.scores(data.records[key], data.primary, questions))
        values = zip(questions, means, strict=True)
        memorised.update(q for q, value in values if value is not None and data.share(value) >= MEMORISED)
    found = [_recheck(ranking, "leaked", leaked), _recheck(ranking, "memorised", memorised)]
    return list(filter(None, found))


def _recheck(full: Ranking, without: Literal["leaked", "memorised"], questions: set[str]) -> Recheck | None:
    if not questions:
        return None
    rest = replace(full, questions=[q for q in full.questions if q not in questions])
    holds: bool | None = False
    if len(rest.questions) < 2 or rest.leader is None:
        holds, outcome = None, "too few are left for a verdict"
    elif (rest.leader, set(rest.tied)) != (full.leader, set(full.tied)):
        tied = join_names(rest.tied)
        others = f"not significantly different from {tied}" if tied else "better than the rest"
        outcome = f"the verdict changes: {rest.leader} leads, and is {others}"
    elif lost := [k for k in rest.tied if k in full.leader_is("equivalent") - rest.leader_is("equivalent")]:
        names = join_names(lost)
        outcome = f"the verdict changes: {rest.leader} is no longer shown to be equivalent to {names}"
    else:
        holds, outcome = True, "the verdict holds"
    which = "whose answer leaked into a hit" if without == "leaked" else "that no_search already answers"
    return Recheck(
        without=without,
        questions=sorted(questions),
        leader=None if holds is None else rest.leader,
        tied=[] if holds is None else rest.tied,
        holds=holds,
        sentence=f"Without the {count(len(questions), 'question')} {which}, {outcome}.",
    )
