"""Find candidates by the names in the question, then check each against the other conditions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from searchbench.agent.answers import CompanySet, Evidence, FoundCompany
from searchbench.demo.model.conditions import Condition, Mention, conditions_of
from searchbench.demo.model.conversation import FETCH, SEARCH, Call, Conversation, Passage
from searchbench.demo.model.english import keywords, sentences

_TURNS = 4
"""Maximum turns with tool calls. More would find more, but make the demo's recordings too large."""
_NAMES_A_SEARCH = 4
_WEBSITE = re.compile(r"website is ([\w-]+(?:\.[\w-]+)+)")


@dataclass
class Candidate:
    name: str
    open: list[Condition]
    """The conditions that no passage has decided yet."""
    failed: bool = False
    domain: str | None = None
    urls: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    def read(self, passage: Passage) -> None:
        self.urls.append(passage.url)
        for sentence in sentences(passage.text):
            if website := _WEBSITE.search(sentence):
                self.domain = website[1]
            # Ignore the company's own name, or Texas Instruments would count as being in Texas.
            about = sentence.replace(self.name, "")
            verdicts = {condition: condition.settled_by(about) for condition in self.open}
            self.open = [condition for condition, verdict in verdicts.items() if verdict is None]
            self.failed |= False in verdicts.values()
            if True in verdicts.values():
                self.evidence.append(Evidence(url=passage.url, claim=sentence))

    @property
    def unmentioned(self) -> int:
        return sum(isinstance(condition, Mention) for condition in self.open)


def plan(conversation: Conversation) -> list[Call]:
    if conversation.turns >= _TURNS:
        return []
    question = conversation.question
    named = " ".join(c.words for c in conditions_of(question) if isinstance(c, Mention))
    if not conversation.turns:
        return conversation.new_calls(SEARCH, [named, " ".join(keywords(question)) or question])
    doubtful = [c for c in _candidates(conversation) if c.open and c.unmentioned <= 1]
    doubtful.sort(key=lambda candidate: candidate.unmentioned)
    searches = conversation.new_calls(SEARCH, _checks(doubtful))
    return searches + conversation.new_calls(FETCH, _truncated(doubtful, conversation))


def answer(conversation: Conversation) -> CompanySet:
    """Return the candidates that match every name in the question and lack at most one number."""
    return CompanySet(
        companies=[
            FoundCompany(
                name=candidate.name,
                domain=candidate.domain,
                cited_urls=list(dict.fromkeys(filter(None, (item.url for item in candidate.evidence)))),
                evidence=candidate.evidence,
            )
            for candidate in _candidates(conversation)
            if not candidate.unmentioned and len(candidate.open) <= 1
        ]
    )


def _candidates(conversation: Conversation) -> list[Candidate]:
    """Return the subjects of the pages seen that meet some condition and fail none."""
    conditions = conditions_of(conversation.question)
    found: dict[str, Candidate] = {}
    for passage in conversation.passages:
        if name := passage.subject:
            found.setdefault(name, Candidate(name, conditions)).read(passage)
    return [candidate for candidate in found.values() if candidate.evidence and not candidate.failed]


def _checks(candidates: Sequence[Candidate]) -> Iterator[str]:
    """Yield searches that each check one condition for several companies."""
    waiting: dict[Condition, list[str]] = {}
    for candidate in candidates:
        waiting.setdefault(candidate.open[0], []).append(candidate.name)
    for condition, names in waiting.items():
        for start in range(0, len(names), _NAMES_A_SEARCH):
            yield " ".join([condition.words, *names[start : start + _NAMES_A_SEARCH]])


def _truncated(candidates: Sequence[Candidate], conversation: Conversation) -> Iterator[str]:
    """Yield the candidates' URLs with truncated snippets, latest first, as those came from the checks."""
    cut = {passage.url for passage in conversation.passages if "…" in passage.text or "..." in passage.text}
    for candidate in candidates:
        yield from (url for url in reversed(candidate.urls) if url in cut)
