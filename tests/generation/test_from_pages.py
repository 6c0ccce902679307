"""`searchbench dataset generate --from`, against a site and a model on loopback."""

import gzip
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
import zstandard
from support import sample
from support.command import searchbench
from support.datasets import read_dataset
from support.judge import completion, material, refusal, rubric
from support.pages import CALL_USD, FILLER, ago, article, rss, says, sitemap, writer
from support.server import Send
from support.world import LIVE

from searchbench.errors import Unfinished
from searchbench.fetcher.browser import Chromium

REAL = {
    "apache_ko_dso": ("아파치 웹서버가 시작할 때 DSO 모듈을 읽어들이는 명령어는?", "LoadModule"),
    "creativecommons_about": ("In how many countries has Creative Commons affiliates?", "85 countries"),
    "flowfx_tmux": ("Which program does FlowFX pipe a selection in tmux to?", "xclip"),
    "libxml2_tutorial_ar01s09": ("In which encoding does libxml store its data internally?", "UTF-8"),
    "v8_blog": ("Which system interface does Emscripten's standalone mode use?", "WASI"),
    "wikipedia_mozilla": ("On which day was Mozilla founded?", "28 February 1998"),
    "wikipedia_tsne": ("Who developed t-SNE with Geoffrey Hinton?", "Laurens van der Maaten"),
}
TITLES = ("DSO", "Creative Commons", "tmux", "Encoding", "Emscripten", "Mozilla", "stochastic")
TOKEN = "Zx81Qm4LpW7vKd29"


def numbers(file="mine.json"):
    return [int(question.text.split()[-1]) for question in read_dataset(file).questions]


def causes(result):
    return {cause: int(number) for number, cause in re.findall(r"^ +(\d+)  (.*)", result.out, re.MULTILINE)}


def paid_twice(model):
    return [body for body, times in Counter(seen.body for seen in model.seen).items() if times > 1]


def test_real_pages_in_a_feed_give_a_dataset_that_runs(suite, world, site, monkeypatch, capsys):
    for name in REAL:
        page = sample(f"pages/{name}.html").read_bytes()
        site.files[f"/{name}"] = Send(page, headers={"content-type": "text/html"})
    shown = {}

    def model(seen):
        if rubric(seen) == "answer_from_memory":
            return writer(seen)
        page = material(seen)["page"]
        [(question, answer)] = [p for t, p in zip(TITLES, REAL.values(), strict=True) if t in page["title"]]
        shown[question] = page["text"]
        return says(question=question, answer=answer)

    world.model = model
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    source = site.feed(*REAL, "gone")
    result = searchbench(monkeypatch, capsys, "dataset", "generate", "news.json", *source, *LIVE)

    assert (result.ret, causes(result)) == (0, {"a dead link": 1}), result
    dataset = read_dataset("news.json")
    assert (dataset.benchmark, "model-labelled" in dataset.notice) == ("lookup", True)
    assert [(q.text, *q.answers, *q.urls) for q in dataset.questions] == [
        (*pair, f"{site.url}/{name}") for name, pair in REAL.items()
    ]

    # One search returns a page's text at another address, and the other its address with no text.
    urls = {question.text: question.urls[0] for question in dataset.questions}
    world.exa = lambda seen: {
        "results": [{"url": "https://copy.example/", "highlights": [shown[seen.json["query"]]]}]
    }
    world.tavily = lambda seen: {"results": [{"url": urls[seen.json["query"]], "title": "", "content": "."}]}
    run = suite.pytest("--dataset=news.json", "--vendors=exa_auto,tavily_basic", "-m", "retrieval", *LIVE)
    assert run.ret == 0, run
    rows = suite.rows("retrieval")
    assert [rows[key]["metrics"]["hit_at_1"]["mean"] for key in ("exa_auto", "tavily_basic")] == [1, 1]
    assert "model-labelled" in suite.board("retrieval")["notice"]


