"""A run that holds a built-in row as an earlier release defined it.

`former_rows/` was recorded under protocol 1 from a loopback server, and all its content is made up. It holds
`perplexity_sonar_pro` on Chat Completions, `requesty_native_gemini` under its former id, and a user's own
Sonar row whose answers open with thinking.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.server import Send
from support.vendors import KEY, documented, keep_to_loopback
from support.world import LIVE

STORED = Path(__file__).parent / "former_rows"
FORMER_MODELS = {
    "my_sonar": "sonar-reasoning-pro",
    "perplexity_sonar_pro": "sonar-pro",
    "requesty_native_gemini": "vertex/google/gemini-3.8-flash",
}
NAMED = f"--vendors={','.join(FORMER_MODELS)}"
FLAGS = ("--dataset=datasets/made_up.json", "--judge=overlap", "--no-controls", *LIVE)
RETIRED = Send({"error": {"message": "Sonar is now the Agent API. Use /v1/responses instead."}}, 403)


@pytest.fixture(autouse=True)
def stored(suite, monkeypatch):
    shutil.copytree(STORED, suite.path, dirs_exist_ok=True)
    suite.settings((STORED / "settings.toml").read_text())
    yield from keep_to_loopback(monkeypatch)


@pytest.fixture
def server(serve):
    def respond(seen):
        return {
            "/chat/completions": server.sonar,
            "/v1/responses": documented("perplexity_sonar_pro"),
            "/v1/chat/completions": documented("requesty_native_gemini"),
            "/v1/messages": documented("anthropic_native"),
        }[seen.path]

    server = serve(respond)
    server.sonar = documented("openrouter_sonar_pro")
    return server


def variables(server, *vendors):
    return {
        name: value
        for vendor in vendors or ("PERPLEXITY", "REQUESTY")
        for name, value in {f"{vendor}_API_KEY": KEY, f"{vendor}_BASE_URL": server.url}.items()
    }


def models(suite, run="old"):
    manifest = json.loads((suite.path / "cassettes" / run / "manifest.json").read_bytes())
    return {key: row["model"] for key, row in manifest["rows"].items()}


def figures(suite):
    return {key: (row["metrics"], row["median_cost_usd"]) for key, row in suite.rows("answer", "old").items()}


def test_it_replays_to_the_same_figures_with_its_thinking(suite):
    before = figures(suite)
    shutil.rmtree(suite.path / "reports")

    result = suite.pytest("--run=old", "-m", "not contract")

    assert (result.ret, "6 passed" in result.out) == (0, True), result
    assert figures(suite) == before
    assert "<think>" in json.dumps(suite.trials("my_sonar", "old"))


def test_its_finished_command_buys_nothing(suite, server):
    before = figures(suite)

    result = suite.pytest("--run=old", NAMED, "--trials=1", *FLAGS, env=variables(server))

    assert (result.ret, server.seen) == (0, []), result
    assert (models(suite), figures(suite)) == (FORMER_MODELS, before)


def test_a_newer_row_joins_it_only_when_named(suite, server):
    env = variables(server, "ANTHROPIC", "GEMINI")

    result = suite.pytest("--run=old", "--trials=1", *FLAGS, env=env)
    assert (result.ret, server.seen, models(suite)) == (0, [], FORMER_MODELS), result

    result = suite.pytest("--run=old", "--vendors=anthropic_native", "--trials=1", *FLAGS, env=env)
    assert (result.ret, len(server.seen)) == (0, 2), result
    assert suite.rows("answer", "old")["anthropic_native"]["metrics"]["searched_rate"]["mean"] == 1


def test_more_trials_are_asked_as_the_first_were(suite, server):
    result = suite.pytest("--run=old", NAMED, "--trials=2", *FLAGS, env=variables(server))

    assert result.ret == 0, result
    assert sorted(seen.json["model"] for seen in server.seen) == sorted([*FORMER_MODELS.values()] * 2)


def test_it_is_a_baseline_for_the_rows_as_they_are_now(suite, server):
    result = suite.pytest("--run=new", NAMED, "--trials=1", "--baseline=old", *FLAGS, env=variables(server))

    assert result.ret == 0, result
    assert "Every selected row passes --baseline old" in result.out
    assert models(suite, "new")["perplexity_sonar_pro"] == "agent:low"


@pytest.mark.parametrize(
    ("key", "model", "path"),
    [
        ("perplexity_sonar_pro", "agent:low", "/v1/responses"),
        ("requesty_native_gemini", "vertex/gemini-3.8-flash", "/v1/chat/completions"),
    ],
)
def test_rerecording_a_row_by_name_moves_it_to_its_new_definition(suite, server, key, model, path):
    result = suite.pytest(
        "--run=old", f"--vendors={key}", "--rerecord", "--no-controls", *LIVE, env=variables(server)
    )

    assert result.ret == 0, result
    assert [seen.path for seen in server.seen] == [path] * 2
    assert models(suite) == FORMER_MODELS | {key: model}
    assert "6 passed" in suite.pytest("--run=old", "-m", "not contract").out


@pytest.mark.parametrize("key", ["perplexity_sonar_pro", "my_sonar"])
def test_the_advice_for_a_retired_sonar_finishes_the_run(suite, server, key):
    server.sonar, env = RETIRED, variables(server)

    result = suite.pytest("--run=old", f"--vendors={key}", "--trials=2", *FLAGS, env=env)

    said = " ".join(result.out.split())
    assert result.ret != 0
    assert f"--vendors {key} --execute --rerecord" in said, result
    assert "PERPLEXITY_API_KEY" not in said
    assert ('model = "agent:low"' in said) == (key == "my_sonar")

    if key == "my_sonar":
        suite.settings(
            '[tool.searchbench.rows.my_sonar]\nprovider = "perplexity"\nmodel = "agent:low"\nmax_usd = 0.1'
        )
    result = suite.pytest("--run=old", f"--vendors={key}", "--rerecord", "--no-controls", *LIVE, env=env)

    assert (result.ret, models(suite)[key]) == (0, "agent:low"), result
    assert len(suite.trials(key, "old")) == 4
