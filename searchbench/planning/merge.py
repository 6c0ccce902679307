"""Merge the command-line options and the settings into a run's manifest."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from searchbench import demo
from searchbench.agent.prompts import PROMPTS
from searchbench.benchmarks.registry import benchmarks
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.datasets.model import Dataset
from searchbench.errors import UsageError
from searchbench.models import defaults
from searchbench.models.routes import ModelSpec, is_openais_own
from searchbench.search.filters import applies_to
from searchbench.storage.case_key import shared_verdicts_folder
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run
from searchbench.transport.cassettes.store import Store


@dataclass(frozen=True)
class ManifestMerger:
    """Updates a manifest in place. A setting that recordings depend on cannot be changed."""

    manifest: Manifest
    index: Index
    suite: Suite
    options: RunOptions
    run: Run

    def merge_agent(self) -> None:
        """Merge the agent's settings, which can be corrected until the agent has answered once."""
        agent, given, environment = self.manifest.agent, self.options.agent, self.suite.environment
        frozen = has_answered(self.manifest, self.index) or not self.options.live
        demo.check_role(given.get("model", None if frozen else agent.model), as_judge=False)
        for name, value in given.items():
            if frozen and value != (recorded := getattr(agent, name)):
                flag = "--agent" if name == "command" else f"--{name.replace('_', '-')}"
                was = "the fixed agent" if recorded is None else f"{flag} {recorded}"
                raise UsageError(
                    f"The run {self.run.name} was recorded with {was}, not {value}; "
                    "drop the flag or choose another --run."
                )
        if not frozen and (vendor := defaults.available(environment)):
            unusable = [other.agent for other in defaults.VENDORS if not environment.get(other.key_env)]
            if agent.model in unusable and agent.model not in self.suite.settings.models:
                given = {"model": vendor.agent, **given}
        self.manifest.agent = agent.model_copy(update=given)

    def merge_filters(self) -> None:
        """Merge the filters. Until a search has worked, those that are given replace the run's."""
        manifest, given = self.manifest, self.options.filters
        if _has_searched(manifest, self.index) or (self.run.exists and not self.options.live):
            recorded = manifest.filters.without(set(manifest.filters.given) - set(given.given))
            if recorded != given:
                was, now = recorded.difference(given)
                raise UsageError(
                    f"The run {self.run.name} was recorded {was}, not {now}; "
                    "drop the flag or choose another --run."
                )
        elif given.given and given != manifest.filters:
            if given.after and given.after > manifest.began:
                raise UsageError(
                    f"--after {given.after} is later than the run's first day, {manifest.began} in UTC; "
                    "give an earlier day."
                )
            manifest.filters, manifest.filters_not_taken = given, {}

    def merge_judges(self, datasets: Sequence[Dataset]) -> None:
        """Merge `--judge`. Replaced judges keep their cassettes, so going back to them is free."""
        options, judges = self.options, self.manifest.judges
        recorded = {judge for entry in self.index.cases.values() for judge in entry.judges}
        new = [judge for judge in options.judges if judge not in recorded]
        for judge in options.judges if options.live else new:
            demo.check_role(judge, as_judge=True)
        if new and not options.live:
            raise UsageError(
                f"{new[0]} has not judged this run; add --execute, which repeats no provider's call."
            )
        for benchmark in (benchmarks()[dataset.benchmark] for dataset in datasets):
            if not any(mode.judged for mode in benchmark.modes):
                continue
            if options.judges:
                judges[benchmark.name] = sorted(set(options.judges))
            elif options.live and not options.no_judge and benchmark.name not in judges:
                judges[benchmark.name] = sorted(benchmark.default_judges(self.suite.environment))

    def merge_model_specs(self) -> None:
        """Store what each model's name stands for, which cannot change once the model has answered."""
        manifest = self.manifest
        for name in sorted(set(manifest.model_names) - set(demo.MODELS)):
            now = models.specify(name, self.suite.settings, as_judge=name != manifest.agent.model)
            was = manifest.models.get(name)
            if now == was:
                continue
            if self._was_used(name):
                # A removed table matters only if the model must be called, and a plain name stays plain.
                if now is not None and not (was is None and now.prefix):
                    raise UsageError(
                        f"The run {self.run.name} recorded {name} as {_describe(was)}, not {_describe(now)}; "
                        "undo that in pyproject.toml, or choose another --run."
                    )
            elif now is not None:
                manifest.models[name] = now
                manifest.prices.pop(name, None)
            elif is_openais_own(name):
                del manifest.models[name]
                manifest.prices.pop(name, None)

    def choose_prompts(self) -> None:
        """Choose the prompt version for a new model. Only runs with the same version are comparable."""
        manifest, model = self.manifest, self.manifest.agent.model
        if "protocol" in self.options.agent or has_answered(manifest, self.index):
            return
        if model in manifest.models:
            version = max(PROMPTS)
        elif is_openais_own(model) or model in demo.MODELS:
            version = 1
        else:
            version = _earlier_prompts(self.suite, model) or max(PROMPTS)
        manifest.agent = manifest.agent.model_copy(update={"protocol": version})

    def merge_weights(self) -> None:
        weights = self.suite.settings.weights
        composites = [m.parts for each in benchmarks().values() for mode in each.modes for m in mode.metrics]
        if weights and (set(weights) not in map(set, composites) or abs(sum(weights.values()) - 1) > 1e-6):
            parts = "; or ".join(", ".join(parts) for parts in composites if parts)
            raise UsageError(
                f"[tool.searchbench.weights] in pyproject.toml must give {parts} weights that add up to 1."
            )
        self.manifest.weights = dict(weights) or self.manifest.weights

    def merge_prices(self, names: Iterable[str | None]) -> None:
        """Price these models. Each keeps its first list price in the run, unless the settings give one."""
        manifest = self.manifest
        for name in filter(None, names):
            spec = manifest.models.get(name)
            if own := models.own_price(name, spec, self.suite.settings):
                manifest.prices[name] = own
            elif self.options.live and (name not in manifest.prices or manifest.is_free(name)):
                # Only this suite's settings can declare a model free: the manifest may be someone else's.
                manifest.prices.pop(name, None)
                if price := models.listed_price(name, spec):
                    manifest.prices[name] = price

    def _was_used(self, model: str) -> bool:
        """Return whether the run has recorded a reply of this model, as a judge or as the agent's model."""
        store = Store(self.run.cassettes)
        # A case that ended in error lists its judges without having called them, so look for cassettes.
        judged = (entry.judge_cassette(model) for entry in self.index.cases.values() if model in entry.judges)
        if any(map(store.has_cassette, judged)) or (store.root / shared_verdicts_folder(model)).is_dir():
            return True
        return model == self.manifest.agent.model and has_answered(self.manifest, self.index)