def test_each_drop_is_counted_by_its_cause(generate, model, site, serve):
    drafts = {
        1: ("Who makes widget 1", "Alpha 1"),
        2: ("Who makes widget 2", "Alpha 22"),
        3: ("Does ALPHA 3 make widget 3", "Alpha 3"),
        4: ("According to the article, who makes widget 4", "Alpha 4"),
        5: ("who makes Widget 1?", "Alpha 5"),
        6: ("Who is known to make widget 6", "Alpha 6"),
        7: ("Who makes it", "Alpha 7"),
        8: ("Which widget does Alpha make", "8"),
        9: ("", ""),
    }

    def respond(seen):
        if question := material(seen).get("question"):
            return says(answer="It is alpha 6.", stands_alone=question != "Who makes it")
        number = int(material(seen)["page"]["text"].split()[1])
        failures = {10: completion('{"question": "Cut o'), 11: refusal(400, "Blocked by the content filter")}
        return failures.get(number) or says(question=drafts[number][0], answer=drafts[number][1])

    model.respond = respond
    site.files |= {
        "/copy": Send(status=302, headers={"location": "/1"}),
        "/short": "Soon.",
        "/down": Send(status=500),
    }
    private = serve(lambda seen: article(12))
    source = site.feed(*range(1, 12), "1?utm_source=feed", "copy", "short", "down", "gone", (private.url,))

    result = generate(*source, *LIVE)

    assert (result.ret, numbers(), private.seen) == (0, [1], []), result
    assert "--from gives 16 pages (left out: 1 listed twice)" in result.out
    assert causes(result) == {
        "the answer is not in the page": 1,
        "the question holds its answer": 1,
        "the question cannot stand without the page": 2,
        "the question repeats another": 1,
        "the model answers it with no search": 1,
        "the answer is too short or too long to look for": 1,
        "the model found nothing to ask": 1,
        "the model refused, or its reply cannot be read": 2,
        "the same text as another page": 1,
        "too little text": 1,
        "the server failed or cannot be reached": 1,
        "a dead link": 1,
        "a private address, which --allow-host can admit": 1,
    }
    attempts = [seen for seen in model.seen if rubric(seen) == "answer_from_memory"]
    assert [set(material(seen)) for seen in attempts] == [{"question"}] * 3
    assert not [seen for seen in model.seen if FILLER[:30] in seen.json["messages"][0]["content"]]
    assert "0 to make" in generate(*source, "--overwrite", "--plan").out

    drafts[12] = ("Who makes widget 12", "Alpha 12")
    result = generate(*source, "--allow-host", private.url.removeprefix("http://"), "--overwrite", *LIVE)
    assert (numbers(), "with 2 new calls" in result.out) == ([1, 12], True)


def test_a_resumed_generation_sees_the_same_feed_and_a_new_file_the_new_one(generate, command, model, site):
    source = site.feed(*range(1, 13))
    stopped = generate(*source, "--max-spend", "0.2", *LIVE)
    assert (stopped.ret, Path("mine.json").exists()) == (2, False), stopped
    assert 0 < len(model.seen) * CALL_USD <= 0.2

    site.feed(20, 21)
    plan = generate(*source, "--plan")
    assert f"{len(model.seen)} calls recorded, {24 - len(model.seen)} to make" in plan.out
    resumed = generate(*source, "--max-spend", "2", *LIVE)
    assert (numbers(), paid_twice(model)) == (list(range(1, 13)), [])
    assert "for newer pages, name a new file" in resumed.out
    assert set(Counter(seen.path for seen in site.server.seen).values()) == {1}

    for benchmark in ("citations", "relevance"):
        assert "0 new calls" in generate(*source, "--benchmark", benchmark, "--overwrite", "--execute").out
        assert (read_dataset("mine.json").benchmark, numbers()) == (benchmark, list(range(1, 13)))
        assert read_dataset("lookup:mine.json").questions[0].urls == (f"{site.url}/1",)

    assert command("dataset", "generate", "next.json", *source, *LIVE).ret == 0
    assert numbers("next.json") == [20, 21]


