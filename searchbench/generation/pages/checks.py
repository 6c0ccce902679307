"""Why a page gives no question. Answers are looked for as `lookup` looks for them in a hit."""

import re
from collections.abc import Iterable
from enum import StrEnum

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Question
from searchbench.generation.pages.prompts import Attempt, Draft
from searchbench.text.mentions import Text, words

_TEXT = "(?:web ?page|page|article|text|passage|document|post|blog post|excerpt|tutorial|guide)"
_NEEDS_PAGE = re.compile(
    rf"\b(?:[Tt]his|[Tt]he (?:above|given|provided)) {_TEXT}\b"
    # `the article on rivers in Nature` and `the author of Dune` name their subject.
    rf"|\b(?:[Aa]ccording to|[Ii]n|[Ff]rom|[Bb]ased on) the (?:{_TEXT}|author)"
    r"(?=[,?]| (?:above|as|that|to|for)\b)"
    rf"|\b[Tt]he (?:{_TEXT}|author)(?:'s author)? (?:say|state|mention|describe|claim|recommend|suggest)s?\b"
    r"|\b(?:does|did) the author (?!of\b)|\b(?:mentioned|described|shown) (?:above|here)\b"
    r"|\b(?:yesterday|(?:this|last) week)\b(?! (?:of|in)\b)"
)
_SHARED_WORDS = 0.5
"""Two questions with one answer are the same if they share this much of all their words."""


class Drop(StrEnum):
    """The causes other than the fetcher's. Each value is shown beside a count of pages."""

    NO_REPLY = "no reply, which may be this machine's fault"
    SHORT_PAGE = "too little text"
    SOURCE = "a feed or a sitemap, which needs a --from of its own"
    SAME_PAGE = "the same text as another page"
    UNREADABLE = "the model refused, or its reply cannot be read"
    NOTHING_TO_ASK = "the model found nothing to ask"
    UNFINDABLE = "the answer is too short or too long to look for"
    NOT_IN_PAGE = "the answer is not in the page"
    HOLDS_ANSWER = "the question holds its answer"
    NEEDS_PAGE = "the question cannot stand without the page"
    REPEAT = "the question repeats another"
    KNOWN = "the model answers it with no search"


def check_draft(draft: Draft, text: str, earlier: Iterable[Draft]) -> Drop | None:
    """Return why a question about this text is dropped, as far as can be told for free."""
    if not all(draft.normalised):
        return Drop.NOTHING_TO_ASK
    if not _is_findable(draft.answer):
        return Drop.UNFINDABLE
    if not Text(text).holds(draft.answer):
        return Drop.NOT_IN_PAGE
    if Text(draft.question).holds(draft.answer):
        return Drop.HOLDS_ANSWER
    if _NEEDS_PAGE.search(draft.question):
        return Drop.NEEDS_PAGE
    return Drop.REPEAT if any(_is_repeat(draft, other) for other in earlier) else None


def check_attempt(draft: Draft, attempt: Attempt | None) -> Drop | None:
    """Return why a question is dropped, given the model's attempt at it. A surname is enough for a name."""
    if attempt is None:
        return Drop.UNREADABLE
    guess = attempt.answer
    is_part = (
        _is_findable(guess) and Text(draft.answer).holds(guess) and not Text(draft.question).holds(guess)
    )
    if is_part or Text(guess).holds(draft.answer):
        return Drop.KNOWN
    return None if attempt.stands_alone else Drop.NEEDS_PAGE


def _is_findable(answer: str) -> bool:
    return benchmarks()["lookup"].mode("retrieval").scorable(Question(id="", text="", answers=(answer,)))


def _is_repeat(draft: Draft, other: Draft) -> bool:
    (question, answer), (other_question, other_answer) = draft.normalised, other.normalised
    if question == other_question or answer != other_answer:
        return question == other_question
    ours, theirs = set(words(draft.question).split()), set(words(other.question).split())
    return len(ours & theirs) >= _SHARED_WORDS * len(ours | theirs)
