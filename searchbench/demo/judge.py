"""`overlap`, the demo's judge. It counts shared words, and is not a language model.

It speaks chat completions and sees only the request, so the demo runs the same code as a paid judge.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import httpx

from searchbench.files import dumps, loads
from searchbench.text import normalize
from searchbench.text.passages import terms

Material = Mapping[str, Any]

_DECLINES = re.compile(r"\b(?:i|we) (?:found no|can ?not|could not|do not know|(?:can|couldn|don) t)\b")


async def respond(request: httpx.Request) -> httpx.Response:
    body = loads(request.content)
    try:
        grade = _GRADERS[body["response_format"]["json_schema"]["name"]]
        verdict = grade(loads(body["messages"][-1]["content"]))
    except (LookupError, TypeError):  # a user's rubric may have the name of one of ours
        return httpx.Response(400, json={"error": {"message": "overlap does not know this rubric"}})
    message = {"role": "assistant", "content": dumps(verdict).decode()}
    return httpx.Response(200, json={"choices": [{"message": message, "finish_reason": "stop"}]})


def _share(wanted: set[str], text: str) -> float:
    return len(wanted & terms(text)) / len(wanted) if wanted else 0.0


def _declines(answer: str) -> bool:
    return bool(_DECLINES.search(normalize.words(answer)))


def _correctness(material: Material) -> dict[str, Any]:
    answer = normalize.words(material["answer"])
    if any(normalize.holds(answer, normalize.words(gold)) for gold in material["gold"]):
        return {"reason": "It holds the gold's words.", "verdict": "correct"}
    verdict = "not_attempted" if _declines(answer) else "incorrect"
    return {"reason": "It lacks the gold's words.", "verdict": verdict}


def _ranked_share(wanted: set[str], texts: Sequence[set[str]]) -> float:
    """Return the share of words found. Each counts 1 in the first text, then 3/4, 3/5 and so on."""
    credits = (next((3 / (3 + n) for n, text in enumerate(texts) if w in text), 0) for w in sorted(wanted))
    return sum(credits) / len(wanted) if wanted else 0.0


def _quality(material: Material) -> dict[str, Any]:
    answer = material["answer"]
    sources = [f"{source['title']} {source['excerpt']}" for source in material["sources"]]
    shown = [terms(text) for text in ([answer] if answer else sources)]
    asked = terms(material["question"])
    expected = terms(material["reference"] or "") or asked
    shares = {
        "relevance": _ranked_share(asked, shown),
        "correctness": _ranked_share(expected - asked or expected, shown),
        "completeness": _ranked_share(expected, shown),
        "groundedness": _share(terms(answer), " ".join(sources)) if answer else 1,
    }
    shares["overall"] = shares["correctness"] * shares["completeness"]
    reason = f"It has {shares['completeness']:.0%} of the expected words."
    return {"reason": reason, **{name: 1 + round(4 * share) for name, share in shares.items()}}


def _responsiveness(material: Material) -> dict[str, Any]:
    if _declines(material["answer"]):  # counting words cannot show that declining was right
        return {"reason": "It declines.", "verdict": "wrong_decline"}
    share = _share(terms(material["question"]), material["answer"])
    verdict = "responsive" if share > 0.5 else "evasive"
    return {"reason": f"It has {share:.0%} of the question's words.", "verdict": verdict}


def _relevance(material: Material) -> dict[str, Any]:
    share = _share(terms(material["question"]), _page_text(material["page"]))
    verdict = "yes" if share >= 0.75 else "maybe" if share >= 0.4 else "no"
    return {"reason": f"It has {share:.0%} of the question's words.", "verdict": verdict}


def _usefulness(material: Material) -> dict[str, Any]:
    share = _share(terms(material["question"]), _page_text(material))
    return {"reason": f"It has {share:.0%} of the question's words.", "grade": round(3 * share)}


def _support(material: Material) -> dict[str, Any]:
    claimed = terms(material["claim"])
    figures = {term for term in claimed if term.isdigit()}
    pages = " ".join(map(_page_text, material["pages"]))
    share = _share(claimed - figures or claimed, pages)
    verdict = "unsupported" if share < 0.8 else "supported" if figures <= terms(pages) else "contradicted"
    return {"reason": f"The pages have {share:.0%} of its words, figures aside.", "verdict": verdict}


def _page_text(page: Material) -> str:
    return f"{page['title']} {page['text']}"


_GRADERS: Mapping[str, Callable[[Material], dict[str, Any]]] = {
    "correctness": _correctness,
    "quality": _quality,
    "responsiveness": _responsiveness,
    "relevance": _relevance,
    "support": _support,
    "usefulness": _usefulness,
}
