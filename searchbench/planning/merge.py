"""Bring flags and settings into a run's manifest. What is recorded is frozen; all else extends it."""

from searchbench.benchmarks.registry import benchmarks
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.datasets.model import Dataset
from searchbench.datasets.reading import read_dataset
from searchbench.errors import UsageError
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest


def merge_datasets(
    manifest: Manifest, index: Index, suite: Suite, options: RunOptions, run: str
) -> list[Dataset]:
    """Add or supersede the session's datasets, and return them."""
    specs = list(options.datasets)
    if not specs and not manifest.datasets and options.live:
        specs = [str(path) for path in sorted((suite.root / "benchmarks" / "datasets").glob("*.json"))]
    read = {spec: read_dataset(spec, benchmarks(), options.columns, options.sheet).dataset for spec in specs}
    left_out = {board_spec.dataset for board_spec in manifest.boards} - {
        dataset.slug for dataset in read.values()
    }
    given: dict[str, Dataset] = {}
    for spec, dataset in read.items():
        if given.setdefault(dataset.slug, dataset) != dataset:
            raise UsageError(f"Two datasets are called {dataset.slug}; rename {spec}.")
        known = manifest.dataset(dataset.slug)
        for other in manifest.datasets if known is None else ():
            if other.slug in left_out and _mostly_repeats(dataset, other):
                raise UsageError(
                    f"{spec} repeats most questions of {other.slug} in the run {run}, which would be paid "
                    "for again; give it that name back, drop --dataset, or choose another --run."
                )
        if known is None and not options.live:
            raise UsageError(
                f"The run {run} has no recording of {spec}; see --plan, then record it with --execute."
            )
        if known is None:
            manifest.datasets.append(dataset)
        elif known.benchmark != dataset.benchmark:
            raise UsageError(
                f"{dataset.slug} feeds {known.benchmark} in the run {run}, "
                f"and {spec} feeds {dataset.benchmark}; rename the file or choose another --run."
            )
        else:
            manifest.datasets[manifest.datasets.index(known)] = dataset
            _rescope(manifest, index, dataset)
    return list(given.values()) or manifest.datasets


def _mostly_repeats(new: Dataset, old: Dataset) -> bool:
    """As a renamed file does, with or without some corrections and additions."""
    texts = {question.text for question in new.questions}
    shared = sum(question.text in texts for question in old.questions)
    return new.benchmark == old.benchmark and 2 * shared > len(old.questions)


def _rescope(manifest: Manifest, index: Index, dataset: Dataset) -> None:
    """A question that was taken out leaves the boards, and one that is put back brings its recordings."""
    ids = {question.id for question in dataset.questions}
    for board_spec in (board_spec for board_spec in manifest.boards if board_spec.dataset == dataset.slug):
        for case in index.cases.values():
            if (case.dataset, case.mode) == (board_spec.dataset, board_spec.mode):
                board_spec.trials[case.question] = max(case.trial, board_spec.trials.get(case.question, 0))
        board_spec.trials = {id_: trials for id_, trials in board_spec.trials.items() if id_ in ids}


def merge_weights(manifest: Manifest, suite: Suite) -> None:
    weights = suite.settings.weights
    composites = [metric.parts for b in benchmarks().values() for mode in b.modes for metric in mode.metrics]
    if weights and (set(weights) not in map(set, composites) or abs(sum(weights.values()) - 1) > 1e-6):
        parts = "; or ".join(", ".join(parts) for parts in composites if parts)
        raise UsageError(
            f"[tool.searchbench.weights] in pyproject.toml must give {parts} weights that add up to 1."
        )
    manifest.weights = dict(weights) or manifest.weights
