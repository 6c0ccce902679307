"""The worked example of docs/own-search.md, as it is written, on a real Meilisearch."""

import os
import shlex
import shutil
import subprocess
import sys
import threading
import time

import pytest
import zstandard
from support import ROOT
from support.chaos import results
from support.manual import example
from support.meilisearch import KEY, Meilisearch


@pytest.fixture
def meilisearch(tmp_path, suite):
    """A server with the demo's pages, and a suite with its row."""
    server = Meilisearch(tmp_path)
    try:
        server.start()
        shutil.copytree(ROOT / "benchmarks" / "datasets", suite.path / "benchmarks" / "datasets")
        load = [sys.executable, "-c", example("own-search.md", "python", "pages.jsonl")]
        assert (
            subprocess.check_output(load, env=os.environ | server.env, text=True, timeout=300)
            == "succeeded\n"
        )
        suite.write("pyproject.toml", example("own-search.md", "toml", "rows.meili"))
        yield server
    finally:
        server.kill()


def test_meilisearch_is_added_by_settings_alone_ranked_and_replayed(suite, meilisearch):
    env = meilisearch.env
    check, record = (shlex.split(line)[1:] for line in example("own-search.md", "sh", "meili").splitlines())

    refused = suite.pytest(*check, env=env | {"MEILI_MASTER_KEY": "not-the-master-key-at-all"})
    assert refused.ret == 2, refused
    assert "meili refused the key" in refused.out
    assert "check MEILI_MASTER_KEY" in refused.out
    checked = suite.pytest(*check, env=env)
    assert checked.ret == 0, checked
    assert "1 adapter was checked live" in checked.out
    recorded = suite.pytest(*record, env=env)
    assert recorded.ret == 0, recorded

    live, rows = suite.leaderboard(), suite.rows()
    assert {key for key, row in rows.items() if row["rank"]} == {"meili", "local_bm25", "local_strict"}
    assert (rows["meili"]["cases"], rows["meili"]["errors"], rows["meili"]["median_cost_usd"]) == (24, 0, 0)
    assert rows["meili"]["metrics"]["f1"]["ci95"][0] > rows["control_null"]["metrics"]["f1"]["mean"]

    meilisearch.kill()
    shutil.rmtree(suite.path / "reports")
    replayed = suite.pytest()
    assert replayed.ret == 0, replayed
    assert suite.leaderboard() == live
    for path in filter(os.path.isfile, suite.path.glob("[cr]*/**/*")):
        data = zstandard.decompress(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
        assert KEY.encode() not in data, path


def test_a_meilisearch_that_is_killed_and_restarted_in_mid_run_gives_the_same_board(suite, meilisearch):
    record = shlex.split(example("own-search.md", "sh", "meili").splitlines()[1])[1:]
    assert suite.pytest(*record, "--run=undisturbed", env=meilisearch.env).ret == 0
    sealed = suite.path / "cassettes" / "main"

    def outage():
        deadline = time.monotonic() + 120
        while len(list(sealed.glob("*/*/meili/*.zst"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        meilisearch.kill()
        time.sleep(2)
        meilisearch.start()

    (thread := threading.Thread(target=outage)).start()
    result = suite.pytest(*record, "--concurrency=4", "--outage-wait=120", env=meilisearch.env)
    thread.join()

    assert result.ret == 0, result
    assert "ConnectError" in str(suite.trials("meili")), "the run never met the outage"
    assert results(suite) == results(suite, "undisturbed")
