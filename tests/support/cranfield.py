"""The Cranfield abstracts behind real searches: six configurations of SQLite's FTS5, and Meilisearch."""

import contextlib
import json
import re
import sqlite3
import threading
import time

import httpx

from support import sample
from support.meilisearch import KEY, Meilisearch

CONFIGURATIONS = ("stemmed", "unstemmed", "titles", "reversed", "half_query", "second_page")
_ROW = """
[tool.searchbench.rows.{0}]
url = "{1}/{0}"
fields = {{ id = "id", snippet = "text" }}
search_usd = 0
"""
_MEILI = """
[tool.searchbench.rows.meili]
url = "{0}/indexes/abstracts/search"
headers = {{ Authorization = "Bearer ${{MEILI_MASTER_KEY}}" }}
request = {{ q = "{{query}}", limit = "{{limit}}" }}
hits = "hits"
fields = {{ id = "id", snippet = "text" }}
search_usd = 0
"""


def queries():
    return f"--dataset={sample('relevance/cranfield_queries.tsv')}"


def qrels():
    return sample("relevance/cranfield_qrels.txt")


def documents():
    return [json.loads(line) for line in sample("relevance/cranfield_docs.jsonl").read_bytes().splitlines()]


class Engine:
    def __init__(self, serve):
        self._db, self._lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
        for table, tokenizer in (("stems", "porter unicode61"), ("words", "unicode61")):
            self._db.execute(
                f"create virtual table {table} using fts5(id unindexed, title, text, tokenize='{tokenizer}')"
            )
            self._db.executemany(f"insert into {table} values (:id, :title, :text)", documents())
        self.server = serve(lambda seen: {"results": self.search(seen.path[1:], seen.json["query"])})
        self.settings = "".join(_ROW.format(name, self.server.url) for name in CONFIGURATIONS)

    def search(self, name, query):
        words = re.findall(r"\w+", query)
        words = words[: len(words) // 2] if name == "half_query" else words
        terms = " OR ".join(f'"{word}"' for word in words)
        table, match = (
            "words" if name == "unstemmed" else "stems",
            f"title:({terms})" if name == "titles" else terms,
        )
        sql = f"select id, title, text from {table} where {table} match ? order by rank limit 10 offset ?"
        with self._lock:
            rows = self._db.execute(sql, (match, 10 * (name == "second_page"))).fetchall()
        hits = [dict(zip(("id", "title", "text"), row, strict=True)) for row in rows]
        return hits[::-1] if name == "reversed" else hits


@contextlib.contextmanager
def meilisearch(folder):
    """Yield the settings and the variables of a row that searches the abstracts in Meilisearch."""
    server = Meilisearch(folder)
    try:
        server.start()
        url = server.env["MEILI_BASE_URL"]
        with httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {KEY}"}, trust_env=False, timeout=60
        ) as api:
            task = api.post("/indexes/abstracts/documents", json=documents()).json()["taskUid"]
            while (status := api.get(f"/tasks/{task}").json()["status"]) in ("enqueued", "processing"):
                time.sleep(0.2)
        assert status == "succeeded"
        yield _MEILI.format(url), {"MEILI_MASTER_KEY": KEY}
    finally:
        server.kill()
