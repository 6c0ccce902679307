"""`--agent`: what a command is given, how its output is read, and what becomes of its failures."""

import json
import os

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support.chaos import reset
from support.mcp_rows import stored
from support.server import Send
from support.world import LIVE

from searchbench import CompanySet
from searchbench.agent.outside.gateway import Gateway

PLAIN = 'print(chat(json.dumps(search(question)))["choices"][0]["message"]["content"])'


def results(outside):
    return [trial["result"] for trial in outside.suite.trials("exa_auto")]


def test_an_agent_that_is_not_repeatable_is_scored_again_from_its_stored_answer(outside):
    agent = outside.script("""
        hits = search(f"{os.urandom(4).hex()} {question}")["hits"]
        chat(os.urandom(4).hex())
        print(json.dumps({"answer": hits[1]["title"], "cited_urls": [hits[1]["url"]]}))
    """)

    outside.run(agent, rows="exa_auto,tavily_basic")

    assert [
        outside.suite.rows()[key]["metrics"]["accuracy"]["mean"] for key in ("exa_auto", "tavily_basic")
    ] == [1, 0]
    assert "This made no call" in outside.run(agent, rows="exa_auto,tavily_basic")
    assert outside.replays()


def test_the_agent_gets_no_real_key_and_none_is_stored(outside, monkeypatch):
    monkeypatch.setenv("MY_SETTING", "kept")
    monkeypatch.setenv("MY_DSN", f"https://me:{outside.env['EXA_API_KEY']}@db.example")
    agent = outside.script(f"json.dump(dict(os.environ), open(f'env{{question[-1]}}.json', 'w'))\n{PLAIN}")

    outside.run(f"{agent} --api-key typed-in-secret {outside.env['OPENAI_API_KEY']}")

    first, second = (json.loads(path.read_bytes()) for path in outside.suite.path.glob("env*.json"))
    assert (first["MY_SETTING"], first["OPENAI_API_KEY"] != second["OPENAI_API_KEY"]) == ("kept", True)
    files = [path for name in ("cassettes", "reports") for path in (outside.suite.path / name).rglob("*.*")]
    written = b"".join(
        zstandard.decompress(f.read_bytes()) if f.suffix == ".zst" else f.read_bytes()
        for f in files
        if f.is_file()
    )
    for key in ["typed-in-secret", *(value for name, value in outside.env.items() if name.endswith("_KEY"))]:
        assert key not in json.dumps(first)
        assert key.encode() not in written


@pytest.mark.parametrize(
    "arguments",
    [
        "--api-key '{}'",
        "-H 'Authorization: Bearer {}'",
        "-H 'X-Api-Key: {}'",
        """--config '{{"apiKey": "{}"}}'""",
        "--db postgresql://me:{}@db.example/pages",
    ],
)
def test_a_key_in_the_command_is_in_no_file_even_if_the_agent_prints_it(outside, arguments):
    key = "typed-into-the-command-4711"
    outside.questions(1)
    agent = outside.script("print(sys.argv); sys.exit(f'unrecognized arguments: {sys.argv[1:]}')")

    out = outside.run(f"{agent} {arguments.format(key)}", ret=1)

    assert "unrecognized arguments" in out
    assert key not in out + stored(outside.suite)


def test_a_manifest_never_starts_its_command(outside):
    agent = outside.script(f"open('ran', 'a').write('x')\n{PLAIN}")
    outside.run(agent, "--query-limit", "1")

    out = outside.run(ret=4)

    assert "give it again with --agent" in out
    assert "was recorded with --agent" in outside.run("--agent=true", ret=4)
    assert outside.suite.pytest(agent, "-m", "lookup").ret == 0
    assert (outside.suite.path / "ran").read_text() == "x"


def test_an_agent_with_no_recorded_model_call_has_an_unknown_cost_and_a_warning(outside):
    out = outside.run(outside.script('print(search(question)["hits"][1]["title"])'))

    row = outside.suite.rows()["exa_auto"]
    assert (row["median_cost_usd"], row["median_cost"]["model"], row["mean_input_tokens"]) == (None,) * 3
    assert "no recorded model call in 2 cases, so its cost is unknown" in out