def test_the_newest_pages_come_first_and_a_higher_count_pays_only_for_the_rest(generate, model, site):
    source = site.feed(("/1", 30), 2, ("/3", 0.5), ("/4", 3), ("/5", 0.1))
    assert (generate(*source, "--count", "2", *LIVE).ret, numbers(), len(model.seen)) == (0, [5, 3], 4)
    for since, expected in [("24h", [5, 3]), ("7d", [5, 3, 4]), (str(ago(40).date()), [5, 3, 4, 1])]:
        result = generate(*source, "--since", since, "--overwrite", *LIVE)
        assert (result.ret, numbers(), "1 undated" in result.out) == (0, expected, True)
    assert paid_twice(model) == []


def test_an_index_leads_to_its_recent_sitemaps(generate, site):
    url = site.url
    parts = [
        (f"{url}/{name}", age)
        for name, age in [("old", 90), ("a.gz", 1), ("gone", 1), ("b", 0), ("index", 0)]
    ]
    padding = b"<!--" + b" " * 2_000_000 + b"-->"  # more than a page may have
    site.files |= {
        "/index": sitemap(*parts, index=True),
        "/a.gz": gzip.compress(sitemap((f"{url}/1", 3), (f"{url}/2", 60))),
        "/b": Send(sitemap((f"{url}/3", 2)) + padding, headers={"content-type": "text/xml"}),
    }
    result = generate("--from", f"{url}/index", "--since", "7d", *site.allowed, *LIVE)
    assert (result.ret, numbers()) == (0, [3, 1]), result
    assert f"{url}/gone cannot be read: the server answered HTTP 404" in result.out
    assert "/old" not in [seen.path for seen in site.server.seen]


def test_a_folder_gives_answers_and_no_path_of_this_machine(generate, model, tmp_path):
    files = {
        "a.md": article(1).encode("utf-16"),
        "guides/b.HTML": f"<html><body><p>{article(2)}</p></body></html>".encode(),
        "broken.pdf": b"%PDF-1.4 and no more",
        "logo.png": b"\x89PNG",
        ".git/c.txt": article(3).encode(),
    }
    for age, (name, content) in enumerate(files.items()):
        (path := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (1e9 + age, 1e9 + age))
    assert "0 calls recorded, 4 to make" in generate("--from", tmp_path / "docs", "--plan").out
    result = generate("--from", tmp_path / "docs", *LIVE)
    assert (numbers(), causes(result)) == ([2, 1], {"not an address or a format that can be read": 1})
    assert "1 not a document" in result.out
    first = read_dataset("mine.json").questions[0]
    assert (first.urls, first.metadata) == ((), {"document": "guides/b.HTML"})
    assert tmp_path.name.encode() not in b"".join(
        [Path("mine.json").read_bytes(), *(s.body for s in model.seen)]
    )


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (rss(), "is a feed with no items"),
        (b"", "is empty"),
        (Send(status=404), "cannot be read: the server answered HTTP 404"),
        (Send("<html>Back soon</html>", 503, {"content-type": "text/html"}), "answered HTTP 503"),
        (
            '<!DOCTYPE html><link rel="alternate" type="application/rss+xml" href="/rss">',
            "that it names, http",
        ),
        (rss(("/1", 30)), "no page as recent as --since"),
        (rss("/1"), "drop --since"),
    ],
    ids=["no items", "no bytes", "404", "503", "html", "old", "undated"],
)
def test_a_source_is_refused_with_its_cause_and_read_again_once_mended(generate, model, site, content, says):
    flags = (*site.feed(), "--since", "7d", *LIVE)
    site.files["/feed"] = content
    result = generate(*flags)
    assert (result.ret, says in result.out, model.seen) == (4, True, []), result
    site.feed(("/2", 1))
    assert (generate(*flags).ret, numbers()) == (0, [2])


def test_a_private_feed_is_read_only_once_its_host_is_allowed(generate, site):
    flag, url, *allowed = site.feed(1)
    result = generate(flag, url, *LIVE)
    assert (result.ret, "--allow-host" in result.out, site.server.seen) == (4, True, [])
    assert generate(flag, url, *allowed, *LIVE).ret == 0


