"""A sheet: what was asked of one board, and the cases that are finished. A board is computed from one."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from searchbench.benchmarks.definition import Benchmark, Mode
from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Dataset, Question
from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import inside, loads
from searchbench.report.load.provenance import Provenance
from searchbench.report.load.records import CaseSummary
from searchbench.report.model import MetricInfo, title
from searchbench.search.row import Row
from searchbench.stats import DEFAULT_MARGIN, Scale
from searchbench.storage.case_key import CaseKey
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.storage.run import Run

Cell: TypeAlias = tuple[str, int]
"""A question's id and a trial's number."""

RowSet: TypeAlias = Collection[tuple[str, str, str]]
"""Rows of boards, each as the dataset's slug, the mode and the row's key."""


@dataclass(kw_only=True)
class BoardData:
    dataset: Dataset
    mode: Mode
    rows: Mapping[str, Row]
    trials: Mapping[str, int]
    """For each question's id, the trials that were asked for."""
    agent: dict[str, Any] | None
    judges: Sequence[str]
    weights: Mapping[str, float] = field(default_factory=dict)
    records: dict[str, list[CaseSummary]] = field(default_factory=dict)
    """By row, in the order of the questions and then of the trials."""
    damaged: list[str] = field(default_factory=list)
    """Paths of trial files that could not be trusted."""
    stale: int = 0
    """Trial files that were made under other settings."""
    replaced: int = 0
    """Trial files that were made from other cassettes than the run holds now. They are not read."""
    without_cassettes: int = 0
    """Trial files whose cassettes are gone. They are read, as they are all that is left of paid work."""
    recorded: Counter[str] = field(default_factory=Counter)
    """By row, the cases that the run has recorded, with or without a trial file."""

    @property
    def benchmark(self) -> Benchmark:
        return benchmarks()[self.dataset.benchmark]

    @property
    def title(self) -> str:
        return title(self.dataset.benchmark, self.dataset.slug, self.mode.name)

    @cached_property
    def questions(self) -> list[Question]:
        """Those that were asked for and can be scored, in the dataset's order."""
        return [q for q in self.dataset.questions if q.id in self.trials and self.mode.scorable(q)]

    @cached_property
    def metrics(self) -> list[MetricInfo]:
        return [
            MetricInfo(
                name=metric.name,
                label=metric.label,
                low=metric.low,
                high=metric.high,
                weights={part: self.weights.get(part, weight) for part, weight in metric.parts.items()},
            )
            for metric in self.mode.metrics
        ]

    @property
    def primary(self) -> MetricInfo:
        return self.metrics[0]

    @property
    def scale(self) -> Scale:
        assert self.primary.high is not None, "a primary metric has a best score"
        return self.primary.low, self.primary.high

    @cached_property
    def agent_used(self) -> dict[str, Any] | None:
        """The agent's settings, with the models that the user's own agent called in place of the run's."""
        own = [record for record in self.all_records() if record.own_agent]
        if self.agent is None or not own:
            return self.agent
        models = sorted({model for record in own for model in record.models})
        return {**self.agent, "model": ", ".join(models) or "unknown"}

    def all_records(self) -> list[CaseSummary]:
        return [record for records in self.records.values() for record in records]

    def share(self, score: float) -> float:
        """How far up the primary metric's scale a score is, from 0 to 1."""
        low, high = self.scale
        return (score - low) / (high - low)

    def margin_share(self, margin: float | None) -> float:
        """A margin in the primary metric's units, as a share of its scale."""
        low, high = self.scale
        if margin is not None and not 0 <= margin < high - low:
            raise UsageError(
                f"--margin {margin:g} does not fit {self.primary.name}, which runs from {low:g} to {high:g}; "
                f"give at least 0 and less than {high - low:g}."
            )
        return DEFAULT_MARGIN if margin is None else margin / (high - low)

    def cells(self, row: Row) -> list[Cell]:
        """The cases that the row has when it is complete."""
        control = row.kind if row.is_control else None
        return [
            (question.id, trial)
            for question in self.questions
            if control is None or self.mode.script(question, control) is not None
            for trial in range(1, self.trials[question.id] + 1)
        ]


def load_boards(run: Run, manifest: Manifest, only: RowSet | None = None) -> Iterator[BoardData]:
    """The run's boards, in an order that does not depend on the order in which they were recorded."""
    loaded = [_ask(manifest, board_spec, only) for board_spec in manifest.boards]
    provenance = Provenance(run)
    for data in sorted(loaded, key=order):
        if data.rows:
            for row in data.rows.values():
                _read_row(
                    run,
                    data,
                    row,
                    manifest.fingerprint(data.dataset.slug, data.mode.name, row.key),
                    provenance,
                )
            yield data


def order(data: BoardData) -> tuple[bool, str, str, int]:
    """Benchmarks that need no judge come first, as theirs are the firmest figures."""
    modes = data.benchmark.modes
    return any(m.judged for m in modes), data.benchmark.name, data.dataset.slug, modes.index(data.mode)


def _ask(manifest: Manifest, board_spec: BoardSpec, only: RowSet | None) -> BoardData:
    dataset, mode = manifest.dataset(board_spec.dataset), manifest.mode(board_spec.dataset, board_spec.mode)
    assert dataset is not None
    keys = [
        key
        for key in sorted(board_spec.rows)
        if only is None or (board_spec.dataset, board_spec.mode, key) in only
    ]
    return BoardData(
        dataset=dataset,
        mode=mode,
        rows={key: manifest.rows[key] for key in keys},
        trials=board_spec.trials,
        agent=manifest.agent.stable_dump() if mode.agent_tokens else None,
        judges=manifest.judges.get(dataset.benchmark, []) if mode.judged else [],
        weights=manifest.weights,
    )


def _read_row(run: Run, data: BoardData, row: Row, fingerprint: str, provenance: Provenance) -> None:
    """Open only the files that the manifest asks for, so that one left from an older dataset is never met."""
    records = data.records[row.key] = []
    place = (data.dataset.slug, data.mode.name, row.key)
    for question, trial in data.cells(row):
        case = CaseKey(dataset=place[0], mode=place[1], row=row.key, question=question, trial=trial)
        path = case.trial_file
        data.recorded[row.key] += provenance.is_recorded(case.name)
        try:
            document = loads(inside(run.reports, path).read_bytes())
            if document["fingerprint"] != fingerprint:
                data.stale += 1
                continue
            record = CaseSummary.of(document, data.mode, path)
            if (record.dataset, record.mode, record.row, *record.cell) != (*place, question, trial):
                raise ValueError("it is another case's file")
            state = provenance.check(case.name, document)
        except FileNotFoundError:
            continue
        except (OSError, ValueError, LookupError, TypeError, SearchbenchError):
            data.damaged.append(path)
        else:
            data.replaced += state == "replaced"
            data.without_cassettes += state == "missing"
            if state != "replaced":
                records.append(record)
