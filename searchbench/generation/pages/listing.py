"""Parsing a feed, a sitemap or a list of URLs. The form is told from the content, and nothing is fetched."""

import calendar
import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any
from urllib.parse import urljoin

import httpx
from pydantic import BaseModel

from searchbench.datasets.columns import cells
from searchbench.errors import UsageError
from searchbench.fetcher import FetchFailed, extraction
from searchbench.fetcher.http import web_url
from searchbench.files import decode
from searchbench.formatting import count
from searchbench.generation.pages.keys import without_keys

MAX_BYTES = 50 * 2**20
"""The most that the sitemaps protocol allows."""

_FORMS = "give --from an RSS or Atom feed, a sitemap, a list of URLs or a folder"
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!\w[^>\[]*+(?:\[.*?\])?\s*>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]", re.S
)
_FEEDS, _SITEMAPS = ("rss", "feed", "rdf"), ("urlset", "sitemapindex")
_HTML = re.compile(r"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_FEED_LINK = 'link[href][type$="rss+xml"], link[href][type$="atom+xml"]'
_NO_CONTENT = re.compile(r"[\s,;]*(?:$|#|```)")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_AROUND_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\](?=\()|(?<=\))[*_:.]+(?=\s|$)")
_MOST_HEADINGS = 3


class Link(BaseModel):
    url: str
    date: datetime | None = None


class Listing(BaseModel):
    """What a source lists. A recording holds this, so a new version of a parser changes no resumed run."""

    pages: list[Link] = []
    sitemaps: list[Link] = []
    """The sitemaps of an index."""
    notes: list[str] = []
    """What was not understood, each as the rest of a sentence that begins with the source's name."""


def parse(data: bytes, name: str, *, url: str = "", headers: Mapping[str, str] = {}) -> Listing:
    """Return what the bytes list, or raise UsageError. `url` and `headers` are those of a download."""
    data = _unzipped(data, name) if data.startswith(b"\x1f\x8b") else data
    # Only the markup is looked at here. Each parser then decodes by its own format's rules.
    start = extraction.decode(data, httpx.Headers(headers))[:20_000]
    root = _root(start)
    if root in _FEEDS:
        return _feed(data.lstrip(), name, url, headers)
    if root in _SITEMAPS:
        return _sitemap(data, name, url)
    if _HTML.search(start):
        raise UsageError(f"{name} is a web page, not a feed or a sitemap; {_advice_for_page(start, url)}.")
    if root or "\0" in start or start.lstrip().startswith(("{", "[{", "<?", "%PDF")):
        raise UsageError(f"{name} is not in a form that is read; {_FORMS}.")
    return _list(decode(data, name), name)


def is_source(text: str) -> bool:
    """Return whether a page's text is a feed or a sitemap."""
    return _root(text) in (*_FEEDS, *_SITEMAPS)


def moment(text: str) -> datetime:
    """Parse an ISO 8601 date or time, which is in UTC unless it says otherwise, or raise ValueError."""
    parsed = datetime.fromisoformat(text.strip())
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _root(text: str) -> str | None:
    return found[1].lower() if (found := _ROOT.match(text)) else None


def _unzipped(packed: bytes, name: str) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UsageError(f"{name} is a damaged or cut-off gzip file; get a whole copy.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB; split it.")
    return data


def _feed(data: bytes, name: str, url: str, headers: Mapping[str, str]) -> Listing:
    from xml.sax import SAXException

    import feedparser  # type: ignore[import-untyped]

    told = {"content-type": headers.get("content-type", "application/xml"), "content-location": url}
    try:
        # Given anything but a stream, feedparser would open it as a URL or a path.
        feed = feedparser.parse(io.BytesIO(data), response_headers=told, sanitize_html=False)
    except Exception as error:  # such as a character reference beyond Unicode
        raise UsageError(f"{name} is a damaged feed ({type(error).__name__}); give --from another.") from None
    listing = Listing()
    for entry in map(dict, feed.entries):
        if link := entry.get("link", "").strip():
            listing.pages.append(Link(url=link, date=_date_of(entry)))
    if unlinked := len(feed.entries) - len(listing.pages):
        listing.notes.append(f"has {count(unlinked, 'item')} with no link")
    if isinstance(flaw := feed.get("bozo_exception"), SAXException):
        listing.notes.append(f"is not well-formed XML ({flaw.getMessage()}), so items may be missing")
    if not listing.pages:
        raise UsageError(
            f"{name} {' and '.join(listing.notes) or 'is a feed with no items'}; give --from another."
        )
    return listing


