"""`searchbench init`. tests/test_install.py replays the demo in what it makes."""

import json
import subprocess
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from support import program
from support.actions import git

from searchbench.cli.init import init
from searchbench.errors import UsageError

COMMIT = {"vcs": "git", "commit_id": "abc123"}


@pytest.fixture
def made(tmp_path):
    init(folder := tmp_path / "my suité")
    return folder


def test_it_writes_nothing_if_one_file_is_in_the_way(tmp_path):
    (tmp_path / "pyproject.toml").write_text("mine")

    with pytest.raises(UsageError, match=r"pyproject\.toml exists already; give init a new folder"):
        init(tmp_path)
    with pytest.raises(UsageError, match=r"pyproject\.toml is a file; give init a new folder"):
        init(tmp_path / "pyproject.toml")

    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("pyproject.toml", "mine")]


def test_git_takes_all_that_it_wrote_and_no_key_run_or_report(made):
    written = {path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file()}
    assert not [name for name in written if name.endswith((".lock", ".pyc"))]
    for name in (
        ".env",
        "cassettes/main/manifest.json",
        "cassettes/contract/live/exa_auto.json.zst",
        "cassettes/demo/.lock",
        "reports/main/index.html",
    ):
        (made / name).parent.mkdir(parents=True, exist_ok=True)
        (made / name).touch()
    git(made, "init", "--quiet")

    assert set(git(made, "ls-files", "--others", "--exclude-standard").splitlines()) == written


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        ({"url": "file:///my%20wheels/searchbench-1-py3-none-any.whl"}, None),
        (
            {"url": "https://me:token@git.example/a.git", "vcs_info": COMMIT},
            "git+https://git.example/a.git@abc123",
        ),
        (
            {"url": "ssh://git@git.example/a.git", "vcs_info": COMMIT},
            "git+ssh://git@git.example/a.git@abc123",
        ),
        (
            {"url": "https://a.example/a.zip?token=b", "subdirectory": "c"},
            "https://a.example/a.zip#subdirectory=c",
        ),
        ({"url": "file:///a", "vcs_info": COMMIT}, "git+file://localhost/a@abc123"),
        ({}, "git+https://example.invalid/where-you-keep/searchbench.git"),
    ],
)
def test_the_suite_depends_on_this_searchbench_and_never_on_a_registrys(tmp_path, monkeypatch, origin, url):
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda name: metadata.PathDistribution(tmp_path))

    init(tmp_path / "x")

    (dependency,) = tomllib.loads((tmp_path / "x/pyproject.toml").read_text())["project"]["dependencies"]
    assert Requirement(dependency).url == (url or origin["url"])


def test_the_workflows_pass_actionlint(made):
    actionlint = program("actionlint", "install it from conda-forge, as .ci/run does")
    workflows = list(made.glob(".github/workflows/*.yml"))

    result = subprocess.run([actionlint, *workflows], capture_output=True, text=True)

    assert (len(workflows), result.returncode, result.stdout) == (2, 0, "")
