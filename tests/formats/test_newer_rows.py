"""A run from before the further tiers, the newer providers and the corrected requests.

`newer_rows/` was recorded by the first release from `respond` below, and all its content is made up. Its own
rows `exa_lite`, `jina`, `octen` and `tavily_fast` have keys that built-in rows took later.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.server import Send
from support.vendors import CATALOG, KEY, PAGE, ROWS, documented, keep_to_loopback
from support.world import LIVE

STORED = Path(__file__).parent / "newer_rows"
SEARCHES = ("--dataset=datasets/facts.csv", "-m", "retrieval", "--no-controls", *LIVE)
ANSWERS = (
    "--dataset=datasets/made_up.json",
    "-k",
    "desearch",
    "--trials=1",
    "--judge=overlap",
    "--no-controls",
    *LIVE,
)
RECORDED = ("brave", "desearch", "exa", "jina", "own", "serp", "tavily")
NEWER = ("octen", "ollama", "serpapi")
TEXT = "Made-up text: it is reserved for examples."
STORED_SCORES = json.loads((STORED / "scores.json").read_bytes())


def respond(seen):
    if seen.path == "/mine":
        return {"results": [{"url": PAGE, "title": "Made up", "snippet": TEXT}]}
    if seen.method == "GET":
        return documented({"/": "serp", "/search": "serpapi"}.get(seen.path, "brave"))
    if "prompt" in seen.json:
        return documented("desearch")
    if "search_depth" in seen.json:
        is_refused = seen.json["query"].startswith("site:")
        return Send({"detail": {"error": "made up"}}, 400) if is_refused else documented("tavily_basic")
    texts = {"highlights": [TEXT], "summary": TEXT}
    return {"results": [{"url": PAGE, **{k: v for k, v in texts.items() if k in seen.json["contents"]}}]}


def variables(url, providers=RECORDED + NEWER):
    keys = {CATALOG.provider(row).key_env for row in ROWS.values() if row.provider in providers}
    return dict.fromkeys([*keys, "OWN_API_KEY"], KEY) | {
        f"{name.upper()}_BASE_URL": url for name in (*providers, "ollama_com")
    }


@pytest.fixture(autouse=True)
def stored(suite, monkeypatch):
    shutil.copytree(STORED, suite.path, dirs_exist_ok=True)
    suite.settings((STORED / "settings.toml").read_text())
    yield from keep_to_loopback(monkeypatch)


@pytest.fixture
def server(serve):
    return serve(respond)


def rows(suite, run="old"):
    return json.loads((suite.path / "cassettes" / run / "manifest.json").read_bytes())["rows"]


def scores(suite, run="old"):
    return {key: row["metrics"]["hit_at_5"]["mean"] for key, row in suite.rows("retrieval", run).items()}


@pytest.mark.parametrize(
    "flags",
    [SEARCHES, (*SEARCHES, "-k", "exa or serp or brave or tavily"), ANSWERS],
    ids=["bare", "parts", "answers"],
)
def test_its_finished_commands_buy_nothing(suite, server, flags):
    before = rows(suite).keys()

    result = suite.pytest("--run=old", *flags, env=variables(server.url))

    assert (server.seen, rows(suite).keys()) == ([], before), result
    assert "This made no call" in result.out


@pytest.mark.parametrize(
    ("flags", "key"),
    [(["--vendors=exa_fast"], "exa_fast"), (["-k", "exa_fast"], "exa_fast"), (["-k", "serpapi"], "serpapi")],
)
def test_a_newer_row_joins_it_when_named(suite, server, flags, key):
    before = rows(suite).keys()

    result = suite.pytest("--run=old", *SEARCHES, *flags, env=variables(server.url))

    assert (result.ret, len(server.seen), rows(suite).keys() - before) == (0, 2, {key}), result


def test_it_replays_and_is_a_baseline_and_its_own_rows_mean_what_they_meant(suite, server):
    replay = suite.pytest("--run=old", "-m", "not contract")

    assert (replay.ret, scores(suite)) == (0, STORED_SCORES), replay

    result = suite.pytest("--run=new", "--baseline=old", *SEARCHES, env=variables(server.url, RECORDED))

    assert result.ret == 0, result
    old, new = rows(suite), rows(suite, "new")
    assert new.keys() == old.keys() - {"desearch", "my_desearch"}
    meaning = ("provider", "options", "endpoint", "search_usd", "label")
    assert [key for key in new if any(new[key][name] != old[key][name] for name in meaning)] == ["brave"]
    assert new["brave"]["options"] == old["brave"]["options"] | {"extra_snippets": True}
    improved = {key for key, score in scores(suite, "new").items() if score > STORED_SCORES[key]}
    assert improved == {"exa_lite", "exa_live", "tavily_advanced", "tavily_basic"}


def test_a_word_that_meant_the_users_own_row_does_not_buy_a_built_in_one(suite, server):
    own = f'\n[tool.searchbench.rows.my_serpapi]\nurl = "{server.url}/mine"\nsearch_usd = 0\n'
    suite.settings((STORED / "settings.toml").read_text() + own)
    suite.pytest("--run=old", *SEARCHES, "--vendors=my_serpapi", env=variables(server.url))

    result = suite.pytest("--run=old", *SEARCHES, "-k", "serpapi", env=variables(server.url))

    assert (result.ret, [seen.path for seen in server.seen]) == (0, ["/mine", "/mine"]), result


def test_its_own_rows_do_not_pass_the_contract_on_a_built_in_rows_replies(suite):
    result = suite.pytest("-m", "contract", "--vendors=jina,exa_lite,exa_fast")

    assert "1 passed, 2 skipped" in result.out, result


def test_a_word_that_meant_a_gateways_row_does_not_buy_the_newer_provider(suite, server):
    env = variables(server.url, (*RECORDED, "gemini"))

    suite.pytest("--run=old", *ANSWERS, "-k", "desearch or gemini", env=env)

    assert (server.seen, "gemini_native" in rows(suite)) == ([], False)


def test_a_row_that_the_suite_lacks_cannot_be_recorded_again(suite, server):
    suite.write("pyproject.toml", "")

    result = suite.pytest("--run=old", "--vendors=exa_live", "--rerecord", *LIVE, env=variables(server.url))

    assert (result.ret, "exa_live is in the run old but not in this suite" in result.out) == (4, True), result


@pytest.mark.parametrize("key", ["gemini", "anthropic"])
def test_an_endpoint_replaces_the_newer_provider_of_its_name(suite, server, key):
    suite.settings(f'[tool.searchbench.rows.{key}]\nurl = "{server.url}/mine"\nsearch_usd = 0\n')
    flags = ("--dataset=datasets/made_up.json", "-m", key, "--judge=overlap", "--no-controls", *LIVE)

    result = suite.pytest(*flags, env=variables(server.url, [key]))

    assert (result.ret, list(rows(suite, "main"))) == (0, [key]), result
