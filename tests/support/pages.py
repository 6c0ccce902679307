"""A site with a feed on loopback, and a model that writes questions about its pages."""

import json
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from xml.sax.saxutils import escape

from support.judge import completion, material, rubric
from support.server import Send

CALL_USD = 0.01
FILLER = "The works stand by the river, and the town has grown around them over many years. " * 4


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def rss(*items, encoding="utf-8", title="News"):
    """Each item is a link, or a link and its age in days."""
    body = ""
    for link, *age in (item if isinstance(item, tuple) else (item,) for item in items):
        date = f"<pubDate>{format_datetime(ago(*age))}</pubDate>" if age else ""
        body += f"<item><title>{title}</title><link>{escape(link)}</link>{date}</item>\n"
    channel = f"<channel><title>{title}</title>\n{body}</channel>"
    return f'<?xml version="1.0" encoding="{encoding}"?>\n<rss version="2.0">{channel}</rss>'.encode(encoding)


def sitemap(*items, index=False):
    """Each item is a URL and its age in days."""
    root, tag = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    body = "".join(
        f"<{tag}><loc>{escape(url)}</loc><lastmod>{ago(age).date()}</lastmod></{tag}>" for url, age in items
    )
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{body}</{root}>'.encode()


def article(number):
    return f"Alpha {number} makes widget {number}. {FILLER}"


class Site:
    """Serves `files` by path, and at `/N` a page on which Alpha N makes widget N."""

    def __init__(self, serve):
        self.files = {}
        self.server = serve(self._respond)
        self.url = self.server.url
        self.allowed = ("--allow-host", self.url.removeprefix("http://"))

    def feed(self, *items):
        """Serve a feed of these paths or numbers, and return the flags that read it."""
        self.files["/feed"] = rss(*(item if isinstance(item, tuple) else f"/{item}" for item in items))
        return "--from", f"{self.url}/feed", *self.allowed

    def _respond(self, seen):
        if seen.path in self.files:
            return self.files[seen.path]
        if seen.path[1:].isdigit():
            return Send(article(seen.path[1:]), headers={"content-type": "text/plain"})
        return Send(status=404)


def says(**fields):
    return completion(json.dumps(fields)) | {"usage": {"cost": CALL_USD}}


def writer(seen):
    """Ask who makes a page's widget, and know nothing without the page."""
    if rubric(seen) == "answer_from_memory":
        return says(answer="Somebody", stands_alone=True)
    maker, widget = re.search(r"(Alpha \d+) makes (widget \d+)", material(seen)["page"]["text"]).groups()
    return says(question=f"Who makes {widget}", answer=maker)
