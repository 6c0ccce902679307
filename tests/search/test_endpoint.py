"""Rows that the settings describe as a JSON endpoint."""

import json

import pytest
import zstandard
from support.line import line
from support.server import Send
from support.world import LIVE

from searchbench import protocol
from searchbench.config.suite import Suite
from searchbench.errors import UsageError

KEY = "made-up/key+Zr4Lq8Wn2Xc6="
HIT = {"url": "https://a.example/", "title": "A", "snippet": "About a."}
QUERIES = [
    "say \"hi\" \\ 'there'",
    "{limit} {query} {0} ${OURS_KEY}",
    "Zürich 東京 🙂",
    "a&n=1#b/c?d=%41+e\nf",
]


@pytest.fixture
def search(tmp_path, serve):
    """Search a loopback endpoint, check that it replays with no key, and return the step and the request."""

    async def search(settings="", reply=None, query="a", path="/search"):
        server = serve(lambda seen: {"results": [HIT]} if reply is None else reply)
        toml = f'[tool.searchbench.rows.ours]\nurl = "{server.url}{path}"\n{settings}'
        (tmp_path / "pyproject.toml").write_text(toml, encoding="utf-8")
        catalog = Suite(tmp_path).catalog
        async with line(tmp_path, "ours", {"OURS_KEY": KEY}, catalog=catalog) as live:
            step = await live.adapter.search(query, 7)
        async with line(tmp_path, catalog.rows["ours"].public(), catalog=catalog) as replay:
            again = await replay.adapter.search(query, 7)
        assert (again.hits, again.error, again.usd) == (step.hits, step.error, step.usd)
        (seen,) = server.seen
        return step, seen

    return search


async def test_a_run_of_protocol_1_still_sends_a_filters_name_as_text(search):
    with protocol.using(1):
        _, seen = await search('request = { q = "{query}", format = "{language}" }')

    assert seen.json == {"q": "a", "format": "{language}"}


async def test_a_url_is_enough(search):
    step, seen = await search()

    assert (seen.method, seen.path, seen.json) == ("POST", "/search", {"query": "a"})
    assert [(hit.url, hit.title, hit.snippet) for hit in step.hits] == [tuple(HIT.values())]
    assert step.usd is None


@pytest.mark.parametrize("query", QUERIES)
async def test_a_query_stays_data_in_a_body(search, query):
    template = 'request = { n = "{limit}", match = [{ text = "{query}" }], note = "top {limit}", gap = " " }'

    _, seen = await search(f"{template}\noptions = {{ deep = true }}", query=query)

    assert seen.json == {"n": 7, "match": [{"text": query}], "note": "top 7", "gap": " ", "deep": True}


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    ("path", "request_"),
    [("/s?v=2", 'request = { q = "{query}", n = "{limit}" }'), ("/s?v=2&q={query}&n={limit}", "")],
)
async def test_a_query_stays_data_in_a_url(search, query, path, request_):
    _, seen = await search(f'method = "get"\n{request_}', query=query, path=path)

    assert (seen.method, seen.path, seen.body) == ("GET", "/s", b"")
    assert seen.query == {"v": "2", "q": query, "n": "7"}


async def test_get_sends_a_table_as_json(search):
    _, seen = await search('method = "GET"\nrequest = { q = { match = "{query}" }, safe = true }')

    assert (json.loads(seen.query["q"]), seen.query["safe"]) == ({"match": "a"}, "true")


async def test_jmespath_finds_the_hits_their_parts_and_the_cost(search):
    doc = {"link": "https://b.example/", "names": ["B"], "year": 2024}
    reply = {"data": {"items": [{"doc": doc, "passages": ["<b>One</b>.", "Two."]}]}, "bill": {"usd": 0.02}}
    fields = 'fields = { url = "doc.link", title = "doc.names[0]", snippet = "passages", date = "doc.year" }'

    step, _ = await search(f'hits = "data.items"\n{fields}\ncost = "bill.usd"\nsearch_usd = 0.5', reply)

    (hit,) = step.hits
    assert (hit.url, hit.title, hit.snippet, hit.date) == ("https://b.example/", "B", "One. Two.", "2024")
    assert (step.usd, step.usd_is_estimate) == (0.02, False)


