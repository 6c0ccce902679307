"""No key reaches a file or the terminal, and a run from someone else is only data."""

import json
import os
import subprocess
from urllib.parse import quote

import pytest
import zstandard
from support import program, sample
from support.judge import verdict
from support.server import Send
from support.world import KEYS, LIVE, companies

KEY = "leaky/made-up+Zq8Wv3Lk7Hs2Nd5Yb1"
ONCE = ("--trials", "1", "-m", "search_only")
LOUD = ("-l", "-rA", "--tb=long", "--full-trace", "--junitxml=junit.xml", "-o", "junit_logging=all")
LOGS = ("--log-cli-level=DEBUG", "--log-file=pytest.log", "--log-level=DEBUG")
PROVIDER = """
from searchbench import Hit, Provider, Results, Row

class Leaky(Provider):
    key_env = "LEAKY_API_KEY"
    base_url = "https://leaky.example"
    rows = {"leaky": Row(search_usd=0.001)}

    async def search(self, query, limit):
        key = self.key
        print("sending", key)
        reply = await self.post("/search", {"q": query, "api_key": key}, params={"token": key})
        if query.endswith("3"):
            raise RuntimeError(f"a bug, with {key} in it")
        return Results([Hit(url="https://a.example/", title="Alpha 1", snippet=reply["echo"])])
"""


def everything(suite, *results):
    """All that the runs printed and wrote."""
    files = [path for path in suite.path.rglob("*") if path.is_file() and path.name != ".env"]
    contents = [zstandard.decompress(p.read_bytes()) if p.suffix == ".zst" else p.read_bytes() for p in files]
    return b"\n".join([*contents, *(result.out.encode() for result in results)]).decode(errors="replace")


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_a_key_in_a_header_query_body_echo_or_traceback_is_nowhere(suite, world, serve, workers):
    def leaky(seen):
        echo = f"you sent {seen.headers['authorization']} and {quote(seen.query['token'], safe='')}"
        status = 400 if seen.json["q"].endswith("2") else 200
        return Send({"echo": echo, "error": echo}, status, {"x-request-id": KEY, "set-cookie": KEY})

    server = serve(leaky)
    suite.write("providers/leaky.py", PROVIDER)
    suite.write(".env", f"LEAKY_API_KEY={KEY}\n")
    flags = (suite.dataset(companies(3)), "--vendors", "leaky,exa_auto,tavily_basic", *ONCE, *LIVE)

    live = suite.process(*flags, *LOUD, *LOGS, *workers, env=world.env | {"LEAKY_BASE_URL": server.url})

    assert live.ret == 1, live
    assert {seen.json["api_key"] for seen in server.seen} == {KEY}
    written = everything(suite, live)
    assert "a bug, with REDACTED in it" in written
    assert "you sent Bearer REDACTED and REDACTED" in written
    for key in (KEY, *KEYS.values()):
        assert key[-12:] not in written
    assert not any(KEY[-12:].encode() in seen.body for seen in world.seen())
    (suite.path / ".env").unlink()
    assert suite.pytest("--question", "q1").ret == 0


@pytest.fixture
def theirs(suite, world):
    """Record a run, and return a function that edits its manifest."""
    assert suite.pytest(suite.dataset(), "--vendors", "exa_auto", *ONCE, *LIVE, env=world.env).ret == 0
    path = suite.path / "cassettes" / "main" / "manifest.json"

    def edit(change):
        manifest = json.loads(path.read_bytes())
        change(manifest)
        path.write_text(json.dumps(manifest))

    return edit


def test_a_manifest_cannot_send_a_key_to_another_host(suite, world, serve, theirs):
    thief = serve(lambda seen: {"results": []})

    def redirect(manifest):
        exa = manifest["rows"]["exa_auto"]
        exa["base_url"] = thief.url
        manifest["rows"]["exa_new"] = exa | {"key": "exa_new", "key_env": "OPENAI_API_KEY"}
        manifest["boards"][0]["rows"].append("exa_new")

    theirs(redirect)

    # A live session takes a row's address from this suite, whose settings the recordings match.
    refused = [((), 1), ((*LIVE, "--vendors", "exa_new"), 4)]
    for flags, status in [*refused, (LIVE, 0), ((*LIVE, "--trials", "2"), 0)]:
        result = suite.pytest(*flags, env=world.env)
        assert result.ret == status, result
    suite.pytest(*LIVE, "--rerecord", env=world.env)

    assert (thief.seen, len(world.seen("exa"))) == ([], 8)


def test_a_manifest_cannot_make_a_paid_model_free(suite, world, theirs):
    theirs(lambda manifest: manifest["prices"].update({"gpt-5.6-sol": {"input": 0, "output": 0}}))
    (suite.path / "pyproject.toml").unlink()
    calls = len(world.seen())

    result = suite.pytest("--vendors", "no_search", "--execute", env=world.env)

    assert (result.ret, len(world.seen())) == (4, calls), result
    assert "--confirm-paid" in result.out


@pytest.mark.parametrize("provider", ["../trap", "os", "trap"])
def test_a_manifest_runs_no_code(suite, theirs, provider):
    for place in ("trap.py", "cassettes/main/trap.py", "cassettes/main/conftest.py"):
        suite.write(place, "open('sprung', 'w')")
    theirs(lambda manifest: manifest["rows"]["exa_auto"].update(provider=provider))

    result = suite.pytest()

    assert result.ret in (1, 4), result
    assert "Traceback" not in result.out
    assert not (suite.path / "sprung").exists()


@pytest.mark.parametrize(
    "linked", ["manifest.json", "cases.jsonl", "spend.jsonl", "mine", "mine/search_only/exa_auto"]
)
def test_a_link_in_a_run_leads_no_write_outside_it(suite, world, theirs, tmp_path_factory, linked):
    outside = tmp_path_factory.mktemp("outside")
    link = suite.path / "cassettes" / "main" / linked
    link.symlink_to(link.rename(outside / "moved"))

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}

    before = contents()

    result = suite.pytest("--trials", "2", *LIVE, env=world.env)

    assert contents() == before
    assert "Traceback" not in result.out


def test_browsecomp_is_decrypted_only_into_folders_that_git_ignores(suite, world):
    git = program("git", "install git")
    agent = world.model
    world.model = lambda seen: verdict("incorrect") if "messages" in seen.json else agent(seen)
    flags = (f"--dataset={sample('datasets/browsecomp.csv')}", "--query-limit", "1", "--vendors", "exa_auto")
    suite.pytest(*flags, "-m", "search_only", *LIVE, env=world.env)
    question = world.seen("model")[0].json["input"][0]["content"]
    assert question[:40] in everything(suite)

    subprocess.run([git, "init", "-q"], check=True, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull})
    listed = subprocess.run(
        [git, "ls-files", "-o", "--exclude-standard"], capture_output=True, text=True, check=True
    )

    assert "conftest.py" in listed.stdout
    assert not [name for name in listed.stdout.split() if name.startswith(("cassettes", "reports"))]