@pytest.mark.parametrize(
    ("code", "cause", "said"),
    [
        ("chat('hi'); 1 / 0", "agent_crashed", "ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "agent_crashed", "signal Killed"),
        ("print('thinking', file=sys.stderr, flush=True); time.sleep(600)", "agent_timed_out", "thinking"),
        ("while True: print('y' * 999)", "agent_output_too_long", "more than 1 MB"),
        ("""print('{"answer": "Beta')""", "unparseable", "it is not JSON"),
    ],
)
def test_a_failure_is_the_cases_error_with_its_cause_and_replays(outside, code, cause, said):
    outside.questions(1)

    out = outside.run(outside.script(code), "--agent-timeout", "3" if "sleep" in code else "600", ret=1)

    assert ([result["error_cause"] for result in results(outside)], said in out) == ([cause], True), out
    assert "1 xfailed" in outside.suite.pytest("-m", "lookup").out
    outside.run(outside.script(PLAIN), "--retry-errors")
    assert [result["final_response"] for result in results(outside)] == ["Beta 1"]


def test_a_process_that_the_agent_leaves_behind_is_ended(outside):
    outside.questions(1)
    agent = outside.script(f"""
        import subprocess
        open("pid", "w").write(str(subprocess.Popen(["sleep", "600"]).pid))
        {PLAIN}
    """)

    outside.run(agent)

    status = f"/proc/{(outside.suite.path / 'pid').read_text()}/status"
    assert not os.path.exists(status) or "zombie" in open(status).read()  # noqa: PTH110, PTH123, SIM115


def test_the_tools_keep_the_fixed_agents_rules(outside):
    outside.questions(1)
    hits = outside.world.exa
    outside.world.exa = lambda seen: (
        {"results": [{"url": "u", "text": "The page."}]}
        if seen.path != "/search"
        else Send({"error": "Exa says no"}, 400)
        if "bad" in seen.json["query"]
        else hits(seen)
    )
    agent = outside.script("""
        fetch = lambda url: post(os.environ["SEARCHBENCH_FETCH_URL"], url=url)
        found = search(question)
        seen = [fetch(found["hits"][0]["url"]), fetch("https://x.example/"), search("bad"), search("more")]
        seen += [post(os.environ["OPENAI_BASE_URL"] + path) for path in ("/files", "/responses")]
        seen += [post(os.environ["SEARCHBENCH_SEARCH_URL"].replace("searchbench-", "guess-"), query="q")]
        json.dump([found, *seen], open("seen.json", "w"))
    """)

    outside.run(agent, "--max-searches", "2", mode="search_and_fetch")

    found, page, stranger, failed, spent, *refused = json.loads(
        (outside.suite.path / "seen.json").read_bytes()
    )
    assert (list(found["hits"][0]), page["text"]) == (["url", "title", "snippet"], "The page.")
    assert "not returned by an earlier search" in stranger["error"]
    assert failed == {"hits": [], "error": "The search failed."}
    assert (spent["hits"], "used all 2 calls" in spent["error"]) == ([], True)
    assert [reply["status"] for reply in refused] == [404, 400, 401]
    assert outside.server.seen == []


def test_a_model_with_no_price_or_no_consent_is_never_called(outside):
    unpriced = outside.run(outside.script("chat('hi', model='nobody-knows')"), ret=2)
    free = ("--model=baseline", "--run=free")
    unconfirmed = outside.run(
        outside.script("chat('hi')"), *free, rows="local_bm25", consent=["--execute"], ret=2
    )

    assert "nobody-knows has no known price" in unpriced
    assert "gpt-5.4-mini, which costs money; add --confirm-paid" in unconfirmed
    assert outside.server.seen == []


def test_the_agent_reaches_a_table_model_by_the_name_in_its_environment(outside):
    table = f'api = "chat"\nbase_url = "{outside.server.url}/v1?v=1"\nmodel = "gpt-5.4-mini"'
    outside.suite.write("pyproject.toml", f"{outside.prices}[tool.searchbench.models.mine]\n{table}")

    outside.run(outside.script("chat('hi', model=os.environ['SEARCHBENCH_MODEL'])"), "--model=mine")

    assert [(seen.query, seen.headers.get("authorization")) for seen in outside.server.seen] == [
        ({"v": "1"}, None)
    ] * 2
    assert outside.replays()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-program x", "not a program"),
        ("python 'x", "check its quotes"),
        ("cat | cat", "runs no shell"),
    ],
)
def test_a_command_that_cannot_start_is_refused_before_any_call(outside, command, said):
    assert said in outside.run("--agent", command, ret=4)
    assert outside.world.seen() == []