def test_an_index_s_sitemap_is_read_once_its_host_is_allowed(generate, site, serve):
    other = serve(lambda seen: sitemap((f"{site.url}/2", 2)))
    site.files["/index"] = sitemap((f"{site.url}/own", 1), (f"{other.url}/other", 2), index=True)
    site.files["/own"] = sitemap((f"{site.url}/1", 1))
    flags = ("--from", f"{site.url}/index", *site.allowed, "--overwrite", *LIVE)
    assert ("add that flag" in generate(*flags).out, numbers()) == (True, [1])
    assert (generate(*flags, "--allow-host=127.0.0.1").ret, numbers()) == (0, [1, 2])


def test_a_feed_of_dead_links_makes_no_file_and_is_not_kept(generate, site):
    result = generate(*site.feed("gone", "lost"), *LIVE)
    assert (result.ret, "(2: a dead link)" in result.out, Path("mine.json").exists()) == (1, True, False)
    assert generate(*site.feed(1), *LIVE).ret == 0


def test_a_server_that_refused_every_page_is_asked_again(generate, model, site):
    source = site.feed(1, 2)
    model.respond = lambda seen: refusal(400, "This model's maximum context length is 4096 tokens.")
    assert generate(*source, *LIVE).ret == 1
    model.respond = writer
    assert (generate(*source, *LIVE).ret, numbers()) == (0, [1, 2])


def test_a_list_of_feeds_is_not_asked_about(generate, model, site):
    site.feed(*range(9))
    site.files["/map"] = sitemap(*((f"{site.url}/{n}", 1) for n in range(9)))
    Path("feeds.txt").write_text(f"{site.url}/feed\n{site.url}/map\n")
    result = generate("--from=feeds.txt", *site.allowed, *LIVE)
    assert ("2: a feed or a sitemap" in result.out, model.seen) == (True, [])


def test_a_link_that_is_no_address_is_counted(generate, site):
    Path("urls.csv").write_text(f"http://[broken/,Broken\n{site.url}/1,One\n")
    result = generate("--from", "urls.csv", *site.allowed, *LIVE)
    assert (numbers(), causes(result)) == ([1], {"not an address or a format that can be read": 1})


