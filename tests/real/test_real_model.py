"""The main job on a real model and a real search server: llama.cpp and Meilisearch, both on loopback.

`make real` installs them and runs this; `make test` leaves it out. It asserts no score, since the default
model is too small to answer well. The runs and the servers' logs stay in `.real/runs`.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time

import httpx
import pytest
from support import ROOT, missing, program
from support.manual import example

pytestmark = pytest.mark.opt_in

QUESTIONS = 4
MODEL_SLIPS = ("the model asked for none", "its reply was cut off", "the answer cannot be read")
"""A small model may lose some cases in these ways. Any other error is a fault of ours or of a server."""
SETTINGS = """
[tool.searchbench.models.local]
api = "{api}"
base_url = "{url}/v1"
model = "real"

[tool.searchbench.prices.local]
input = 0
output = 0
"""
RECORD = [
    *("--dataset=benchmarks/datasets/demo/lookup.json", f"--query-limit={QUESTIONS}", "--vendors=meili"),
    *("--model=local", "--reasoning-effort=off", "--max-turns=3", "--max-output-tokens=200"),
    *("--judge=overlap", "--concurrency=1", "--execute"),
]


@pytest.mark.parametrize("api", ["chat", "anthropic", "responses"])
def test_a_real_model_searches_is_scored_and_replays(api, suite, tmp_path, capsys):
    gguf = os.environ.get("SEARCHBENCH_GGUF") or missing("A model", "run `make real`")
    shutil.copytree(ROOT / "benchmarks" / "datasets", suite.path / "benchmarks" / "datasets")

    with llama_server(gguf, tmp_path) as url, meilisearch(tmp_path) as env:
        suite.settings(example("own-search.md", "toml", "rows.meili") + SETTINGS.format(api=api, url=url))
        with suite.start("-m", "search_only", *RECORD, env=env) as live:
            out, _ = live.communicate()  # with no time limit, for a large model on a slow machine

    trials = suite.trials("meili")
    assert len(trials) == QUESTIONS, out
    with capsys.disabled():
        print(scores(api, suite.rows()["meili"], trials))
    for trial in trials:
        result = trial["result"]
        assert not result["error"] or any(slip in result["error"] for slip in MODEL_SLIPS), out
        assert all(search["call"]["status"] == "ok" for search in result["searches"]), out
        assert result["input_tokens"]
        assert result["output_tokens"]
    assert any(map(went_through, trials)), out

    leaderboard = suite.leaderboard()
    shutil.rmtree(suite.path / "reports")
    replayed = suite.process("-m", "search_only")

    assert replayed.ret == 0, replayed
    assert suite.trials("meili") == trials
    assert suite.leaderboard() == leaderboard


def went_through(trial):
    """Whether the model searched, got hits, and gave an answer that was parsed and scored."""
    hits = any(search["call"]["hits"] for search in trial["result"]["searches"])
    return hits and trial["answer"] is not None and trial["metrics"]["accuracy"] is not None


def scores(api, row, trials):
    means = (f"{name} {row['metrics'][name]['mean']:.2f}" for name in ("accuracy", "evidence_recall"))
    lines = [f"\n{api}: {', '.join(means)}, {row['errors']} errors in {row['cases']} cases"]
    for trial in trials:
        result = trial["result"]
        queries = [search["query"] for search in result["searches"]]
        outcome = result["error"] or f"answered {trial['answer']['answer']!r}"
        lines.append(f"  {trial['metrics']['accuracy']}  searched {queries}, {outcome}")
    return "\n".join(lines)


@contextlib.contextmanager
def llama_server(gguf, folder):
    """Its address."""
    port = free_port()
    flags = ["--model", gguf, "--host", "127.0.0.1", "--port", str(port), "--offline", "--jinja"]
    flags += ["--ctx-size", "8192", "--parallel", "1", "--temp", "0"]
    with running("llama-server", flags, port, folder) as url:
        yield url


@contextlib.contextmanager
def meilisearch(folder):
    """The variables that lead to it, once it holds the demo's pages."""
    port, key = free_port(), "made-up-master-Kd8Wq3Zn5Tb1"
    flags = ["--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--master-key", key]
    with running("meilisearch", flags, port, folder) as url:
        env = {"MEILI_MASTER_KEY": key, "MEILI_BASE_URL": url}
        load = [sys.executable, "-c", example("own-search.md", "python", "pages.jsonl")]
        assert subprocess.check_output(load, env=os.environ | env, text=True, timeout=300) == "succeeded\n"
        yield env


@contextlib.contextmanager
def running(name, flags, port, folder):
    """The address of a server that is healthy on entry and has ended on exit."""
    command = [program(name, "run `make real`"), *flags]
    url, log = f"http://127.0.0.1:{port}", folder / f"{name}.log"
    with log.open("wb") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 600
            while not is_up(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{name} did not start; see {log}", pytrace=False)
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_up(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False
