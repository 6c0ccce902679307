"""The pages that `--from` and `--since` select, newest first."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

import httpx

from searchbench.environment import is_address
from searchbench.errors import UsageError
from searchbench.fetcher import Cause, FetchFailed
from searchbench.fetcher.document import MAX_PDF_BYTES, Document, Head
from searchbench.fetcher.extraction import extract
from searchbench.fetcher.failure import too_large
from searchbench.files import decode
from searchbench.formatting import count
from searchbench.generation.pages import keys, listing
from searchbench.generation.pages.listing import Link, Listing
from searchbench.generation.pages.web import NotRecorded, Web
from searchbench.search.results import Page
from searchbench.text.addresses import same_page_key

MOST_SITEMAPS = 20
"""How many sitemaps of an index are read. A large site has thousands, of 50,000 URLs each."""

_AGE = re.compile(r"(\d{1,5}) ?([hd])", re.IGNORECASE)
_HTML, _TEXT = (".html", ".htm", ".xhtml"), (".md", ".markdown", ".mdx", ".rst", ".txt")
_SUFFIXES = (*_HTML, *_TEXT, ".pdf")


@dataclass(frozen=True)
class LocalFile:
    """A document in a folder."""

    path: Path
    name: str
    """Its path within the folder."""
    date: datetime

    def read(self) -> Page:
        """Return its text as the fetcher would, or raise FetchFailed."""
        suffix = self.path.suffix.lower()
        headers = httpx.Headers({"content-type": "text/html" if suffix in _HTML else "text/plain"})
        try:
            if self.path.stat().st_size > MAX_PDF_BYTES:
                raise too_large(MAX_PDF_BYTES)
            data = self.path.read_bytes()
            # Text has no markup to name its encoding, so it is read like any other file of the user's.
            data = decode(data, self.name).encode() if suffix in _TEXT else data
            found = extract(Document(Head("", 200, headers), data))
        except FetchFailed:
            raise
        except Exception as error:  # any file may break a parser, and that must not stop the others
            raise FetchFailed(Cause.UNSUPPORTED, str(error)) from error
        return Page(text=found.text, title=found.title)


Entry = Link | LocalFile
Dated = TypeVar("Dated", bound=Entry)


def parse_since(text: str) -> datetime | timedelta:
    if age := _AGE.fullmatch(text.strip()):
        return timedelta(hours=int(age[1]) * (24 if age[2].lower() == "d" else 1))
    try:
        return listing.moment(text)
    except ValueError:
        raise UsageError(
            f"--since {text} is not an age or a date; write it as 24h, 7d or 2027-01-04."
        ) from None


@dataclass
class Selection:
    """The entries of all the sources."""

    since: datetime | timedelta | None
    entries: list[Entry] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True
    """False in a plan, if a source has yet to be downloaded."""

    async def read(self, sources: Sequence[str], web: Web) -> None:
        """Read the sources, or raise UsageError if one cannot be read or nothing is selected."""
        try:
            for source in dict.fromkeys(sources):
                try:
                    await self._read(source.strip(), web)
                except NotRecorded:
                    self.is_whole = False
            if self.is_whole and not self.entries:
                raise self._nothing_selected()
        except UsageError:
            await web.forget_new_sources()
            raise
        distinct: dict[object, Entry] = {}
        for entry in _newest_first(self.entries):
            distinct.setdefault(same_page_key(entry.url) if isinstance(entry, Link) else entry.path, entry)
        self.left_out += Counter({"listed twice": len(self.entries) - len(distinct)})
        self.entries = list(distinct.values())

    async def _read(self, source: str, web: Web) -> None:
        path, now = Path(os.path.expanduser(source)), datetime.now(UTC)  # noqa: PTH111
        if is_address(source):
            found, read_at = await web.source(source)
            await self._follow(found, keys.without_keys(source), source, read_at, web)
        elif "://" in source or not source:
            raise UsageError("--from takes a path, or a URL that starts with http:// or https:// and a host.")
        elif path.is_dir():
            self._add(self._documents(path), now)
        else:
            await self._follow(listing.parse(_read_file(path), source), source, "", now, web)

    async def _follow(self, found: Listing, name: str, url: str, read_at: datetime, web: Web) -> None:
        """Add a listing's pages, and those of an index's newest sitemaps."""
        self.notes += [f"{name} {note}." for note in found.notes]
        self._add(found.pages, read_at)
        waiting, seen = found.sitemaps, {url}
        while waiting := [
            link for link in waiting if link.url not in seen and not self._is_old(link, read_at)
        ]:
            if len(seen) > MOST_SITEMAPS:
                unread = count(len(waiting), "more sitemap")
                self.notes.append(f"{name} has {unread}, not read; to ask about one, give it to --from.")
                return
            link, *waiting = _newest_first(waiting)
            seen.add(link.url)
            try:
                if not is_address(link.url):
                    raise UsageError(f"{name} lists a sitemap that has no http or https address.")
                inner, _ = await web.source(link.url, index=url)
            except UsageError as error:
                self.notes.append(str(error))
            else:
                self._add(inner.pages, read_at)
                waiting += inner.sitemaps

    def _documents(self, folder: Path) -> list[LocalFile]:
        files = list(_visible_files(folder))
        documents = [path for path in files if path.suffix.lower() in _SUFFIXES]
        if not documents:
            raise UsageError(
                f"{folder} has no document; give --from a folder of {', '.join(_SUFFIXES)} files."
            )
        self.left_out += Counter({"not a document": len(files) - len(documents)})
        return [_local_file(path, folder) for path in documents]

    def _add(self, entries: Iterable[Entry], read_at: datetime) -> None:
        for entry in entries:
            if self.since is not None and entry.date is None:
                self.left_out["undated"] += 1
            elif self._is_old(entry, read_at):
                self.left_out["older than --since"] += 1
            else:
                self.entries.append(entry)

    def _is_old(self, entry: Entry, read_at: datetime) -> bool:
        """An age counts from when the source was read, so that a resumed run selects the same entries."""
        if self.since is None or entry.date is None:
            return False
        return entry.date < (read_at - self.since if isinstance(self.since, timedelta) else self.since)

    def _nothing_selected(self) -> UsageError:
        if self.left_out.keys() == {"undated"}:
            return UsageError("--from gives no dates for its pages, so --since selects none; drop --since.")
        if self.left_out or not self.notes:
            return UsageError("--from lists no page as recent as --since; give an earlier one, or try later.")
        return UsageError(f"--from lists no page. {self.notes[0]}")


def _newest_first(entries: Iterable[Dated]) -> list[Dated]:
    """Sort by date. Entries of one date keep their order, as do those with none, which come last."""
    return sorted(entries, key=lambda entry: entry.date or datetime.min.replace(tzinfo=UTC), reverse=True)


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(listing.MAX_BYTES + 1)
    except FileNotFoundError:
        raise UsageError(
            f"--from {path} does not exist; give a file, a folder or a URL with its https://."
        ) from None
    if len(data) > listing.MAX_BYTES:
        raise UsageError(f"{path} is larger than {listing.MAX_BYTES >> 20} MB; split it.")
    return data


def _visible_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _local_file(path: Path, folder: Path) -> LocalFile:
    name = decode(os.fsencode(path.relative_to(folder).as_posix()))
    return LocalFile(path, name, datetime.fromtimestamp(path.stat().st_mtime, UTC))
