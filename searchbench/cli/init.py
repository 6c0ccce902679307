"""`searchbench init`: create a new suite from the installed package."""

import json
import os
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from searchbench.config.suite import BUNDLED
from searchbench.errors import UsageError
from searchbench.files import write_whole

_TEMPLATE_DIR = Path(__file__).with_name("template")
_COPIED = ("benchmarks", "cassettes/demo", "conftest.py", "pytest.ini", ".env.example")
"""The built-in providers are not copied, so that upgrading searchbench upgrades them."""
_SKIPPED = ("__pycache__", ".lock")
_PLACEHOLDER_URL = "https://example.invalid/where-you-keep/searchbench.git"
_TEMPLATES = {
    "pyproject.toml": "pyproject.toml",
    "gitignore": ".gitignore",
    "reports.gitignore": "reports/.gitignore",
    "providers.md": "providers/README.md",
    "replay.yml": ".github/workflows/searchbench-replay.yml",
    "weekly.yml": ".github/workflows/searchbench-weekly.yml",
}


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a suite of your own, with the demo and two GitHub workflows."""
    requirement = _requirement()
    files = dict(_files(requirement))
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; give init a new folder.")
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise UsageError(f"{folder / taken[0]} exists already; give init a new folder.")
    for name, content in files.items():
        write_whole(folder / name, content)
    typer.echo(f"Made a suite in {folder}. Run `pytest` there to replay the demo.")
    if "file:" in requirement or _PLACEHOLDER_URL in requirement:
        typer.echo("For its workflows, put a git URL of searchbench in its pyproject.toml.")


def _files(requirement: str) -> Iterator[tuple[str, bytes]]:
    for name in _COPIED:
        source = BUNDLED / name
        for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if path.is_file() and not set(_SKIPPED) & set(path.relative_to(BUNDLED).parts):
                yield path.relative_to(BUNDLED).as_posix(), path.read_bytes()
    for template, name in _TEMPLATES.items():
        text = (_TEMPLATE_DIR / template).read_text(encoding="utf-8")
        yield name, text.replace('"@REQUIREMENT@"', json.dumps(requirement, ensure_ascii=False)).encode()


def _requirement() -> str:
    """Return a URL requirement for this install. The bare name is not ours on PyPI, so it is unsafe."""
    try:
        origin = json.loads(metadata.distribution("searchbench").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        origin = {}
    if "url" not in origin:
        return f"searchbench @ git+{_PLACEHOLDER_URL}"
    parts = urlsplit(origin["url"])
    # A token may appear before the host or in the query. Over ssh, the `git@` is needed.
    host = parts.netloc.rpartition("@")[2] if parts.scheme.startswith("http") else parts.netloc
    url = f"{parts.scheme}://{host}{parts.path}"
    if vcs := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 refuses git+file:/// for having no host.
        url = f"{vcs['vcs']}+{parts.scheme}://{host or 'localhost'}{parts.path}@{vcs['commit_id']}"
    if subdirectory := origin.get("subdirectory"):
        url += f"#subdirectory={subdirectory}"
    return f"searchbench @ {url}"
