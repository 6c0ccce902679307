"""Loading boards from a folder of trial files that has no manifest. What was asked is read from the files."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import UsageError
from searchbench.files import digest
from searchbench.formatting import count, join_names
from searchbench.report.load.board_data import BoardData, Cell
from searchbench.report.load.summary import CaseSummary
from searchbench.report.load.upstream import MALFORMED, read_any_trial
from searchbench.search.filters import Filters
from searchbench.search.row import Row
from searchbench.storage.trial_record import TrialRecord


class _BoardKey(NamedTuple):
    """All that files must share to be ranked together."""

    benchmark: str
    slug: str
    mode: str
    receipt: str
    agent: str
    """The agent's settings as JSON."""
    judges: tuple[str, ...]
    protocol: int
    filters: str
    """The filters as JSON."""


@dataclass
class _BoardFiles:
    name: str
    questions: dict[str, Question] = field(default_factory=dict)
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    """Rows by key and a digest of the configuration, since one key may have been run with two."""
    cases: dict[tuple[str, str], dict[Cell, tuple[str, CaseSummary]]] = field(default_factory=dict)
    """For each of those rows, when each case ended and its summary."""
    filters_not_taken: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)


def load_folder(folder: Path, rank_by: str | None = None) -> tuple[list[BoardData], list[str]]:
    """Return the boards, and a note for each reason why files were left out."""
    groups: dict[_BoardKey, _BoardFiles] = {}
    unread = defaultdict(list)
    for file in sorted(file for file in folder.rglob("*.json") if file.is_file()):
        path = file.relative_to(folder).as_posix()
        try:
            problem = _add(groups, trial, path) if (trial := read_any_trial(file)) else None
        except (OSError, *MALFORMED):
            problem = "because they are damaged"
        if problem:
            unread[problem].append(path)
    notes = [f"Skipped {why}: {count(len(f), 'file')} ({join_names(f, 3)})." for why, f in unread.items()]
    if not groups:
        raise UsageError(" ".join([f"{folder} holds no trial file; name a run or a folder of them.", *notes]))
    namesakes = Counter(key[:3] for key in groups)
    loaded = [
        _board(key, groups[key], rank_by, has_namesake=namesakes[key[:3]] > 1) for key in sorted(groups)
    ]
    return sorted(loaded, key=lambda data: data.order), notes


def _add(groups: dict[_BoardKey, _BoardFiles], trial: TrialRecord, path: str) -> str | None:
    """Add a file to its board, and return why it or an earlier file of its case is left out, if one is."""
    if (benchmark := benchmarks().get(trial.benchmark)) is None:
        return "because this suite lacks their benchmark"
    record = CaseSummary.of(trial, benchmark.mode(trial.research_mode), path)
    question, vendor, name = benchmark.scored_part(trial.question), trial.vendor or {}, trial.vendor_key
    row = Row.model_validate({**vendor, "key": name}) if trial.format else Row(key=name, kind="search")
    if row.kind is None:
        raise ValueError("the row has no kind")
    variant = (name, digest(json.dumps(row.identity() if trial.format else vendor, sort_keys=True), 6))
    key = _BoardKey(
        benchmark=benchmark.name,
        slug=record.dataset,
        mode=record.mode,
        receipt=trial.dataset.content_sha256 or "",
        agent=json.dumps(trial.agent_config or {}, sort_keys=True),
        judges=tuple(sorted(trial.judges)),
        # Versions since the mode last changed are alike for it.
        protocol=min(trial.protocol, max(benchmark.mode(trial.research_mode).former, default=0) + 1),
        filters=trial.search_filters.model_dump_json(),
    )
    files = groups.setdefault(key, _BoardFiles(trial.dataset.name or key.slug))
    counted = question.model_copy(update={"frequency": trial.question.frequency})
    if benchmark.scored_part(files.questions.setdefault(question.id, counted)) != question:
        return "because a question's wording or gold differs from that in other files"
    files.rows.setdefault(variant, row)
    files.filters_not_taken.setdefault(variant, {}).update(trial.filters_not_taken)
    cases, ended = files.cases.setdefault(variant, {}), trial.completed_at or ""
    other = cases.get(record.cell)
    if other is None or other[0] < ended:
        cases[record.cell] = (ended, record)
    return None if other is None else "because a case has two files, of which the later counts"


def _board(key: _BoardKey, files: _BoardFiles, rank_by: str | None, *, has_namesake: bool) -> BoardData:
    # A key that was run with several configurations makes a row of each.
    uses = Counter(name for name, _ in files.rows)
    variants = {v[0] if uses[v[0]] == 1 else "+".join(v): v for v in sorted(files.rows)}
    notice = (
        "Files of this dataset differ in gold, agent, judges, filters or protocol, and are ranked apart; "
        f"these have the receipt {key.receipt[:19] or 'none'}, "
        f"the agent {key.agent} and {join_names(key.judges) or 'no judge'}."
    )
    data = BoardData(
        dataset=Dataset(
            slug=key.slug,
            name=files.name,
            benchmark=key.benchmark,
            receipt=key.receipt,
            questions=tuple(question for _, question in sorted(files.questions.items())),
            notice=notice if has_namesake else None,
        ),
        mode=benchmarks()[key.benchmark].mode(key.mode).in_protocol(key.protocol),
        rank_by=rank_by,
        selector=f"-m {key.mode}",
        rows={name: files.rows[v].model_copy(update={"key": name}) for name, v in variants.items()},
        trials=dict(sorted(cell for cases in files.cases.values() for cell in cases)),  # the highest wins
        agent=json.loads(key.agent) or None,
        judges=key.judges,
        filters=Filters.model_validate_json(key.filters),
        filters_not_taken={name: files.filters_not_taken[v] for name, v in variants.items()},
    )
    for name, variant in variants.items():
        cases, cells = files.cases[variant], data.cells(data.rows[name])
        data.records[name] = [replace(cases[cell][1], row=name) for cell in cells if cell in cases]
    data.complete()
    return data
