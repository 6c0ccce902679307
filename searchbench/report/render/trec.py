"""TREC's files for a board of ranked lists: a run for each row and trial, the qrels and the queries."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from searchbench.benchmarks.definition import GradedHit
from searchbench.files import safe_name
from searchbench.formatting import printable
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.labelled import with_labels
from searchbench.report.load.upstream import read_any_trial
from searchbench.report.wording import view_of
from searchbench.text.addresses import same_page_key

_NOTHING = GradedHit(document="no-hit", grade=0)
"""Stands in for an empty list, which trec_eval would leave out of its mean and the board scores as 0."""


def files(data: BoardData, source: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each of a board's files. It has none unless its view lists hits."""
    runs: dict[str, list[str]] = defaultdict(list)
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    names: dict[tuple[str, str], str] = {}
    for record in data.measured_records():
        trial = read_any_trial(source / record.path)
        hits = view_of(with_labels(trial, data.mode, record.labels)).hits if trial else None
        if hits is None or record.ungraded:
            continue
        question, run = record.question, record.row + (f".t{record.trial}" if record.trial > 1 else "")
        for rank, hit in enumerate(hits or [_NOTHING], 1):
            name = hit.document
            if name == hit.url and data.judges:  # two addresses of one page are one document
                name = names.setdefault((question, same_page_key(name)), name)
            # trec_eval orders by the score, and ignores the rank.
            runs[run].append(f"{_word(question)} Q0 {_word(name)} {rank} {len(hits) + 1 - rank} {run}")
            grades[question][name] = max(int(hit.grade or 0), grades[question].get(name, 0))
    if not runs:
        return
    questions = [question for question in data.questions if question.id in grades]
    qrels = [
        f"{_word(question.id)} 0 {_word(name)} {grade}"
        for question in questions
        for name, grade in (question.judgments or grades[question.id]).items()
    ]
    queries = [f"{_word(question.id)}\t{printable(question.text)}" for question in questions]
    contents = {f"{run}.run": lines for run, lines in runs.items()} | {"qrels": qrels, "queries.tsv": queries}
    for name, lines in contents.items():
        yield f"{safe_name(data.dataset.slug)}.{name}", "".join(f"{line}\n" for line in lines).encode()


def _word(name: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), name)
