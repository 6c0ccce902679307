"""What the page shows of one trial file. Long texts are cut; `searchbench show --full` has them whole."""

from collections.abc import Mapping
from typing import Any

from searchbench.formatting import count
from searchbench.report import wording

_ANSWER_CHARS, _REASON_CHARS, _SNIPPET_CHARS = 6000, 1000, 240


def describe(document: Mapping[str, Any]) -> dict[str, Any]:
    result, answer = document["result"], document.get("answer") or {}
    companies = document.get("parsed_companies") or []
    wrong = {(company["name"], company.get("domain")) for company in document.get("not_in_gold", [])}
    words = answer.get("answer") or ("" if "companies" in answer or companies else result["final_response"])
    cited = [url for each in (answer, *companies) for url in each.get("cited_urls") or []]
    steps = sorted([*result["searches"], *result["fetches"]], key=lambda step: step.get("turn_index") or 0)
    return {
        "error": _cut(f"{result['error_cause']}: {result['error']}", _REASON_CHARS)
        * (result["status"] != "ok"),
        "answer": _cut(words, _ANSWER_CHARS),
        "companies": [
            {
                "name": wording.company(c["name"], c.get("domain")),
                "wrong": (c["name"], c.get("domain")) in wrong,
            }
            for c in companies
        ],
        "misses": [(m["name"], wording.MISS_CAUSES.get(m["cause"], m["cause"])) for m in document["misses"]],
        "leaks": [(leak["url"], leak["kind"].replace("_", " ")) for leak in document["leaks"]],
        "verdicts": list(map(_verdict, document.get("verdicts", []))),
        "sources": [
            *map(_hit, answer.get("sources") or []),
            *(_hit({"url": u}) for u in dict.fromkeys(cited)),
        ],
        "steps": list(map(_step, steps)),
    }


def _verdict(verdict: Mapping[str, Any]) -> dict[str, str]:
    readable = verdict["value"] is not None
    return {
        "judge": verdict["judge"],
        "subject": verdict["subject"],
        "about": _cut(verdict["about"], _SNIPPET_CHARS),
        "label": (verdict["label"] or f"{verdict['value']:g}") if readable else "unreadable",
        "reason": _cut(verdict["reason" if readable else "raw"], _REASON_CHARS),
    }


def _step(step: Mapping[str, Any]) -> dict[str, Any]:
    call = step["call"]
    if "query" in step:
        asked, hits = step["query"], call.get("hits") or []
        got = count(len(hits), "hit")
    else:
        page = call.get("page") or {}
        asked, hits = step["url"], [{**page, "url": step["url"], "snippet": page.get("text")}]
        got = f"fetched {count(len(page.get('text') or ''), 'character')}"
    failed = call["status"] != "ok"
    return {
        "asked": _cut(asked, _REASON_CHARS),
        "got": _cut(f"failed: {call.get('error') or call['status']}", _SNIPPET_CHARS) if failed else got,
        "failed": failed,
        "hits": [] if failed else list(map(_hit, hits)),
    }


def _hit(hit: Mapping[str, Any]) -> tuple[str, str, str]:
    title, snippet = _cut(hit.get("title"), _SNIPPET_CHARS), _cut(hit.get("snippet"), _SNIPPET_CHARS)
    return str(hit.get("url") or ""), title, snippet


def _cut(words: object, most: int) -> str:
    whole = str(words or "")
    return whole if len(whole) <= most else f"{whole[:most]}…"
