"""A finished generation from pages keeps its questions, and buys and downloads nothing more.

`from_pages` was recorded from a made-up feed and model on loopback, and is never written again.
"""

import shutil
from pathlib import Path

from support.command import searchbench
from support.datasets import read_dataset

SITE = "http://127.0.0.1:39725"


def test_a_finished_generation_is_written_again_from_its_recordings(suite, monkeypatch, capsys):
    shutil.copytree(Path(__file__).parent / "from_pages", suite.path, dirs_exist_ok=True)
    # With no key and no --allow-host, a call or a download would fail.
    flags = ("--from", f"{SITE}/feed", "--since", "7d", "--model", "gpt-5.6-sol", "--execute")
    result = searchbench(monkeypatch, capsys, "dataset", "generate", "mine.json", *flags)

    assert (result.ret, "1  a dead link" in result.out) == (0, True), result
    assert [(q.text, *q.answers, *q.urls) for q in read_dataset("mine.json").questions] == [
        (f"Who makes widget {n}", f"Alpha {n}", f"{SITE}/{n}") for n in (2, 1)
    ]
