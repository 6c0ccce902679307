"""Bring the agent, the judges and their models' routes and prices into a run's manifest."""

import contextlib
from collections.abc import Iterable, Sequence

from searchbench import demo, protocol
from searchbench.benchmarks.registry import benchmarks
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.datasets.model import Dataset
from searchbench.errors import UsageError
from searchbench.models import defaults
from searchbench.models.routes import ModelSpec, is_openais_own, specify
from searchbench.storage.case_key import shared_verdicts_folder
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run
from searchbench.transport.cassettes.store import Store


def merge_agent(manifest: Manifest, index: Index, suite: Suite, options: RunOptions, run: Run) -> None:
    """Until the agent has answered once, a mistake in its settings can still be put right."""
    frozen = has_answered(manifest, index) or not options.live
    demo.check_role(options.agent.get("model", None if frozen else manifest.agent.model), as_judge=False)
    for name, value in options.agent.items():
        if frozen and value != (recorded := getattr(manifest.agent, name)):
            flag = "--agent" if name == "command" else f"--{name.replace('_', '-')}"
            was = "the fixed agent" if recorded is None else f"{flag} {recorded}"
            raise UsageError(
                f"The run {run.name} was recorded with {was}, not {value}; "
                "drop the flag or choose another --run."
            )
    default = {}
    if not frozen and (vendor := defaults.available(suite.environment)):
        unusable = [other.agent for other in defaults.VENDORS if not suite.environment.get(other.key_env)]
        if manifest.agent.model in unusable and manifest.agent.model not in suite.settings.models:
            default["model"] = vendor.agent
    manifest.agent = manifest.agent.model_copy(update={**default, **options.agent})


def choose_prompts(manifest: Manifest, index: Index, suite: Suite, options: RunOptions) -> None:
    """Give a newly chosen model its prompts. Runs compare only if they have the same."""
    model = manifest.agent.model
    if "protocol" in options.agent or has_answered(manifest, index):
        return
    if model in manifest.models:
        version = protocol.LATEST
    elif is_openais_own(model) or model in demo.MODELS:
        version = 1
    else:
        version = _earlier_prompts(suite, model) or protocol.LATEST
    manifest.agent = manifest.agent.model_copy(update={"protocol": version})


def merge_judges(
    manifest: Manifest, datasets: Sequence[Dataset], index: Index, suite: Suite, options: RunOptions
) -> None:
    """`--judge` replaces the judges. The old ones' cassettes stay, so going back to them is free."""
    recorded = _recorded_judges(index)
    for judge in options.judges:
        if options.live or judge not in recorded:
            demo.check_role(judge, as_judge=True)
    if not options.live and (new := [judge for judge in options.judges if judge not in recorded]):
        raise UsageError(
            f"{new[0]} has not judged this run; add --execute, which repeats no provider's call."
        )
    for benchmark in (benchmarks()[dataset.benchmark] for dataset in datasets):
        if not any(mode.judged for mode in benchmark.modes):
            continue
        if options.judges:
            manifest.judges[benchmark.name] = sorted(set(options.judges))
        elif options.live and not options.no_judge and benchmark.name not in manifest.judges:
            manifest.judges[benchmark.name] = sorted(benchmark.default_judges(suite.environment))


def merge_specs(manifest: Manifest, index: Index, suite: Suite, options: RunOptions, run: str) -> None:
    """Store what each model's name stands for. Once the model has answered, that cannot change."""
    if not options.live:
        return
    store = Store(suite.run(run).cassettes)
    names = {manifest.agent.model, *(judge for judges in manifest.judges.values() for judge in judges)}
    for name in sorted(names - set(demo.MODELS)):
        was, now = manifest.models.get(name), specify(name, suite.settings.models)
        if now == was:
            continue
        # A case that ended in error lists its judges, though it asked them nothing.
        judged = (case.judge_cassette(name) for case in index.cases.values() if name in case.judges)
        used = any(map(store.has_cassette, judged)) or (store.root / shared_verdicts_folder(name)).is_dir()
        used = used or (name == manifest.agent.model and has_answered(manifest, index))
        if now is None:  # a table that is gone matters only if the model must be called
            if not used and is_openais_own(name):
                del manifest.models[name]
                manifest.prices.pop(name, None)
            continue
        if used and was is None and now.prefix:  # a plain name stays plain
            continue
        if used:
            raise UsageError(
                f"The run {run} recorded {name} as {_described(was)}, not {_described(now)}; "
                "undo that in pyproject.toml, or choose another --run."
            )
        manifest.models[name] = now
        manifest.prices.pop(name, None)


def merge_prices(manifest: Manifest, names: Iterable[str], suite: Suite, options: RunOptions) -> None:
    """A model keeps the list price that the run first saw, unless the settings give it another."""
    for name in names:
        spec = manifest.models.get(name)
        if own := models.own_price(name, spec, suite.settings):
            manifest.prices[name] = own
        elif options.live and (name not in manifest.prices or manifest.is_free(name)):
            # Only this suite's settings can call a model free: the manifest may be someone else's.
            manifest.prices.pop(name, None)
            if price := models.listed_price(name, spec):
                manifest.prices[name] = price


def has_answered(manifest: Manifest, index: Index) -> bool:
    return index.lost or any(
        not case.failed
        and manifest.uses_agent(manifest.mode(case.dataset, case.mode), manifest.rows[case.row])
        for case in index.cases.values()
        if case.row in manifest.rows and manifest.board_spec(case.dataset, case.mode)
    )


def _recorded_judges(index: Index) -> set[str]:
    return {judge for case in index.cases.values() for judge in case.judges}


def _earlier_prompts(suite: Suite, model: str) -> int | None:
    """Return the prompts' version in the suite's latest run in which this model answered."""
    found = []
    for path in (suite.root / "cassettes").glob("*/manifest.json"):
        with contextlib.suppress(UsageError):  # another run's damage must not stop this one
            run = suite.run(path.parent.name)
            other = run.read_manifest()
            if other.agent.model == model and has_answered(other, run.index()):
                found.append((other.created_at, other.agent.protocol))
    return max(found)[1] if found else None


def _described(spec: ModelSpec | None) -> str:
    if spec is None:
        return "a plain name"
    return f"{spec.model} at {spec.prefix}" if spec.prefix else f"{spec.model} on the API `{spec.api}`"
