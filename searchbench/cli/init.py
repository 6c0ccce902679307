"""`searchbench init`: a suite of one's own, from the installed package."""

import json
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit, urlunsplit

import typer

from searchbench.errors import UsageError
from searchbench.files import write_whole
from searchbench.runs.suite import BUNDLED

_TEMPLATE = Path(__file__).with_name("template")
_COPIED = ("benchmarks", "cassettes/demo", "conftest.py", "pytest.ini", ".env.example")
"""The built-in providers are not copied, so that upgrading searchbench upgrades them."""
_WRITTEN = {
    "pyproject.toml": "pyproject.toml",
    "gitignore": ".gitignore",
    "reports.gitignore": "reports/.gitignore",
    "providers.md": "providers/README.md",
    "replay.yml": ".github/workflows/searchbench-replay.yml",
    "weekly.yml": ".github/workflows/searchbench-weekly.yml",
}


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a suite of your own, with the demo and two GitHub workflows."""
    files = dict(_files())
    if taken := [name for name in files if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} exists already; give init a new folder.")
    for name, content in files.items():
        write_whole(folder / name, content)
    typer.echo(f"Made a suite in {folder}. Run `pytest` there to replay the demo.")


def _files() -> Iterator[tuple[str, bytes]]:
    for name in _COPIED:
        source = BUNDLED / name
        for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(BUNDLED).as_posix(), path.read_bytes()
    for template, name in _WRITTEN.items():
        text = (_TEMPLATE / template).read_text(encoding="utf-8")
        yield name, text.replace("@REQUIREMENT@", json.dumps(_requirement())).encode()


def _requirement() -> str:
    """This very searchbench. It is not on PyPI, where its bare name could install a stranger's package."""
    origin = json.loads(metadata.distribution("searchbench").read_text("direct_url.json") or "{}")
    parts = urlsplit(origin.get("url", "https://example.invalid/where-you-keep/searchbench.git"))
    if parts.scheme.startswith("http"):  # the part before an @ may be a token
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
    vcs = origin.get("vcs_info")
    url = urlunsplit(parts)
    return f"searchbench @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"searchbench @ {url}"
