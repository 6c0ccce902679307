"""Read a session's datasets, and merge them into the run's manifest."""

from dataclasses import dataclass, field

from searchbench.benchmarks.registry import benchmarks
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import BUNDLED, Suite
from searchbench.datasets.model import Dataset
from searchbench.datasets.queries import query_key
from searchbench.datasets.questions import question_id
from searchbench.datasets.reading import read_dataset
from searchbench.datasets.schema import Content, DatasetSchema, default_schema
from searchbench.errors import UsageError
from searchbench.judging.cross_encoder import is_local
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run, is_recorded_as


@dataclass(frozen=True)
class DatasetMerger:
    manifest: Manifest
    index: Index
    suite: Suite
    options: RunOptions
    run: Run
    notes: list[str] = field(default_factory=list)
    """What was merged, dropped or not read in the files."""

    def merge(self) -> list[Dataset]:
        """Add or replace the session's datasets, and return them."""
        read = {path: self._read(path) for path in self.options.datasets or self._bundled()}
        left_out = {board.dataset for board in self.manifest.boards} - {each.slug for each in read.values()}
        given: dict[str, Dataset] = {}
        for path, dataset in read.items():
            if given.setdefault(dataset.slug, dataset) != dataset:
                raise UsageError(f"Two datasets are called {dataset.slug}; rename {path}.")
            if known := self.manifest.dataset(dataset.slug):
                self._replace_dataset(path, known, dataset)
            else:
                self._add_dataset(path, dataset, left_out)
        if not self.options.datasets:
            return self.manifest.datasets
        return [each for slug in given if (each := self.manifest.dataset(slug))]

    def _bundled(self) -> list[str]:
        """Return the bundled files that join the run: a new run's, and those of a benchmark that is named."""
        options, recorded = self.options, {dataset.benchmark for dataset in self.manifest.datasets}
        if not options.live:
            return []
        paths = [] if recorded else sorted(self.suite.root.glob("benchmarks/datasets/*.json"))
        for name, benchmark in benchmarks().items():
            if benchmark.only_when_named and self._is_named(name) and name not in recorded:
                own = f"benchmarks/datasets/{name}/*.json"
                paths += sorted(self.suite.root.glob(own)) or sorted(BUNDLED.glob(own))
        return list(map(str, paths))

    def _read(self, path: str) -> Dataset:
        options = self.options
        reading = read_dataset(
            path,
            benchmarks(),
            options.columns,
            options.sheet,
            qrels=options.qrels,
            without_gold=self._choose,
            is_meant=self._is_meant,
        )
        if options.datasets:
            self.notes.extend(reading.notes)
        return reading.dataset

    def _is_named(self, benchmark: str) -> bool:
        if any(row.provider == benchmark for row in self.suite.catalog.rows.values()):
            return False  # the word means an older suite's own provider
        return any(map(self.options.selectors.has_word, (benchmark, f"test_{benchmark}")))

    def _is_meant(self, slug: str, benchmark: str) -> bool | None:
        """Return whether this run, the selection or another run means this benchmark, if any of them says."""
        if known := self.manifest.dataset(slug):
            return known.benchmark == benchmark
        if self._is_named(benchmark):
            return True
        is_selected = any(board[0] == benchmark for board in self.options.selectors.wanted)
        return is_selected and is_recorded_as(self.suite.root, slug, benchmark)

    def _choose(self, slug: str, content: Content) -> DatasetSchema | None:
        """Return the benchmark that grades hits, if the run or the options mean it for this file."""
        options, grading = self.options, default_schema(benchmarks().values(), "queries")
        if known := self.manifest.dataset(slug):
            return grading if known.benchmark == grading.name else None
        named = {board[0] for board in options.selectors.wanted}
        local = [
            is_local(models.specify(name, self.suite.settings, as_judge=True)) for name in options.judges
        ]
        if named == {grading.name} or any(local):
            return grading
        rows = list(self.suite.catalog.rows.values())
        rows = [row for row in rows if row.key in options.vendors] or [
            *filter(options.selectors.mentions, rows)
        ]
        # Search rows can take questions with categories as they are.
        kinds = {row.kind for row in rows if not row.is_control}
        return grading if kinds == {"search"} and content == "questions" and grading.name in named else None

    def _add_dataset(self, path: str, dataset: Dataset, left_out: set[str]) -> None:
        run = self.run.name
        for other in self.manifest.datasets:
            if other.slug in left_out and _looks_renamed(dataset, other):
                raise UsageError(
                    f"{path} repeats most questions of {other.slug} in the run {run}, which would be paid "
                    "for again; give it that name back, drop --dataset, or choose another --run."
                )
        if not self.options.live:
            raise UsageError(
                f"The run {run} has no recording of {path}; see --plan, then record it with --execute."
            )
        self.manifest.datasets.append(dataset)

    def _replace_dataset(self, path: str, old: Dataset, new: Dataset) -> None:
        """Replace a dataset. Removed questions leave its boards, and restored ones regain their trials."""
        if old.benchmark != new.benchmark:
            raise UsageError(
                f"{new.slug} feeds {old.benchmark} in the run {self.run.name}, "
                f"and {path} feeds {new.benchmark}; rename the file or choose another --run."
            )
        has_qrels = [any(question.judgments for question in each.questions) for each in (old, new)]
        if has_qrels[0] != has_qrels[1] and self.manifest.boards_of(new.slug):
            was, fix = ("with", "give") if has_qrels[0] else ("without", "drop")
            raise UsageError(
                f"The run {self.run.name} recorded {new.slug} {was} qrels, and would search for it again; "
                f"{fix} --qrels, or choose another --run."
            )
        if benchmarks()[new.benchmark].gold == "judgments" and not has_qrels[1]:
            new = _as_recorded(new, old)
        self.manifest.datasets[self.manifest.datasets.index(old)] = new
        ids = {question.id for question in new.questions}
        for board in self.manifest.boards_of(new.slug):
            for entry in self.index.cases.values():
                if entry.board == (board.dataset, board.mode):
                    board.add_trial(entry)
            board.trials = {id_: trials for id_, trials in board.trials.items() if id_ in ids}


def _as_recorded(log: Dataset, old: Dataset) -> Dataset:
    """Give a log's queries the ids and spellings that they have in the run, so that none is bought again."""
    known = {query_key(question.text): question for question in old.questions}
    taken = {question.id for question in old.questions}
    questions = []
    for question in log.questions:
        key = query_key(question.text)
        if before := known.get(key):
            question = question.model_copy(update={"id": before.id, "text": before.text})
        elif question.id in taken:
            question = question.model_copy(update={"id": question_id(key)})
        questions.append(question)
    return log.model_copy(update={"questions": tuple(questions)})


def _looks_renamed(new: Dataset, old: Dataset) -> bool:
    """Return whether `new` repeats most questions of `old`."""
    texts = {question.text for question in new.questions}
    shared = sum(question.text in texts for question in old.questions)
    return new.benchmark == old.benchmark and 2 * shared > len(old.questions)
