"""Parsing the citations of an answer, in any vendor's style.

`[2]` markers, Markdown links and API annotations all become one kind of citation, so that no style scores
better than another, and a judge cannot tell the vendor by it. Every pattern here is bounded, for linear time.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from searchbench.search.results import Answer, Citation, Hit
from searchbench.text import normalize
from searchbench.text.normalize import untracked

BLANK = "\0"
"""Replaces each character of citation markup, so that the vendor's offsets stay valid."""

_URL = r"https?://(?:[^()\[\]\s<>]|\([^()\s]{0,200}\)){1,2000}"
_MARK = re.compile(
    r"(?P<code>```(?s:.*?)(?:```|\Z)|`[^`\n]{1,500}`)"
    r"|(?P<image>(?<!\S)!)?\[(?P<label>(?:[^\[\]\n]|\[\^?\d{1,3}\]){0,300})\]"
    rf'\(<?(?P<link>{_URL})>?(?: "[^"\n]{{0,300}}")?\)'
    r"|[\[【]\^?(?P<numbers>[1-9]\d{0,2}(?: ?[,;–-] ?[1-9]\d{0,2}){0,20})(?:†[^\[\]【】\n]{0,100})?[\]】]"
    rf"""|(?P<bare>{_URL})(?<![.,;:!?'"*])"""
)
_NUMBERS = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_NUMBER_LABEL = re.compile(r"\[?\^?\d{1,2}\]?")
_BETWEEN = re.compile(r"[ ,;]{0,3}")
_OPENING = re.compile(r"\((?:sources?:|see|via)? ?\Z", re.IGNORECASE)
_CREDIT = re.compile(r"\*{0,2}\bSources?:\*{0,2} ?\Z")
_FULL_STOP = re.compile(r"""[.!?。]["”')*_]{0,3} {0,3}\Z""")
_LINE_END = re.compile(r"[ .\r]{0,5}(?:\n|\Z)")
_LOOK_BACK = 14
_WORD = re.compile(r"\w")
_PLAUSIBLE_MARKER = 20
"""A bracketed number up to this is a marker even if no source has it; `[404]` is text."""


@dataclass(frozen=True)
class CitedText:
    text: str
    """The answer, at its original length, with `BLANK` in place of citations."""
    citations: Sequence[Citation]
    """The citations in text order. Each URL is that of a hit in `listed`."""
    listed: Sequence[Hit]
    """Each page once, in the vendor's order, and then those that only the text links to."""

    @property
    def sources(self) -> list[Hit]:
        """The listed pages, with the cited ones first, in order of first citation."""
        by_url = {hit.url: hit for hit in self.listed}
        return [by_url[url] for url in dict.fromkeys([*(c.url for c in self.citations), *by_url])]

    def numbered(self) -> str:
        """Return the answer with every citation as `[n]`, a position in `sources`."""
        numbers = {hit.url: number for number, hit in enumerate(self.sources, 1)}
        markers: dict[int, dict[str, None]] = defaultdict(dict)
        for citation in self.citations:
            markers[citation.end][f"[{numbers[citation.url]}]"] = None
        parts, done = [], 0
        for end in sorted(markers):
            parts += [self.text[done:end], *markers[end]]
            done = end
        return "".join([*parts, self.text[done:]]).replace(BLANK, "").strip()


def resolve(answer: Answer) -> CitedText:
    text = answer.text.replace(BLANK, " ")
    pages = _Pages(answer.sources)
    parts, done = [], 0
    linked: set[str] = set()
    citations: list[Citation] = []
    for markup in _find_markup(text, len(answer.sources)):
        start, end = markup.start, markup.end
        if not markup.words and start > done and text[start - 1] == " ":
            start -= 1
        parts += [text[done:start], markup.words.ljust(end - start, BLANK)]
        done = end
        for mark in markup.marks:
            # In a sentence, a plain address is more often its subject than its source.
            if mark["bare"] and markup.words and not pages.has(mark["bare"]):
                continue
            urls = [*filter(None, map(pages.add, _urls(mark, answer.sources)))]
            citations += [Citation(url=url, start=start, end=end) for url in urls]
            linked.update(urls if mark["link"] else ())
    for note in answer.citations:
        # An annotation that repeats a link adds nothing, and its offsets may count bytes or UTF-16 units.
        if (url := pages.add(note.url)) and url not in linked and (span := _span(text, note)):
            citations.append(Citation(url=url, start=span[0], end=span[1]))
    citations.sort(key=lambda citation: citation.start)
    return CitedText("".join([*parts, text[done:]]), citations, [*pages.hits.values()])