@pytest.mark.parametrize(
    ("hits", "reply"),
    [
        ("results", {"results": None}),
        ("results", {"results": []}),
        ("results[0].hits", {"results": [{"hits": None}]}),
        ("@", []),
    ],
)
async def test_null_or_empty_results_are_no_hits(search, hits, reply):
    step, _ = await search(f'hits = "{hits}"', reply)

    assert (step.hits, step.error) == ([], None)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"items": [HIT]}, "`hits` (results) finds no list"),
        ({"results": HIT}, "`hits` (results) finds no list"),
        ({"results": [{"link": "https://a.example/", "snippet": "a"}]}, "no hit has a URL"),
        (
            {"results": [{"url": "https://a.example/", "text": "a"}] * 2},
            "`fields.snippet` (snippet) is in no hit",
        ),
        ("<html>Sign in</html>", "not JSON"),
    ],
)
async def test_a_renamed_field_is_an_error_and_not_a_poor_result(search, reply, said):
    step, _ = await search(reply=reply)

    assert step.cause == "changed_schema"
    assert said in step.error


async def test_null_snippets_are_not_a_renamed_field(search):
    step, _ = await search(
        reply={"results": [{"url": f"https://{n}.example/", "snippet": None} for n in "ab"]}
    )

    assert (len(step.hits), step.error) == (2, None)


async def test_a_secret_is_sent_wherever_it_is_named_and_is_not_recorded(search, tmp_path):
    settings = (
        'headers = { authorization = "Token ${OURS_KEY}" }\nrequest = { q = "{query}", key = "${ours_key}" }'
    )

    step, seen = await search(settings, Send({"error": f"{KEY} may not"}, 400), path="/s?token=${OURS_KEY}")

    assert (seen.headers["authorization"], seen.json["key"], seen.query["token"]) == (
        f"Token {KEY}",
        KEY,
        KEY,
    )
    assert step.error == "HTTP 400 REDACTED may not"
    assert b"Zr4Lq8" not in zstandard.decompress((tmp_path / "case.json.zst").read_bytes())


def test_a_secret_too_short_to_hide_is_refused_outside_a_header(tmp_path):
    (tmp_path / ".env").write_text("INDEX=pages")
    (tmp_path / "pyproject.toml").write_text(
        '[tool.searchbench.rows.ours]\nurl = "http://127.0.0.1/${INDEX}"'
    )
    suite = Suite(tmp_path)

    with pytest.raises(UsageError, match="INDEX is too short to be kept out of ours's recordings"):
        suite.catalog.missing_keys(suite.catalog.rows["ours"], suite.environment)


@pytest.mark.parametrize("credential", ["${OURS_PASS}", KEY], ids=["from .env", "typed in"])
def test_a_run_holds_no_key_and_replays_without_the_settings(suite, world, serve, credential):
    def respond(seen):
        return {"results": world.hits(seen, "Alpha", "Beta"), "echo": seen.headers["authorization"]}

    server = serve(respond)
    suite.write(".env", f"ours_pass = '{KEY}'" * (credential != KEY))
    suite.settings(
        f'[tool.searchbench.rows.ours]\nurl = "{server.url}"\nfields = {{ snippet = "content" }}\n'
        f'headers = {{ Authorization = "Bearer {credential}" }}\nsearch_usd = 0.25'
    )

    live = suite.pytest(suite.dataset(), "-k", "ours and search_only", "--trials=1", *LIVE, env=world.env)

    assert live.ret == 0, live
    assert [seen.headers["authorization"] for seen in server.seen] == [f"Bearer {KEY}"] * 2
    row = suite.rows()["ours"]
    assert (row["metrics"]["f1"]["mean"], row["median_cost_usd"]) == (1, pytest.approx(0.266))
    for path in (path for path in suite.path.glob("[cr]*/**/*") if path.is_file()):
        data = zstandard.decompress(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
        assert b"Zr4Lq8" not in data, path
    suite.settings("")
    suite.write(".env", "")
    assert suite.pytest("-m", "search_only").ret == 0
    assert suite.rows()["ours"] == row


def test_an_endpoint_without_its_key_is_not_called(suite, world, serve):
    server = serve(lambda seen: {})
    suite.settings(
        f'[tool.searchbench.rows.ours]\nurl = "{server.url}"\nheaders = {{ x-key = "${{OURS_KEY}}" }}'
    )

    result = suite.pytest(suite.dataset(), "--vendors", "ours", *LIVE, env=world.env)

    assert (result.ret, server.seen, world.seen()) == (4, [], [])
    assert "ours needs OURS_KEY; set it in the environment or in .env." in result.out