def _date_of(entry: Mapping[str, Any]) -> datetime | None:
    parts = entry.get("published_parsed") or entry.get("updated_parsed")
    with suppress(ValueError, OverflowError):
        return datetime.fromtimestamp(calendar.timegm(parts), UTC) if parts else None
    return None


def _sitemap(data: bytes, name: str, url: str) -> Listing:
    from lxml import etree  # type: ignore[import-untyped]

    xml = data.removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        # To recover from an error would silently cut a URL at its unescaped `&`.
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{name} is not well-formed XML ({error.msg}); correct it.") from None

    def links(tag: str) -> Iterator[Link]:
        for item in root.iterfind(f"{{*}}{tag}"):
            if address := item.findtext("{*}loc", "").strip():
                link = Link(url=address)
                with suppress(ValueError):
                    link.url = urljoin(url, address)
                    link.date = moment(
                        item.findtext(".//{*}publication_date") or item.findtext("{*}lastmod", "")
                    )
                yield link

    listing = Listing(pages=list(links("url")), sitemaps=list(links("sitemap")))
    if not (listing.pages or listing.sitemaps):
        raise UsageError(f"{name} is a sitemap with no URLs; give --from another.")
    return listing


def _list(text: str, name: str) -> Listing:
    lines = [line for line in text.replace("\ufeff", "").splitlines() if not _NO_CONTENT.match(line)]
    if not lines:
        raise UsageError(f"{name} is empty; {_FORMS}.")
    delimiter = _delimiter(lines, name)
    try:
        found = [_urls_in(line, delimiter) for line in lines]
    except (cells.BadCell, csv.Error):
        found = []
    pages, without = [Link(url=url) for urls in found for url in urls], found.count([])
    if not pages or without > max(len(pages), _MOST_HEADINGS):
        raise UsageError(f"{name} does not have a URL on each line; {_FORMS}.")
    return Listing(pages=pages, notes=[f"has {count(without, 'line')} with no URL"] if without else [])


def _delimiter(lines: Sequence[str], name: str) -> str:
    """Return what separates cells. A comma or semicolon is part of a URL, unless the list is a table."""
    headers = list(takewhile(lambda line: "://" not in line, lines))
    model = headers[-1] if headers else lines[0] if name.lower().endswith(".csv") else ""
    unquoted = re.sub('"[^"]*"', "", model)
    return next((each for each in "\t;," if each in unquoted), "\t")


def _urls_in(line: str, delimiter: str) -> list[str]:
    bare = _BULLET.sub("", _AROUND_MARKDOWN_LINK.sub(" ", line) if "](" in line else line)
    row = next(csv.reader([bare], delimiter="|" if line.startswith("|") else delimiter))
    urls = [url.rstrip("'’”`") for cell in row for url in cells.urls(cell)]
    # Beside a whole URL, a word such as `Node.js` is a title and no host.
    return [url for url in urls if url in line] or urls


def _advice_for_page(html: str, url: str) -> str:
    from bs4 import BeautifulSoup

    feed = BeautifulSoup(html, "html.parser").select_one(_FEED_LINK)
    with suppress(FetchFailed, ValueError):
        if feed:
            address = str(web_url(urljoin(url, str(feed["href"]))))
            return f"give --from the feed that it names, {without_keys(address)}"
    return "give --from the site's feed or sitemap, or a file that lists the URLs of pages"
