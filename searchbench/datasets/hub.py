"""Datasets on the Hugging Face Hub: downloaded once into the Hub client's cache, then read offline."""

import contextlib
import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import quoted_headers
from searchbench.datasets.readers.sources import RELEASE_CASES, RELEASE_METADATA, release_folder
from searchbench.environment import Environment, suite_root
from searchbench.errors import UsageError

T = TypeVar("T")
Splits = dict[str, list[str]]

_SPEC = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?::([^:]*))?(?::([^:]*))?")
CARD = "README.md"
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
_NOT_DATA = {"dataset_info.json", "dataset_infos.json", RELEASE_METADATA}


def download(spec: str) -> list[Path]:
    """Return the files of `hf:owner/name[:config[:split]]`, downloading those that are not cached."""
    if not (match := _SPEC.fullmatch(spec)):
        raise UsageError(f"{spec} is not a name on the Hub; write hf:owner/name[:config[:split]].")
    try:
        from huggingface_hub import errors
        from huggingface_hub.utils.tqdm import disable_progress_bars
    except ImportError:
        raise UsageError(f"{spec} needs an extra; install `searchbench[hub]`.") from None
    repo, config, split = match.groups()
    environment = Environment.load(suite_root(Path.cwd()))
    try:
        with disable_progress_bars():
            try:
                return _files(spec, repo, config, split, environment, offline=True)
            except (errors.LocalEntryNotFoundError, errors.CachedRepoTreeNotFoundError):
                with session(environment):
                    return _files(spec, repo, config, split, environment, offline=False)
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UsageError(
            f"{spec} is not on the Hub, or is private or gated; check its name, or set HF_TOKEN."
        ) from None
    except (OSError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        # Only the type: the client's own message has many lines, and may quote a signed URL.
        raise UsageError(
            f"{spec} is not cached and could not be downloaded ({type(error).__name__}); "
            "check the connection, HF_ENDPOINT and HF_HUB_OFFLINE."
        ) from None


@contextlib.contextmanager
def session(environment: Environment) -> Iterator[None]:
    """Within the block, the Hub's client uses this environment's proxies and certificates."""
    from huggingface_hub import close_session

    with environment.connecting():
        close_session()  # the client's global session keeps the settings that it was created with
        try:
            yield
        finally:
            close_session()


def _files(
    spec: str, repo: str, config: str | None, split: str | None, environment: Environment, *, offline: bool
) -> list[Path]:
    from huggingface_hub import get_cached_repo_tree, snapshot_download

    def fetch(names: Iterable[str], revision: str | None = None) -> Path:
        patterns = [glob.escape(name) for name in names]
        return Path(
            snapshot_download(
                repo,
                repo_type="dataset",
                revision=revision,
                allow_patterns=patterns,
                local_files_only=offline,
                token=environment.secret("HF_TOKEN"),
                endpoint=environment.url("HF_ENDPOINT"),
            )
        )

    # Every repository has the last of these, and the client warns when nothing matches.
    folder = fetch([CARD, RELEASE_METADATA, ".gitattributes"])
    commit = folder.name  # pinned, so that a push between two requests cannot mix versions
    tree = get_cached_repo_tree(repo, repo_type="dataset", revision=commit)
    sizes = {file.path: file.size for file in tree}
    if {RELEASE_METADATA, RELEASE_CASES} <= sizes.keys() and not config and not split:
        limits.check(sizes[RELEASE_CASES], limits.FILE_BYTES, "bytes", spec)
        if release_folder(fetch([RELEASE_CASES], commit)):
            return [folder]
    card = (folder / CARD).read_text("utf-8-sig", errors="replace") if CARD in sizes else ""
    names = select(spec, card, sizes, config, split)
    limits.check(sum(sizes[name] for name in names), limits.FILE_BYTES, "bytes", spec)
    fetch(names, commit)
    return [folder / name for name in names]


def select(spec: str, card: str, files: Iterable[str], config: str | None, split: str | None) -> list[str]:
    """Return the files of a config and split, as the card lists them or else as their names suggest."""
    data = sorted(name for name in files if name.endswith(_DATA_SUFFIXES) and name not in _NOT_DATA)
    try:
        entries = split_card(card)[0].get("configs") or [{}]
        configs = {str(entry.get("config_name", "default")): _splits(entry, data) for entry in entries}
        marked = [str(entry.get("config_name", "default")) for entry in entries if entry.get("default")]
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise UsageError(f"{spec} has a card whose configs cannot be read; download its file.") from None
    splits = _pick(spec, "config", configs, config, (*marked, "default", "questions"))
    names = _pick(spec, "split", splits, split, ("test", "latest")) if splits else []
    if not names:
        raise UsageError(f"{spec} has no CSV, TSV, xlsx, JSON or Parquet file; check its config and split.")
    return names


def split_card(card: str) -> tuple[dict[str, Any], str]:
    """Return a dataset card's YAML front matter and the text after it. Bad YAML raises ValueError."""
    import yaml

    if not (match := _FRONT_MATTER.match(card)):
        return {}, card
    try:
        return dict(yaml.safe_load(match[1]) or {}), card[match.end() :]
    except (yaml.YAMLError, TypeError, RecursionError) as error:
        raise ValueError from error


def _splits(config: Mapping[str, Any], data: list[str]) -> Splits:
    folder = f"{config['data_dir'].strip('/')}/" if config.get("data_dir") else ""
    splits: Splits = {}
    declared = config.get("data_files")
    if not declared:
        for name in data:
            if name.startswith(folder):
                splits.setdefault(_split_of(name), []).append(name)
        return splits
    if isinstance(declared, dict):
        declared = [{"split": split, "path": path} for split, path in declared.items()]
    for entry in _as_list(declared):
        split, paths = (entry["split"], entry["path"]) if isinstance(entry, dict) else ("train", entry)
        patterns = [folder + path.removeprefix("./") for path in _as_list(paths)]
        found = [name for name in data if any(_matches(name, pattern) for pattern in patterns)]
        splits[str(split)] = sorted({*splits.get(str(split), []), *found})
    return splits


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _matches(name: str, pattern: str) -> bool:
    """Return whether a file name matches a glob in which only `**` crosses folders."""
    if "**" in pattern:
        return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))
    return name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)


def _split_of(name: str) -> str:
    """`data/test-00000-of-00002.parquet` is part of `test`; any other file is a split of its own."""
    usual = re.search(r"(?:^|/)(train|validation|dev|test)(?:/|-\d+-of-\d+|\.\w+$)", name)
    return usual[1] if usual else re.sub(r"(-\d+-of-\d+[^/]*)?\.\w+$", "", name)


def _pick(spec: str, what: str, options: Mapping[str, T], wanted: str | None, usual: tuple[str, ...]) -> T:
    for name in [wanted] if wanted else list(options) if len(options) == 1 else usual:
        if name in options:
            return options[name]
    problem = f"has no such {what}" if wanted else f"has several {what}s"
    raise UsageError(
        f"{spec} {problem}; in hf:owner/name:config:split, give one of {quoted_headers(options)}."
    )
