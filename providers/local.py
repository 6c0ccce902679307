"""The demo's search engine: SQLite FTS5 over the pages in benchmarks/datasets/demo. It needs no key."""

import json
import re
import sqlite3
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from searchbench import Answer, Hit, Page, PageError, Provider, Results, Row, listed

_PAGES = Path(__file__).resolve().parents[1] / "benchmarks" / "datasets" / "demo" / "pages.jsonl"
_COMMON = re.compile(
    r"a|an|and|are|by|did|does|ha[sd]|have|how|in|is|its?|many|of|or|the|was|were|wh(at|e(n|re)|ich|o(se)?)"
)
_MOST_WORDS = 32
_QUOTED_PAGES = 3
_SENTENCE_END = re.compile(r"(?<=\.)(?<!\b[A-Z]\.)(?<!Inc\.)(?<!St\.)(?<!Co\.) (?=[A-Z0-9])")

_RANKED = {"match": "any", "stem": True, "snippet_words": 24}
_STRICT = {"match": "all", "stem": False, "snippet_words": 16}
_BRIEF = {"match": "any", "stem": False, "snippet_words": 8}


def _row(label: str, options: dict[str, Any], **fields: Any) -> Row:
    return Row(label=label, options=options, search_usd=0, fetch_usd=0, **fields)


class Local(Provider):
    demo_host = "demo.invalid"
    checked_against = "its own index"
    rows = {
        "local_bm25": _row("Any word, stemmed", _RANKED),
        "local_strict": _row("Every word, as written", _STRICT),
        "local_brief": _row("Any word, short snippets", _BRIEF),
        "local_answer": _row("Quotes the closest sentences", {**_RANKED, "quote": "closest"}, kind="answer"),
        "local_opening": _row("Quotes the opening sentences", {**_STRICT, "quote": "first"}, kind="answer"),
    }

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/search", {"query": query, "limit": limit, **self.options})
        return Results([Hit(**hit) for hit in listed(reply, "hits")])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/page", {"url": url})
        if not reply:
            raise PageError("the demo has no such page")
        return Page(**reply)

    async def answer(self, question: str) -> Answer:
        reply = await self.post("/answer", {"query": question, **self.options})
        return Answer(text=reply["text"], sources=[Hit(**hit) for hit in listed(reply, "hits")], searches=1)

    async def serve(self, request: httpx.Request) -> httpx.Response:
        routes: dict[str, Any] = {"/search": _search, "/page": _page, "/answer": _answer}
        return httpx.Response(200, json=routes[request.url.path](**json.loads(request.content)))


def _search(query: str, limit: int, match: str, stem: bool, snippet_words: int) -> dict[str, Any]:
    """Where no page has every word, `all` gives up the last word and tries again."""
    words = [f'"{word}"' for word in _words(query)]  # quoted, so that none is read as FTS5 syntax
    tries = [words] if match == "any" else [words[:end] for end in range(len(words), 0, -1)]
    for kept in filter(None, tries):
        found = _index(stem).execute(
            "SELECT url, title, snippet(pages, 2, '', '', '…', ?) FROM pages WHERE pages MATCH ? "
            "ORDER BY rank, rowid LIMIT ?",
            (snippet_words, (" OR " if match == "any" else " AND ").join(kept), limit),
        )
        if hits := [{"url": url, "title": title, "snippet": snippet} for url, title, snippet in found]:
            return {"hits": hits}
    return {"hits": []}


def _page(url: str) -> dict[str, str]:
    return _pages().get(url.partition("#")[0], {})


def _answer(query: str, quote: str, **options: Any) -> dict[str, Any]:
    """One sentence from each of the best pages, word for word."""
    hits = _search(query, _QUOTED_PAGES, **options)["hits"]
    quotes = []
    for number, hit in enumerate(hits, 1):
        sentences = _SENTENCE_END.split(_page(hit["url"])["text"])
        # The title's words are left out, or the sentence that names the company would always win.
        wanted = set(_words(query)) - set(_words(hit["title"])) if quote == "closest" else set()
        best = max(sentences, key=lambda sentence: len(wanted.intersection(_words(sentence))))
        quotes.append(f"{best} [{number}]")
    return {"text": " ".join(quotes) or "I found no page about that.", "hits": hits}


def _words(text: str) -> list[str]:
    words = dict.fromkeys(re.findall(r"[^\W_]+", text.lower()))
    return [word for word in words if not _COMMON.fullmatch(word)][:_MOST_WORDS]


@cache
def _pages() -> dict[str, dict[str, str]]:
    return {page["url"]: page for page in map(json.loads, _PAGES.read_bytes().splitlines())}


@cache
def _index(stem: bool) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    tokenizer = "porter unicode61" if stem else "unicode61"
    index.execute(
        f"CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, text, tokenize='{tokenizer}')"
    )
    index.executemany("INSERT INTO pages VALUES (:url, :title, :text)", _pages().values())
    return index
