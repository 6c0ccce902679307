"""The agent against a real OpenAI-compatible server: `transformers serve` with a small open model.

`make test` leaves this out. Put the server in an environment of its own, and name its program:

    python -m venv /tmp/serve && /tmp/serve/bin/pip install torch "transformers[serving]" requests
    SEARCHBENCH_TRANSFORMERS=/tmp/serve/bin/transformers pytest tests/agent/test_real_server.py

The first run downloads the model (270 MB). It calls no tools, so its case is an error, which must replay.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import time

import httpx
import pytest
from support import program
from support.world import companies

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Left alone, this model rambles on to the agent's 6,000 tokens, which takes a CPU many minutes.
BRIEF_AGENT = """
@pytest.fixture
def agent(trial):
    return Agent(trial.model, trial.settings.model_copy(update={"max_output_tokens": 64}))
"""

pytestmark = pytest.mark.opt_in


@pytest.fixture(scope="module")
def server():
    """Of module scope, so that it starts before pytester moves HOME away from the model's cache."""
    binary = program(os.environ.get("SEARCHBENCH_TRANSFORMERS", "transformers"), f"see the top of {__file__}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [binary, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    env = os.environ | {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_UPDATE_CHECK": "1",
        "OMP_NUM_THREADS": "1",
    }
    with subprocess.Popen(command, env=env) as process:
        try:
            deadline = time.monotonic() + 600
            while not _is_up(url):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.5)
            yield process, url
        finally:
            process.terminate()  # a kill would leave its workers running


def _is_up(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False


def test_a_model_that_calls_no_tools_is_an_error_that_replays(server, suite):
    process, url = server
    suite.write("conftest.py", (suite.path / "conftest.py").read_text(encoding="utf-8") + BRIEF_AGENT)
    suite.settings(f'[tool.searchbench.prices]\n"{MODEL}" = {{ input = 0, output = 0 }}')
    env = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none-is-needed"}
    flags = ["--model", MODEL, "--reasoning-effort", "off", "--vendors", "local_bm25", "--trials", "1"]

    live = suite.pytest(suite.dataset(companies(1)), *flags, "-m", "search_only", "--execute", env=env)

    assert live.ret == 1, live
    assert "no search succeeded: the model asked for none" in live.out
    assert "Traceback" not in live.out
    trials = suite.trials("local_bm25")
    assert (suite.rows()["local_bm25"]["errors"], len(trials)) == (1, 1)

    process.terminate()
    process.wait()
    shutil.rmtree(suite.path / "reports")
    replay = suite.pytest("-m", "search_only", "-rx")

    assert "1 xfailed" in replay.out, replay
    assert "no search succeeded: the model asked for none" in replay.out
    assert suite.trials("local_bm25") == trials
