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
from searchbench.formatting import count, join_names
from searchbench.report.building import Report, build_boards
from searchbench.report.load.board_data import BoardData, Cell, order
from searchbench.report.load.records import CaseSummary
from searchbench.report.load.upstream import MALFORMED, normalize_document
from searchbench.report.model import Leaderboard
from searchbench.search.row import Row


class _BoardKey(NamedTuple):
    """All that files must share to be ranked together."""

    benchmark: str
    slug: str
    mode: str
    receipt: str
    agent: str
    """Its settings as JSON."""
    judges: tuple[str, ...]


@dataclass
class _BoardFiles:
    """The files of one board."""

    name: str
    questions: dict[str, Question] = field(default_factory=dict)
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    """By key and a digest of the configuration, since one key may have been run with two."""
    cases: dict[tuple[str, str], dict[Cell, tuple[str, CaseSummary]]] = field(default_factory=dict)
    """For each of those rows: when each case ended, and its record."""


def read_folder(folder: Path, *, margin: float | None = None) -> Report:
    groups: dict[_BoardKey, _BoardFiles] = {}
    unread = defaultdict(list)
    for file in sorted(file for file in folder.rglob("*.json") if file.is_file()):
        path = file.relative_to(folder).as_posix()
        try:
            document = normalize_document(loads(file.read_bytes()))
            problem = _add(groups, document, path) if document else None
        except (OSError, *MALFORMED):
            problem = "damaged"
        if problem:
            unread[problem].append(path)
    notes = [
        f"Not read, being {why}: {count(len(f), 'file')} ({join_names(f, 3)})." for why, f in unread.items()
    ]
    if not groups:
        raise UsageError(" ".join([f"{folder} holds no trial file; name a run or a folder of them.", *notes]))
    boards = Counter(board_key[:3] for board_key in groups)
    loaded = sorted(
        (_data(board_key, groups[board_key], boards[board_key[:3]] > 1) for board_key in sorted(groups)),
        key=order,
    )
    name = folder.resolve().name
    leaderboard = Leaderboard(run=name, notes=notes, boards=build_boards(loaded, run=name, margin=margin))
    return Report(leaderboard, loaded, folder)


def _add(groups: dict[_BoardKey, _BoardFiles], document: Mapping[str, Any], path: str) -> str | None:
    """Why the file, or an earlier one of its case, is left out; None if it is not."""
    mode = {m.name: m for m in benchmarks()[document["benchmark"]].modes}[document["research_mode"]]
    record, question, (variant, row) = (
        CaseSummary.of(document, mode, path),
        _question(document),
        _row(document),
    )
    board_key = _BoardKey(
        benchmark=document["benchmark"],
        slug=record.dataset,
        mode=mode.name,
        receipt=str(document["dataset"].get("content_sha256") or ""),
        agent=json.dumps(dict(document.get("agent_config") or {}), sort_keys=True),
        judges=tuple(sorted(map(str, document.get("judges") or []))),
    )
    files = groups.setdefault(board_key, _BoardFiles(str(document["dataset"].get("name") or board_key.slug)))
    if files.questions.setdefault(question.id, question) != question:
        return "at odds with other files on the wording or gold of a question"
    files.rows.setdefault(variant, row)
    cases, ended = files.cases.setdefault(variant, {}), str(document.get("completed_at") or "")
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


def _data(board_key: _BoardKey, files: _BoardFiles, has_twin: bool) -> BoardData:
    trials: dict[str, int] = {}
    for cases in files.cases.values():
        for question, trial in cases:
            trials[question] = max(trial, trials.get(question, 0))
    data = BoardData(
        dataset=Dataset(
            slug=board_key.slug,
            name=files.name,
            benchmark=board_key.benchmark,
            receipt=board_key.receipt,
            questions=tuple(question for _, question in sorted(files.questions.items())),
            notice=_separation_notice(board_key) if has_twin else None,
        ),
        mode=benchmarks()[board_key.benchmark].mode(board_key.mode),
        rows={key: files.rows[variant].model_copy(update={"key": key}) for key, variant in _keys(files)},
        trials=trials,
        agent=json.loads(board_key.agent) or None,
        judges=board_key.judges,
    )
    for key, variant in _keys(files):
        cases, cells = files.cases[variant], data.cells(data.rows[key])
        data.records[key] = [replace(cases[cell][1], row=key) for cell in cells if cell in cases]
    return data


def _keys(files: _BoardFiles) -> Iterator[tuple[str, tuple[str, str]]]:
    """A key that was run with several configurations makes a row of each."""
    uses = Counter(key for key, _ in files.rows)
    for key, configuration in sorted(files.rows):
        yield key if uses[key] == 1 else f"{key}+{configuration}", (key, configuration)


def _separation_notice(key: _BoardKey) -> str:
    return (
        "Files of this dataset differ in gold, agent or judges, and are ranked apart; these have the receipt "
        f"{key.receipt[:19] or 'none'}, the agent {key.agent} and {join_names(key.judges) or 'no judge'}."
    )