class _Pages:
    """Gives each page one URL, with no fragment or tracking, so that all rows share one fetch of it."""

    def __init__(self, sources: Iterable[Hit]) -> None:
        self.hits: dict[str, Hit] = {}
        self._addresses: dict[str, str] = {}
        for hit in sources:
            self.add(hit.url, hit)

    def has(self, url: str) -> bool:
        return normalize.page(url) in self.hits

    def add(self, url: str, hit: Hit | None = None) -> str | None:
        """Add a page and return its canonical URL, or None if `url` is empty."""
        if url and url not in self._addresses:
            clean = replace(hit or Hit(url=url), url=untracked(url.partition("#")[0]) or url)
            self._addresses[url] = self.hits.setdefault(normalize.page(url), clean).url
        return self._addresses.get(url)


@dataclass(frozen=True)
class _Markup:
    """A span of the text that is citation markup."""

    start: int
    end: int
    marks: Sequence[re.Match[str]]
    words: str = ""
    """The text that stays in the sentence, such as a link's label."""


def _find_markup(text: str, sources: int) -> Iterator[_Markup]:
    end = 0
    for run in _runs(text, sources):
        start = run[0].start()
        behind, end = max(start - _LOOK_BACK, end), run[-1].end()
        if text.startswith(")", end) and (opening := _OPENING.search(text, behind, start)):
            end += 1
            yield _Markup(opening.start(), end, run)
        elif (credit := _CREDIT.search(text, behind, start)) and (rest := _LINE_END.match(text, end)):
            end += len(rest[0].rstrip())
            yield _Markup(credit.start(), end, run)
        elif not _words(run[0]) or (_FULL_STOP.search(text, behind, start) and _LINE_END.match(text, end)):
            yield _Markup(start, end, run)
        else:
            yield from (_Markup(*mark.span(), [mark], _words(mark)) for mark in run)


def _runs(text: str, sources: int) -> Iterator[list[re.Match[str]]]:
    """Group adjacent marks of one kind, such as `[1][2]` or `[CNBC](...), [AP](...)`."""
    run: list[re.Match[str]] = []
    for mark in _MARK.finditer(text):
        numbers = map(int, re.findall(r"\d+", mark["numbers"] or ""))
        if mark["code"] or max(numbers, default=0) > max(sources, _PLAUSIBLE_MARKER):
            continue
        if run and not (
            _BETWEEN.fullmatch(text, run[-1].end(), mark.start())
            and bool(_words(mark)) == bool(_words(run[-1]))
        ):
            yield run
            run = []
        run.append(mark)
    if run:
        yield run


def _words(mark: re.Match[str]) -> str:
    label = mark["label"] or mark["bare"] or ""
    return "" if _NUMBER_LABEL.fullmatch(label) else label


def _urls(mark: re.Match[str], sources: Sequence[Hit]) -> list[str]:
    if mark["numbers"]:
        ranges = _NUMBERS.findall(mark["numbers"])
        return [hit.url for first, last in ranges for hit in sources[int(first) - 1 : int(last or first)]]
    return [] if mark["image"] else [mark["link"] or mark["bare"]]


def _span(text: str, note: Citation) -> tuple[int, int] | None:
    """Return an annotation's span without leading punctuation, which ends the previous sentence."""
    start, end = max(note.start, 0), min(note.end, len(text))
    if start > end or end == 0:
        return None
    word = _WORD.search(text, start, end)
    return (word.start() if word else min(start, end - 1)), end
