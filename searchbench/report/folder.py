"""A report on a folder of trial files that has no manifest: what was asked is read from the files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import UsageError
from searchbench.files import digest, loads
from searchbench.report.building import Report, build_boards
from searchbench.report.load.board_data import Cell, Sheet, order
from searchbench.report.load.records import Record
from searchbench.report.load.upstream import MALFORMED, as_ours
from searchbench.report.model import Leaderboard
from searchbench.report.wording import count, listed
from searchbench.search.row import Row


class _Likeness(NamedTuple):
    """All that files must share to be ranked together."""

    benchmark: str
    slug: str
    mode: str
    receipt: str
    agent: str
    """Its settings as JSON."""
    judges: tuple[str, ...]


@dataclass
class _Pile:
    """The files of one board."""

    name: str
    questions: dict[str, Question] = field(default_factory=dict)
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    """By key and a digest of the configuration, since one key may have been run with two."""
    cases: dict[tuple[str, str], dict[Cell, tuple[str, Record]]] = field(default_factory=dict)
    """For each of those rows: when each case ended, and its record."""


def read_folder(folder: Path, *, margin: float | None = None) -> Report:
    piles: dict[_Likeness, _Pile] = {}
    unread = defaultdict(list)
    for file in sorted(file for file in folder.rglob("*.json") if file.is_file()):
        path = file.relative_to(folder).as_posix()
        try:
            document = as_ours(loads(file.read_bytes()))
            problem = _add(piles, document, path) if document else None
        except (OSError, *MALFORMED):
            problem = "damaged"
        if problem:
            unread[problem].append(path)
    notes = [f"Not read, being {why}: {count(len(f), 'file')} ({listed(f, 3)})." for why, f in unread.items()]
    if not piles:
        raise UsageError(" ".join([f"{folder} holds no trial file; name a run or a folder of them.", *notes]))
    boards = Counter(like[:3] for like in piles)
    sheets = sorted((_sheet(like, piles[like], boards[like[:3]] > 1) for like in sorted(piles)), key=order)
    name = folder.resolve().name
    leaderboard = Leaderboard(run=name, notes=notes, boards=build_boards(sheets, run=name, margin=margin))
    return Report(leaderboard, sheets, folder)


def _add(piles: dict[_Likeness, _Pile], document: Mapping[str, Any], path: str) -> str | None:
    """Why the file, or an earlier one of its case, is left out; None if it is not."""
    mode = {m.name: m for m in benchmarks()[document["benchmark"]].modes}[document["research_mode"]]
    record, question, (variant, row) = Record.of(document, mode, path), _question(document), _row(document)
    like = _Likeness(
        benchmark=document["benchmark"],
        slug=record.dataset,
        mode=mode.name,
        receipt=str(document["dataset"].get("content_sha256") or ""),
        agent=json.dumps(dict(document.get("agent_config") or {}), sort_keys=True),
        judges=tuple(sorted(map(str, document.get("judges") or []))),
    )
    pile = piles.setdefault(like, _Pile(str(document["dataset"].get("name") or like.slug)))
    if pile.questions.setdefault(question.id, question) != question:
        return "at odds with other files on the wording or gold of a question"
    pile.rows.setdefault(variant, row)
    cases, ended = pile.cases.setdefault(variant, {}), str(document.get("completed_at") or "")
    other = cases.get(record.cell)
    if other is None or other[0] < ended:
        cases[record.cell] = (ended, record)
    return None if other is None else "one of two files for a case, of which the later counts"


def _question(document: Mapping[str, Any]) -> Question:
    case = document["case"]
    gold = [{"entity_key": "", **c, "aliases": c.get("aliases") or ()} for c in case.get("gold") or []]
    known = case if "format" in document else {}
    return Question.model_validate({**known, "id": case["case_key"], "text": case["question"], "gold": gold})


def _row(document: Mapping[str, Any]) -> tuple[tuple[str, str], Row]:
    key, vendor = document["vendor_key"], document.get("vendor") or {}
    row = Row.model_validate({**vendor, "key": key}) if "format" in document else Row(key=key, kind="search")
    if row.kind is None:
        raise ValueError("the row has no kind")
    configuration = row.identity() if "format" in document else vendor
    return (key, digest(json.dumps(configuration, sort_keys=True), 6)), row


def _sheet(like: _Likeness, pile: _Pile, has_twin: bool) -> Sheet:
    trials: dict[str, int] = {}
    for cases in pile.cases.values():
        for question, trial in cases:
            trials[question] = max(trial, trials.get(question, 0))
    sheet = Sheet(
        dataset=Dataset(
            slug=like.slug,
            name=pile.name,
            benchmark=like.benchmark,
            receipt=like.receipt,
            questions=tuple(question for _, question in sorted(pile.questions.items())),
            notice=_set_apart(like) if has_twin else None,
        ),
        mode=benchmarks()[like.benchmark].mode(like.mode),
        rows={key: pile.rows[variant].model_copy(update={"key": key}) for key, variant in _keys(pile)},
        trials=trials,
        agent=json.loads(like.agent) or None,
        judges=like.judges,
    )
    for key, variant in _keys(pile):
        cases, cells = pile.cases[variant], sheet.cells(sheet.rows[key])
        sheet.records[key] = [replace(cases[cell][1], row=key) for cell in cells if cell in cases]
    return sheet


def _keys(pile: _Pile) -> Iterator[tuple[str, tuple[str, str]]]:
    """A key that was run with several configurations makes a row of each."""
    uses = Counter(key for key, _ in pile.rows)
    for key, configuration in sorted(pile.rows):
        yield key if uses[key] == 1 else f"{key}+{configuration}", (key, configuration)


def _set_apart(like: _Likeness) -> str:
    return (
        "Files of this dataset differ in gold, agent or judges, and are ranked apart; these have the receipt "
        f"{like.receipt[:19] or 'none'}, the agent {like.agent} and {listed(like.judges) or 'no judge'}."
    )
