"""The query files of test collections: TREC's topics, and `id<TAB>text` lines with no header."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import role_of
from searchbench.datasets.table import Table, from_records
from searchbench.errors import UsageError

_TOPIC = re.compile(r"<(top|topic)(\s[^<>]*)?>", re.IGNORECASE)
_NUMBER = re.compile(r"""(?:\bnumber\s*=\s*["']?|<num>\s*+(?:Number:)?+)\s*+([^\s"'<>]+)""", re.IGNORECASE)
# The older files are SGML, in which a field ends at the next tag.
_FIELDS = [
    re.compile(rf"<{tag}>\s*+(?:Topic:)?(.*?)</?[a-z]+[\s>]", re.IGNORECASE | re.DOTALL)
    for tag in ("query", "title")
]
_ENTITY = re.compile(r"&#?\w+;")
_PAIR = re.compile(r'"?([^\s"]*[^\s".)?])"? *\t([^\t]*)')


def is_topics(text: str) -> bool:
    return bool(re.match(r"\s*<", text) and _TOPIC.search(text) and _NUMBER.search(text))


def read_topics(text: str, source: str) -> Table:
    return from_records(source, _topics(text, source))


def _topics(text: str, source: str) -> Iterator[tuple[str, dict[str, str]]]:
    parts = _TOPIC.split(text)
    topics = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    for position, (tag, attributes, body) in enumerate(topics, 1):
        number = _NUMBER.search(attributes or "") or _NUMBER.search(body)
        field = next(filter(None, (pattern.search(body) for pattern in _FIELDS)), None)
        if not (number and field and f"</{tag}>" in body):
            raise UsageError(
                f"{source}, topic {position} lacks its number, its title or query, or its end; "
                "add it, or copy the file again if it is cut off."
            )
        query = _ENTITY.sub(lambda entity: html.unescape(entity[0]), field[1])
        key = re.sub(r"^0+(?=\d+$)", "", number[1])  # TREC's qrels call the topic 051 `51`
        yield f"topic {position}", {"id": key, "query": " ".join(query.split())}


def is_pairs(text: str, overrides: Mapping[str, str]) -> bool:
    """Return whether the text starts with an id, a tab and a query, goes on so, and has no header."""
    top = [line.strip() for line in text.lstrip().split("\n", limits.HEADER_ROWS)[: limits.HEADER_ROWS]]
    pairs = [pair for line in top if (pair := _PAIR.fullmatch(line))]
    return (
        2 * len(pairs) > len(list(filter(None, top)))
        and pairs[0][0] == top[0]
        and any(map(str.isdigit, pairs[0][1]))
        and any(character.isalpha() for pair in pairs for character in pair[2])
        and not overrides.get("question")
        and not any(role_of(pair[1], overrides) == "id" for pair in pairs)
        and "question" not in (role_of(cell, overrides) for cell in pairs[0].groups())
    )


def read_pairs(text: str, source: str) -> Table:
    """Read `id<TAB>text` lines. A quote is part of the query, unless the id is quoted too."""

    def records() -> Iterator[tuple[str, dict[str, str]]]:
        for number, line in enumerate(text.split("\n"), 1):
            if not line.strip():
                continue
            key, tab, query = line.partition("\t")
            if not tab or "\t" in query.strip():
                raise UsageError(f"{source}, line {number} is not an id, a tab and a query; correct it.")
            if key.startswith('"'):
                key, query = (
                    key.strip('"'),
                    query.strip().removeprefix('"').removesuffix('"').replace('""', '"'),
                )
            yield f"line {number}", {"id": key, "query": query}

    note = f"{source} has no header, so each line is read as an id, a tab and a query."
    return replace(from_records(source, records()), notes=(note,))
