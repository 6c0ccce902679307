"""Simple English heuristics for the demo's model."""

import re

_COMMON = re.compile(
    r"an?|all|and|are|as|at|by|compan(y|ies)|did|do(es)?|find|for|from|ha[sd]|have|how|in|is|its?|list|many"
    r"|much|name|of|on|or|than|that|the|to|was|were|wh(at|e(n|re)|ich|o(se)?|y)|with"
)
_CAPITALISED = r"(?:[A-ZÀ-Þ]\.|St\.|\d{0,3}[A-ZÀ-Þ][\w&'’-]*)"
_NAME = re.compile(rf"(?<!\w){_CAPITALISED}(?: (?:{_CAPITALISED}|\d{{2,3}}\b(?!,\d)))*")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!Inc\.)(?<!St\.)(?<!Co\.)\s+|\n+")
_STEM_LETTERS = 5


def keywords(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+(?:[&,]\w+)*", text) if not _COMMON.fullmatch(word.lower())]


def stems(text: str) -> set[str]:
    """Return the keywords' prefixes, so that "employ" matches "employees"."""
    return {word.lower()[:_STEM_LETTERS] for word in keywords(text)}


def names(text: str) -> list[str]:
    """Return the runs of capitalised words, without a common word that opens a sentence."""
    runs = (run.partition(" ") for run in _NAME.findall(text))
    found = (rest if _COMMON.fullmatch(first.lower()) else first + gap + rest for first, gap, rest in runs)
    return [name for name in found if name]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
