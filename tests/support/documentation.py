"""The documentation of eleven libraries, from Debian 12's packages, behind SQLite's FTS5."""

import os
import re
import sqlite3
import threading
from pathlib import Path

import lxml.etree
import lxml.html

from support import ROOT, missing

FOLDER = Path(os.environ.get("SEARCHBENCH_DOCUMENTATION") or ROOT / ".tools" / "documentation")
SITES = {
    "python3.11/html": "https://docs.python.org/3.11/{}.html",
    "python-django-doc/html": "https://docs.djangoproject.com/en/3.2/{}/",
    "python-sqlalchemy-doc/html": "https://docs.sqlalchemy.org/en/14/{}.html",
    "python-aiohttp-doc/html": "https://docs.aiohttp.org/en/v3.8.4/{}.html",
    "python-click-doc/html": "https://click.palletsprojects.com/en/8.1.x/{}/",
    "python-werkzeug-doc/html": "https://werkzeug.palletsprojects.com/en/2.2.x/{}/",
    "python-pytest-doc/html": "https://docs.pytest.org/en/7.2.x/{}.html",
    "python-jinja2-doc/html": "https://jinja.palletsprojects.com/en/3.1.x/{}/",
    "postgresql-doc-15/html": "https://www.postgresql.org/docs/15/{}.html",
    "git-doc": "https://git-scm.com/docs/{}",
    "sqlite3": "https://www.sqlite.org/{}.html",
}
"""Each package's folder, and where its pages are published."""
CONFIGURATIONS = ("passages", "second_page", "titles")
_NOT_PROSE = re.compile("_modules/|genindex|modindex|bookindex|keyword_index|crossref")
_BLOCKS = ("p", "div", "dt", "dd", "li", "td", "th", "pre", "br", "h1", "h2", "h3", "h4")
_PASSAGE_WORDS = 150
_ROW = """
[tool.searchbench.rows.{0}]
url = "{1}/{0}"
search_usd = 0
"""


def pages():
    """Return each page's title and text, by its published address."""
    found = {}
    for name, address in SITES.items():
        if not (folder := FOLDER / "usr/share/doc" / name).is_dir():
            missing(f"The documentation in {name}", "unpack it as docs/coding.md says")
        for path in sorted(folder.rglob("*.html")):
            page = path.relative_to(folder).with_suffix("").as_posix()
            if not (_NOT_PROSE.search(page) or path.is_symlink()):
                found[address.format(page).replace("/index/", "/")] = _read(path)
    return found


def _read(path):
    root = lxml.html.parse(path).getroot()
    lxml.etree.strip_elements(root, "script", "style", with_tail=False)
    for block in root.iter(*_BLOCKS):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return root.findtext(".//title") or "", root.text_content()


class Engine:
    """BM25 over passages with any of the query's words, stemmed; its hits 11 to 20; and over titles alone."""

    def __init__(self, serve, pages):
        self._db, self._lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
        for table in ("passages", "titles"):
            columns = "url unindexed, title, snippet" + " unindexed" * (table == "titles")
            self._db.execute(f"create virtual table {table} using fts5({columns}, tokenize=porter)")
        for url, (title, text) in pages.items():
            words = text.split()
            starts = range(0, len(words), _PASSAGE_WORDS)
            rows = [(url, title, " ".join(words[start : start + _PASSAGE_WORDS])) for start in starts]
            self._db.executemany("insert into passages values (?, ?, ?)", rows)
            self._db.executemany("insert into titles values (?, ?, ?)", rows[:1])
        self.server = serve(lambda seen: {"results": self.search(seen.path[1:], seen.json["query"])})
        self.settings = "".join(_ROW.format(name, self.server.url) for name in CONFIGURATIONS)

    def search(self, name, query):
        table = "titles" if name == "titles" else "passages"
        terms = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w{4,}", query)))
        sql = f"select url, title, snippet from {table} where {table} match ? order by rank limit 200"
        best = {}
        with self._lock:
            for url, title, snippet in self._db.execute(sql, (terms,)):
                best.setdefault(url, {"url": url, "title": title, "snippet": snippet})
        return list(best.values())[10 * (name == "second_page") :][:10]