def has_answered(manifest: Manifest, index: Index) -> bool:
    """Return whether the agent has completed a case. If the index is lost, assume that it has."""
    return index.lost or any(
        not entry.failed and manifest.uses_agent(manifest.mode(*entry.board), manifest.rows[entry.row])
        for entry in index.cases.values()
        if entry.row in manifest.rows and manifest.board_spec(*entry.board)
    )


def _has_searched(manifest: Manifest, index: Index) -> bool:
    """Return whether a row that searches has completed a case. If the index is lost, assume that one has."""
    rows = {key for key, row in manifest.rows.items() if applies_to(row)}
    return index.lost or any(not entry.failed and entry.row in rows for entry in index.cases.values())


def _earlier_prompts(suite: Suite, model: str) -> int | None:
    """Return the prompt version of the suite's latest run in which this model answered."""
    found = []
    for path in suite.root.glob("cassettes/*/manifest.json"):
        with contextlib.suppress(UsageError):  # another run's damage must not stop this one
            run = suite.run(path.parent.name)
            other = run.read_manifest()
            if other.agent.model == model and has_answered(other, run.index()):
                found.append((other.created_at, other.agent.protocol))
    return max(found)[1] if found else None


def _describe(spec: ModelSpec | None) -> str:
    if spec is None:
        return "a plain name"
    return f"{spec.model} at {spec.prefix}" if spec.prefix else f"{spec.model} on the API `{spec.api}`"