def test_a_source_that_gives_few_questions_is_given_up_on(generate, site):
    result = generate(*site.feed(1, *(f"gone{n}" for n in range(30)), 2), "--count", "2", *LIVE)
    assert (result.ret, "only 16 pages are tried" in result.out, numbers()) == (1, True, [1])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("--since", "7d", *LIVE), "add that, or drop them"),
        (("--from", "nowhere.xml", *LIVE), "does not exist"),
        (("--from", "ftp://files.example/feed", *LIVE), "http:// or https://"),
        (("--from", ".", *LIVE), "has no document"),
        (("--from", "FEED", "--since", "01/02/2027", *LIVE), "write it as 24h"),
        (("--from", "FEED", "--benchmark", "answers", *LIVE), "use lookup or citations or relevance"),
        (("--from", "FEED", "--allow-host", "http://a/", *LIVE), "is not a host"),
        (("--from", "FEED", "--execute"), "add --confirm-paid"),
        (("--from", "FEED", "--count", "500", *LIVE), "over the default cap"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_sent(generate, model, site, arguments, says):
    result = generate(*(f"{site.url}/feed" if word == "FEED" else word for word in arguments), *site.allowed)
    assert (result.ret, says in result.out, model.seen, site.server.seen) == (4, True, [], []), result


def test_a_plan_downloads_and_writes_nothing(generate, model, site, tmp_path):
    result = generate(*site.feed(1), "--count", "6", "--plan")
    # Ten pages for six questions, each with a call to write and a call to answer.
    assert "0 calls recorded, 20 to make.\nExpected $0.36" in result.out
    assert (model.seen, site.server.seen, (tmp_path / "cassettes").exists()) == ([], [], False)


def test_a_plan_expects_an_added_source_to_displace_the_recorded_pages(generate, site):
    flags = (*site.feed(*range(1, 7)), "--count=6", "--overwrite")
    assert generate(*flags, *LIVE).ret == 0
    assert "12 calls recorded, 20 to make" in generate(*flags, "--from", f"{site.url}/newer", "--plan").out


def test_an_outage_is_no_dead_link(generate, model, site, serve):
    other = serve(lambda seen: article(seen.path[1:]))
    allowed = ("--allow-host", "127.0.0.1")
    source = (*site.feed(1, *((f"{other.url}/{n}",) for n in (2, 3, 4))), *allowed)
    with other.refusing():
        stopped = generate(*source, *LIVE)
        assert (stopped.ret, "check the network" in stopped.out, Path("mine.json").exists()) == (
            2,
            True,
            False,
        )
    assert (generate(*source, *LIVE).ret, numbers()) == (0, [1, 2, 3, 4])

    # One silent host among others that answer does not hold up the file.
    Path("urls.txt").write_text(f"{other.url}/5\n{site.url}/1\n")
    listed = ("--from", "urls.txt", *allowed, "--overwrite", *LIVE)
    with other.refusing():
        result = generate(*listed)
    assert (result.ret, numbers(), causes(result)) == (
        0,
        [1],
        {"no reply, which may be this machine's fault": 1},
    )
    assert (generate(*listed).ret, numbers(), paid_twice(model)) == (0, [5, 1], [])


def test_a_missing_browser_stops_the_work_and_costs_no_page(generate, site, monkeypatch):
    async def missing(self):
        raise Unfinished("Fetching pages needs Chromium")

    monkeypatch.setattr(Chromium, "start", missing)
    site.files["/app"] = "<html><body></body></html>"
    result = generate(*site.feed("app", 1), *LIVE)
    assert (result.ret, "needs Chromium" in result.out) == (2, True)


def test_a_key_in_a_source_s_url_opens_its_pages_and_reaches_no_file(generate, model, site, tmp_path):
    site.feed(f"1?id=7&t={TOKEN}&utm_medium=rss", "2?signature=made-up-signature", f"{TOKEN}/3")
    site.files[f"/{TOKEN}/3"] = article(3)
    url = f"{site.url}/feed?t={TOKEN}".replace("//", "//me:made-up-password@")
    outputs = [generate("--from", url, *site.allowed, "--count", n, "--overwrite", *LIVE).out for n in "13"]
    outputs.append(generate("--from", url.replace("feed", "gone"), *site.allowed, "--overwrite", *LIVE).out)

    assert [q.urls for q in read_dataset("mine.json").questions] == [
        (f"{site.url}/1?id=7",),
        (f"{site.url}/2",),
        (),
    ]
    queries = {seen.path: seen.query for seen in site.server.seen}
    assert (queries["/1"]["t"], queries["/2"]["signature"]) == (TOKEN, "made-up-signature")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    stored = [zstandard.decompress(p.read_bytes()) if p.suffix == ".zst" else p.read_bytes() for p in files]
    everything = b"".join([json.dumps(outputs).encode(), *stored, *(seen.body for seen in model.seen)])
    assert [key for key in (TOKEN, "made-up-password") if key.encode() in everything] == []


@pytest.mark.parametrize("token", ["Ab_x-9KqLm_Zr3-Tq8vXw2pN", "QwErTyUiOpAsDfGhJkLzXc"])
def test_a_token_in_base64_reaches_neither_the_dataset_nor_a_message(generate, site, token):
    public = "Significant-Gravitas/4?spaceKey=DOC"
    site.files[f"/Significant-Gravitas/{token}"] = rss(f"/1?u={token}", f"/{token}/3", f"/{public}", "")
    site.files |= {f"/{token}/3": article(3), "/Significant-Gravitas/4": article(4)}
    result = generate("--from", f"{site.url}/Significant-Gravitas/{token}", *site.allowed, *LIVE)

    assert f"{site.url}/Significant-Gravitas/REDACTED has 1 item with no link" in result.out
    urls = [question.urls for question in read_dataset("mine.json").questions]
    assert urls == [(f"{site.url}/1",), (), (f"{site.url}/{public}",)]