def test_a_fixture_that_blocks_the_event_loop_is_told_so(outside, monkeypatch):
    monkeypatch.setattr(Gateway, "_loop_timeout", 1)
    outside.suite.write(
        "conftest.py",
        (outside.suite.path / "conftest.py").read_text()
        + """
import httpx

class Blocking:
    def __init__(self, env):
        self.url = env["SEARCHBENCH_SEARCH_URL"]

    async def run(self, question, adapter, *, answer):
        httpx.post(self.url, json={"query": question}, timeout=None).raise_for_status()

@pytest.fixture
def agent(trial):
    return Blocking(trial.env)
""",
    )

    assert "blocks the event loop" in outside.run(ret=2)


def test_companies_may_be_written_as_text(outside):
    agent = outside.script('print("\\n".join(f"- {hit[\'title\']}" for hit in search(question)["hits"]))')
    flags = (outside.suite.dataset(), "--vendors=exa_auto,tavily_basic", "-m", "search_only", "--trials=1")

    result = outside.suite.pytest(*flags, agent, *LIVE, env=outside.env)

    assert result.ret == 0, result
    assert [outside.suite.rows()[key]["metrics"]["f1"]["mean"] for key in ("exa_auto", "tavily_basic")] == [
        1,
        0.5,
    ]


@pytest.mark.parametrize(
    ("text", "companies"),
    [
        (
            "Found:\n1. **Airbus** (airbus.com)\n- 3M, 3m.com\nBooking.com",
            "Airbus airbus.com|3M 3m.com|Booking.com",
        ),
        ("Apple, Inc., Nestlé; SAP - sap.com", "Apple, Inc.|Nestlé|SAP sap.com"),
        ("Alphabet (Google)", "Alphabet (Google)"),
        ("", ""),
    ],
)
def test_a_list_of_companies_is_read_as_people_write_it(text, companies):
    found = CompanySet.from_text(text).companies
    assert "|".join(f"{c.name} {c.domain or ''}".strip() for c in found) == companies


@given(st.text())
def test_no_company_in_any_text_lacks_a_name(text):
    assert all(company.name.strip() for company in CompanySet.from_text(text).companies)


def test_an_agent_that_passes_over_its_models_failure_replaces_no_good_recording(outside):
    agent = outside.script('print(chat(json.dumps(search(question))).get("choices", [""])[0] and "Beta 1")')
    outside.questions(1)
    outside.run(agent)
    outside.respond = lambda seen: Send({"error": {"message": "Too long."}}, 400)

    out = outside.run(agent, "--rerecord", ret=1)

    assert "the model gpt-5.4-mini failed: HTTP 400 Too long." in out
    assert outside.suite.rows()["exa_auto"]["metrics"]["accuracy"]["mean"] == 1


def test_a_refusal_that_names_nothing_in_the_request_scores_no_row(outside):
    agent = outside.script(f"chat('Hello', top_k=1)\n{PLAIN}")
    answer, refusal = outside.respond, "Denied by rule 17."
    outside.respond = lambda seen: (
        Send({"error": {"message": refusal}}, 400) if "top_k" in seen.json else answer(seen)
    )

    assert "refuses a request (HTTP 400 Denied by rule 17.)" in outside.run(agent, ret=2)
    assert results(outside) == []

    refusal = "Unknown parameter: 'top_k'."
    outside.run(agent)
    assert outside.suite.rows()["exa_auto"]["metrics"]["accuracy"]["mean"] == 1


def test_an_agent_that_gives_up_during_an_outage_leaves_its_case_unfinished(outside):
    agent = outside.script("""
        import socket
        socket.setdefaulttimeout(float(open("timeout").read()))
        try:
            print(search(question)["hits"][1]["title"])
        except OSError:
            open("gave-up", "w")
    """)
    outside.questions(1)
    outside.suite.write("timeout", "1")
    working = outside.world.exa
    outside.world.exa = lambda seen: (working if (outside.suite.path / "gave-up").exists() else reset)(seen)

    assert "take the timeout off" in outside.run(agent, "--outage-wait=60", ret=2)

    outside.suite.write("timeout", "60")
    outside.run(agent)
    assert outside.suite.rows()["exa_auto"]["metrics"]["accuracy"]["mean"] == 1


def test_retry_errors_asks_again_for_the_reply_on_which_the_agent_crashed(outside):
    outside.questions(1)
    working, outside.respond = outside.respond, lambda seen: {"choices": []}
    assert "IndexError" in outside.run(outside.script(PLAIN), ret=1)
    outside.respond = working

    assert "Recorded 1 call." in outside.run(outside.script(PLAIN), "--retry-errors")
