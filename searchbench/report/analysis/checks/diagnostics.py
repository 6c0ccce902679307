"""Checks for questions that may not test search: leaked and memorised answers. They change no score."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from searchbench.formatting import count, join_names
from searchbench.report.analysis import scores
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import CategoryVerdict, Leak, Recheck

FEWEST_IN_A_CATEGORY = 10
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
    # A race's own drops say whether errors decided them, so its survivors are compared afresh.
    ranking = replace(ranking, is_raced=False) if ranking.is_raced else ranking
    found = [
        without_errors(ranking),
        _recheck(ranking, "leaked", leaked),
        _recheck(ranking, "memorised", memorised),
    ]
    return list(filter(None, found))


def error_free(full: Ranking) -> Ranking:
    return replace(
        full, records={key: [r for r in each if not r.had_error] for key, each in full.records.items()}
    )


def without_errors(full: Ranking) -> Recheck | None:
    """Rank again without the cases in which something failed. A verdict that only loses power still holds."""
    rest = error_free(full)
    scant = {key for key in full.providers if len({record.question for record in rest.records[key]}) < 2}
    if full.leader and full.leader in scant:  # it leads in spite of its errors, so it can keep them
        rest = replace(rest, records={**rest.records, full.leader: full.records[full.leader]})
    unlucky = {key for key in full.providers if len(rest.records[key]) < len(full.records[key])}
    if not unlucky:
        return None
    failed = [record for key in unlucky for record in full.records[key] if record.had_error]
    questions = sorted({record.question for record in failed})
    if spoilt := sorted(unlucky & scant):
        sentence = (
            "Errors may have decided this: without the cases in which something failed, "
            f"too little is left of {join_names(spoilt, 3)} for a verdict."
        )
        return Recheck(
            without="errors", questions=questions, leader=None, tied=[], holds=None, sentence=sentence
        )
    before, after = {full.leader, *full.tied}, {rest.leader, *rest.tied}
    gains = {rest.contest.beaten_by.get(key) for key in before - after if key} | (after - before)
    holds = not any(_errors_matter(full, rest, key) for key in unlucky & gains)
    cases = f"the {count(len(failed), 'case')} of {join_names(sorted(unlucky), 3)} in which something failed"
    return Recheck(
        without="errors",
        questions=questions,
        leader=rest.leader,
        tied=rest.tied,
        holds=holds,
        sentence=f"Without {cases}, the verdict {'holds' if before == after else 'changes little'}."
        if holds
        else f"Errors decided this: without {cases}, {_outcome(rest)}.",
    )


def _errors_matter(full: Ranking, rest: Ranking, key: str) -> bool:
    """Return whether errors make a large part of a row's gap to the leader, and did not merely tip a test."""
    before, after = full.contest.means, rest.contest.means
    gap = max(before.values()) - before[key]
    return key not in after or after[key] - before[key] > gap / 3


def _outcome(ranking: Ranking) -> str:
    tied = join_names(ranking.tied)
    others = f"not significantly different from {tied}" if tied else "better than the rest"
    return f"{ranking.leader} leads, and is {others}"


def by_category(ranking: Ranking) -> list[CategoryVerdict]:
    """Return a verdict for each category that has enough questions. They share one error rate."""
    groups, ranked = defaultdict(list), set(ranking.questions)
    for question in ranking.data.questions:
        if question.category and question.id in ranked:
            groups[question.category].append(question.id)
    large = {name: sorted(ids) for name, ids in sorted(groups.items()) if len(ids) >= FEWEST_IN_A_CATEGORY}
    race = ranking.data.race  # a row that it dropped may be the best in a category
    if len(groups) < 2 or len(ranking.providers) < 2 or (race and race.dropped):
        return []
    parts = {
        name: replace(ranking, questions=ids, families=len(large), is_raced=False)
        for name, ids in large.items()
    }
    return [
        CategoryVerdict(category=name, questions=len(part.questions), leader=part.leader, tied=part.tied)
        for name, part in parts.items()
        if part.leader
    ]


def _recheck(full: Ranking, without: Literal["leaked", "memorised"], questions: set[str]) -> Recheck | None:
    if not questions:
        return None
    rest = replace(full, questions=[q for q in full.questions if q not in questions])
    holds: bool | None = False
    if len(rest.questions) < 2 or rest.leader is None:
        holds, outcome = None, "too few are left for a verdict"
    elif (rest.leader, set(rest.tied)) != (full.leader, set(full.tied)):
        outcome = f"the verdict changes: {_outcome(rest)}"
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
