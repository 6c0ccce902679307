"""TREC's files for a board of ranked lists: a run for each row and trial, the qrels and the queries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from searchbench.benchmarks.definition import GradedHit, trec_name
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
    lists: dict[str, dict[str, Sequence[GradedHit]]] = defaultdict(dict)
    for record in data.measured_records():
        trial = None if record.ungraded else read_any_trial(source / record.path)
        if trial and (hits := view_of(with_labels(trial, data.mode, record.labels)).hits) is not None:
            run = record.row + (f".t{record.trial}" if record.trial > 1 else "")
            lists[record.question][run] = [replace(hit, title="", text="") for hit in hits]
    questions = [question for question in data.questions if question.id in lists]
    runs: dict[str, list[str]] = defaultdict(list)
    qrels = []
    for question in questions:
        topic, own, grades = trec_name(question.id), lists[question.id], dict[str, int]()
        # People's qrels have named the documents already, and may tell apart the passages of a page.
        renamed = _by_address(own.values()) if data.judges and data.mode.score_ranked else {}
        for run, hits in own.items():
            for rank, hit in enumerate(hits or [_NOTHING], 1):
                name = renamed.get(hit, hit.document)
                # trec_eval orders by the score, and ignores the rank.
                runs[run].append(f"{topic} Q0 {trec_name(name)} {rank} {len(hits) + 1 - rank} {run}")
                grades[name] = max(int(hit.grade or 0), grades.get(name, 0))
        known = question.judgments or grades
        qrels += [f"{topic} 0 {trec_name(name)} {grade}" for name, grade in known.items()]
    if not runs:
        return
    queries = [f"{trec_name(question.id)}\t{printable(question.text)}" for question in questions]
    contents = {f"{run}.run": lines for run, lines in runs.items()} | {"qrels": qrels, "queries.tsv": queries}
    for name, lines in contents.items():
        yield f"{safe_name(data.dataset.slug)}.{name}", "".join(f"{line}\n" for line in lines).encode()


def _by_address(lists: Iterable[Sequence[GradedHit]]) -> dict[GradedHit, str]:
    """Return one URL for each hit whose page has several names, or whose name several pages have."""
    hits = [hit for hits in lists for hit in hits if not hit.remark]
    urls = {hit.document: hit.url for hit in hits if hit.url}
    pages = {hit: same_page_key(url) for hit in hits if (url := hit.url or urls.get(hit.document))}
    addresses = {page: hit.url for hit, page in reversed(pages.items()) if hit.url}
    pairs = {(hit.document, page) for hit, page in pages.items()}
    of_name, of_page = Counter(name for name, _ in pairs), Counter(page for _, page in pairs)
    return {hit: addresses[page] for hit, page in pages.items() if of_name[hit.document] + of_page[page] > 2}
