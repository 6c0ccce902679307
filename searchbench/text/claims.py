"""An answer's factual claims and the pages that each cites. A claim is a sentence, bullet or table row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from searchbench.text import normalize
from searchbench.text.citation_parser import BLANK, CitedText

_CLAIM_CHARS = 1_000
_CONTEXT_CHARS = 300

_LINE = re.compile(r"[^\n]+")
_BULLET = re.compile(r"[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)])[ \t]+)?")
_TITLE = re.compile(r"#{1,6} .*|\*\*[^*]*[^*.!]\*\*:?")
_RULE_BELOW = re.compile(r"\n[ |:]{0,9}---")
_BIBLIOGRAPHY = re.compile(r"(?:sources?|references?|citations?)(?: consulted| used)?")
_STOP = re.compile(r"""([.!?。！？])["”’')*_]{0,4}([\s\0]*)""")
_LAST_WORD = re.compile(r"(?<![\w'’])(?:[^\W\d_]\.)*[^\W\d_]+\Z")
_NEXT_WORD = re.compile(r"[*_\"“(]{0,3}(\w{0,20})")
_LOOK_BACK = 12
_BEFORE_A_NAME = re.compile(r"Mrs?|Ms|Dr|Prof|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Mt|vs?|e\.g|i\.e|cf")
_BEFORE_A_NUMBER = re.compile(
    r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|nos?|vol|fig|art|sec|ch|pp?|ca?|approx|est|rs",
    re.IGNORECASE,
)
_MAY_END_A_SENTENCE = re.compile(r"[A-Z]|(?:\w\.)+\w|Ph\.D|Inc|Corp|Co|Ltd|Bros|Jr|Sr|St|Ave|etc|al")
_OPENS_A_SENTENCE = re.compile(r"The|Its?|This|That|These|They|Their|There|He|She|His|Her|In|As|But|However")
_SMALL_TALK = re.compile(
    r"(?:(?:sorry|unfortunately|however) )?i (?:m sorry|can ?not|can t|can also|could ?n[o ]t|do ?n[o ]t|"
    r"found no|(?:was|am|m) (?:unable|not able)|hope)\b|"
    r"(?:please )?let me know\b|if you (?:d |would )?(?:want|like) i\b|hope th(?:is|at) helps"
)
"""Matches the `normalize.words` of a sentence that makes no factual claim."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    text: str
    context: str
    """The heading and the previous sentence, needed to understand `It` or a bare bullet."""
    urls: Sequence[str]
    """URLs of the pages that the claim cites, if any."""


@dataclass(frozen=True)
class _Sentence:
    start: int
    end: int
    text: str
    is_title: bool


def claims(answer: CitedText, limit: int) -> list[Claim]:
    """Return the first `limit` distinct claims of an answer."""
    found = []
    for sentence, context in islice(_statements(_sentences(answer.text)), limit):
        urls = (c.url for c in answer.citations if c.start < sentence.end and c.end > sentence.start)
        found.append(Claim(text=sentence.text, context=context, urls=[*dict.fromkeys(urls)]))
    return found


def _statements(sentences: Sequence[_Sentence]) -> Iterator[tuple[_Sentence, str]]:
    seen = set()
    title = previous = ""
    for sentence in sentences:
        words = normalize.words(sentence.text)
        if _BIBLIOGRAPHY.fullmatch(words):
            return
        # A title with nothing under it is the answer itself, as in `**Paris**`.
        if sentence.is_title and sentence is not sentences[-1]:
            title, previous = sentence.text, ""
            continue
        asks = sentence.text.endswith(("?", "？"))
        if not (asks or _SMALL_TALK.match(words) or (title, words) in seen):
            seen.add((title, words))
            yield sentence, f"{title[:_CONTEXT_CHARS]} {previous[:_CONTEXT_CHARS]}".strip()
        previous = sentence.text


def _sentences(text: str) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    in_code = False
    for line in _LINE.finditer(text):
        is_fence = line[0].lstrip().startswith("```")
        in_code ^= is_fence and line[0].count("```") == 1
        if in_code or is_fence:
            continue
        bullet = _BULLET.match(text, line.start(), line.end())
        start = bullet.end() if bullet else line.start()
        is_title = bool(_TITLE.fullmatch(text[start : line.end()].rstrip()) and start == line.start())
        is_row = line[0].lstrip().startswith("|")
        is_title |= is_row and bool(_RULE_BELOW.match(text, line.end()))
        for end in [line.end()] if is_title or is_row else _ends(text, start, line.end()):
            words = " ".join(text[start:end].replace(BLANK, "").replace("**", "").split()).strip("#| ")
            if any(map(str.isalnum, words)):
                sentences.append(_Sentence(start, end, words[:_CLAIM_CHARS], is_title or words.endswith(":")))
            elif sentences:  # citations on a line of their own
                sentences[-1] = replace(sentences[-1], end=end)
            start = end
    return sentences


def _ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yield the end of each sentence of a line, after its full stop and any citations that follow."""
    for stop in _STOP.finditer(text, start, end):
        if stop.end() < end and (not stop[1].isascii() or (stop[2] and _is_end(text, stop))):
            yield stop.end()
    yield end


def _is_end(text: str, stop: re.Match[str]) -> bool:
    last = _LAST_WORD.search(text, max(stop.start() - _LOOK_BACK, 0), stop.start())
    following = _NEXT_WORD.match(text, stop.end())
    before, after = last[0] if last and stop[1] == "." else "", following[1] if following else ""
    is_cited = BLANK in stop[2]
    if _MAY_END_A_SENTENCE.fullmatch(before) and not _BEFORE_A_NAME.fullmatch(before):
        return bool(_OPENS_A_SENTENCE.fullmatch(after)) or (is_cited and not after.islower())
    if _BEFORE_A_NAME.fullmatch(before) or (_BEFORE_A_NUMBER.fullmatch(before) and not after.isalpha()):
        return False
    return is_cited or not after.islower()
