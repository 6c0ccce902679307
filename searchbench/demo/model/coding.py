"""Answer a ticket with the names from the sentences that best match it. The result is no real program."""

import re

from searchbench.agent.answers import Code
from searchbench.demo.model.conversation import FETCH, SEARCH, Call, Conversation
from searchbench.demo.model.english import stems

_NAME = re.compile(r"--[a-z][\w-]+|\b\w+_\w+|\b[a-z]+[A-Z]\w+")
_SENTENCE_END = re.compile(r"(?<=\.)\s")
_SENTENCES = 3


def plan(conversation: Conversation) -> list[Call]:
    if not conversation.turns:
        return conversation.new_calls(SEARCH, [_ticket(conversation)])
    return conversation.new_calls(FETCH, (page.url for page in conversation.passages[:1]))


def answer(conversation: Conversation) -> Code:
    asked = stems(_ticket(conversation))
    read = dict.fromkeys(s for page in conversation.passages for s in _SENTENCE_END.split(page.text))
    best = sorted(filter(_NAME.search, read), key=lambda sentence: -len(asked & stems(sentence)))
    return Code(code="\n".join(dict.fromkeys(_NAME.findall(" ".join(best[:_SENTENCES])))))


def _ticket(conversation: Conversation) -> str:
    return conversation.question.partition("\n\n")[0]
