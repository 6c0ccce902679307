"""Answer a short question with a span of the right kind from the best-matching sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from searchbench.agent.answers import ShortAnswer
from searchbench.demo.model.conversation import FETCH, SEARCH, Call, Conversation, Passage
from searchbench.demo.model.english import keywords, names, sentences, stems

_TURNS = 2
_SPANS = {
    r"\b(when|year)\b": r"\b(?:1\d|20)\d\d\b",
    r"\bhow many\b": r"(?<![\w$£€.,])(?!(?:19|20)\d\d\b)\d+(?:,\d{3})*\b(?!\.\d)",
    r"\b(how much|revenue|income|price|cost)\b": r"(?:US)?[$£€]\d[\d,.]* ?(?:[mb]illion)?",
    r"\b(website|domain)\b": r"(?<![\w-])[\w-]+(?:\.[a-z]{2,})+",
}
"""Patterns of questions, and of their answers. Any other question asks for a name."""
_ASKS_FOR_SUBJECT = re.compile(r"\b(which|what) company\b", re.IGNORECASE)


@dataclass(frozen=True)
class Guess:
    text: str
    url: str
    shared: int
    """Number of the question's words in the guess's sentence and title."""


def plan(conversation: Conversation) -> list[Call]:
    question = conversation.question
    if not conversation.turns:
        return conversation.new_calls(SEARCH, [question])
    if conversation.turns >= _TURNS or _best(conversation):
        return []
    pages = sorted(conversation.passages, key=lambda page: -len(stems(question) & stems(page.title)))
    again = conversation.new_calls(SEARCH, [" ".join(names(question) or keywords(question))])
    return conversation.new_calls(FETCH, (page.url for page in pages)) + again


def answer(conversation: Conversation) -> ShortAnswer:
    best = _best(conversation)
    return ShortAnswer(answer=best.text, cited_urls=[best.url]) if best else ShortAnswer(answer="")


def _best(conversation: Conversation) -> Guess | None:
    guesses = (guess for page in conversation.passages for guess in _guesses(conversation.question, page))
    return max(guesses, key=lambda guess: guess.shared, default=None)


def _guesses(question: str, passage: Passage) -> Iterator[Guess]:
    """Guess from each sentence that, with its title, has all the question's names and one other word."""
    asked, named = stems(question), stems(" ".join(names(question)))
    title = stems(passage.title)
    for sentence in sentences(passage.text):
        shared = asked & (stems(sentence) | title)
        if not shared or not named <= shared:
            continue
        if _ASKS_FOR_SUBJECT.search(question):
            yield Guess(passage.subject, passage.url, len(shared))
        elif (shared > named or asked == named) and (span := _span(question, sentence)):
            yield Guess(span, passage.url, len(shared))


def _span(question: str, sentence: str) -> str | None:
    shape = next((shape for cue, shape in _SPANS.items() if re.search(cue, question, re.IGNORECASE)), None)
    spans = re.findall(shape, sentence) if shape else names(sentence)
    return next((span.strip() for span in spans if span not in question), None)
