"""What is asked and answered. All of it is made up, and the same for the same seed."""

import base64
import itertools
import random
from functools import cache
from typing import Any

import orjson

MODEL = "acme-model"
TURNS = 8
SEARCHES_A_TURN = 2
SEARCHES = (TURNS - 1) * SEARCHES_A_TURN
HITS = 10
GOLD = 6
SHORTEST_WAIT, LONGEST_WAIT = 1, 3
"""Seconds that a slow server takes over a call."""

_SNIPPET_CHARS = (400, 1_700)
_REASONING_BYTES = (1_000, 2_600)


@cache
def _corpus() -> str:
    """Words of Zipf's frequencies in no order, which compress a little worse than English does."""
    rng = random.Random(0)
    onsets = [*"bcdfghlmnprstvw", "", "ch", "pr", "st", "th", "tr"]
    syllables = [a + b + c for a in onsets for b in "aeiou" for c in ("", "", "l", "n", "r", "s", "t")]
    words = ["".join(rng.choices(syllables, k=1 + (rank > 60) + (rank > 3_000))) for rank in range(20_000)]
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(words))))
    sentences = []
    for _ in range(50_000):
        sentence = rng.choices(words, cum_weights=weights, k=rng.randint(8, 28))
        # Web text is seldom plain ASCII, and Python is slower on text that is not.
        marks = ["{},", "{},", "{},", "({})", '"{}"', "{}’s", "{} —", "{}é", str(rng.randint(2, 2026))]
        place = rng.randrange(len(sentence))
        sentence[place] = rng.choice(marks).format(sentence[place])
        sentences.append(" ".join(sentence).capitalize() + rng.choice([". ", ". ", ". ", ".\n\n"]))
    return "".join(sentences)


def _text(rng: random.Random, chars: int) -> str:
    start = rng.randrange(len(_corpus()) - chars)
    return _corpus()[start : start + chars].partition(" ")[2].rpartition(" ")[0]


def _words(rng: random.Random, chars: int) -> list[str]:
    return [word for word in _text(rng, chars).lower().split() if word.isalpha() and word.isascii()]


def question(number: int) -> str:
    return f"{number}: Which companies {' '.join(_words(random.Random(number), 200))}?"


def number_in(text: str) -> int:
    """Of the question that a question's text or a query belongs to."""
    return int(text.partition(":")[0])


@cache
def _companies(number: int) -> list[dict[str, str]]:
    """The question's gold, then as many that do not qualify."""
    rng = random.Random(f"companies {number}")
    names = [f"{''.join(_words(rng, 60))[:8].title()}{letter}" for letter in "abcdefghijkl"[: 2 * GOLD]]
    return [{"name": f"{name} Systems", "domain": f"{name.lower()}.example"} for name in names]


def dataset(questions: int) -> dict[str, Any]:
    cases = [
        {
            "case_key": f"q{number}",
            "question": question(number),
            "constraints": [question(number)],
            "gold": [{"entity_key": c["domain"], **c, "aliases": []} for c in _companies(number)[:GOLD]],
        }
        for number in range(1, questions + 1)
    ]
    about = {"slug": "made-up", "name": "Made up"}
    return {"schema_version": "company-research-dataset-v1", "dataset": about, "cases": cases}


def search_reply(query: str, index: int) -> dict[str, Any]:
    """Each row has its own index. One hit in twenty is a company's, so most cases miss some gold."""
    rng = random.Random(f"{index} {query}")
    hits = []
    for _ in range(HITS):
        site, *path = _words(rng, 70) or ["www"]
        host, title = f"{site}.example", " ".join(_words(rng, 70)).title()
        if rng.random() < 0.05:
            company = rng.choice(_companies(number_in(query)))
            host, title = company["domain"], f"{company['name']} | {title}"
        snippet = _text(rng, rng.randint(*_SNIPPET_CHARS))
        hits.append({"url": f"https://{host}/{'-'.join(path)}", "title": title, "snippet": snippet})
    return {"results": hits}


def model_reply(number: int, turn: int, request: bytes) -> dict[str, Any]:
    """Reasoning, then two searches; in the last turn, every company that the request names."""
    rng = random.Random(f"model {number} {turn}")
    secret = base64.urlsafe_b64encode(rng.randbytes(rng.randint(*_REASONING_BYTES))).decode()
    output = [{"id": _id(rng, "rs"), "type": "reasoning", "summary": [], "encrypted_content": secret}]
    if turn < TURNS:
        output += [_search_call(rng, query) for query in queries(number, turn)]
    else:
        output.append(_answer(rng, [c for c in _companies(number) if c["name"].encode() in request]))
    usage = {
        "input_tokens": len(request) // 4,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": 400,
        "output_tokens_details": {"reasoning_tokens": 300},
        "total_tokens": len(request) // 4 + 400,
    }
    about = {"id": _id(rng, "resp"), "object": "response", "created_at": 0, "model": MODEL}
    return about | {"status": "completed", "output": output, "usage": usage}


def queries(number: int, turn: int) -> list[str]:
    rng = random.Random(f"queries {number} {turn}")
    return [f"{number}: {' '.join(_words(rng, 80))}" for _ in range(SEARCHES_A_TURN)]


def wait(call: str) -> float:
    """The seconds that a slow server takes over a call: a query, or a question's number and a turn."""
    return random.Random(f"wait {call}").uniform(SHORTEST_WAIT, LONGEST_WAIT)


def waiting(number: int) -> float:
    """The seconds of one case on slow servers, if the client took no time at all."""
    turns = sum(wait(f"{number} {turn}") for turn in range(1, TURNS + 1))
    return turns + sum(max(map(wait, queries(number, turn))) for turn in range(1, TURNS))


def _search_call(rng: random.Random, query: str) -> dict[str, Any]:
    call = {"call_id": _id(rng, "call"), "name": "web_search", "arguments": _json({"query": query})}
    return {"id": _id(rng, "fc"), "type": "function_call", "status": "completed", **call}


def _answer(rng: random.Random, companies: list[dict[str, str]]) -> dict[str, Any]:
    found = []
    for company in companies:
        url = f"https://{company['domain']}/"
        found.append({**company, "cited_urls": [url], "evidence": [{"url": url, "claim": _text(rng, 200)}]})
    content = [{"type": "output_text", "text": _json({"companies": found}), "annotations": []}]
    message = {"type": "message", "role": "assistant", "status": "completed", "content": content}
    return {"id": _id(rng, "msg"), **message}


def _id(rng: random.Random, prefix: str) -> str:
    return f"{prefix}_{rng.randbytes(16).hex()}"


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
