"""Read the reply of a model that searches: Responses, Chat Completions, or a stream of chat chunks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from searchbench import protocol
from searchbench.files import dumps, loads
from searchbench.models.text import text_of, without_thinking
from searchbench.models.usage import search_calls_in
from searchbench.search.provider import UNREADABLE, listed
from searchbench.search.results import Answer, Citation, Hit
from searchbench.transport.calls import Reply


def unstreamed(reply: Reply) -> Reply:
    """Merge a stream of chat chunks into one reply. Any other reply is returned unchanged."""
    events = [line[5:].strip() for line in reply.body.splitlines() if line.startswith(b"data:")]
    if not events:
        return reply
    whole: dict[str, Any] = {}
    choice: dict[str, Any] = {}
    message: dict[str, Any] = {"content": "", "annotations": [], "web_search": {"content": []}}
    try:
        for chunk in (loads(event) for event in events if event not in (b"", b"[DONE]")):
            whole |= {name: value for name, value in chunk.items() if value}
            for part in chunk.get("choices") or ():
                choice |= {name: value for name, value in part.items() if value}
                delta = part.get("delta") or {}
                message["content"] += _text(delta.get("content"))
                message["annotations"] += delta.get("annotations") or ()
                message["web_search"]["content"] += _gateway_sources(delta)
    except UNREADABLE:
        return reply
    if b"[DONE]" not in events and not choice.get("finish_reason"):
        whole.setdefault("error", {"message": "the stream was cut off"})
    if choice:
        whole["choices"] = [choice | {"message": message}]
    return replace(reply, body=dumps(whole))


def read_answer(reply: Reply) -> Answer:
    if reply.json is None:
        raise ValueError("the reply is not JSON")
    answer = _response(reply) if "output" in reply.json else _chat(reply)
    return replace(answer, model=reply.get("model"))


def after_thinking(answer: Answer) -> Answer:
    """Return the answer without the thinking that it opens with, and with its spans moved to match."""
    text = answer.text
    while (rest := without_thinking(text)) != text:  # a model may think again after each search
        text = rest
    removed = len(answer.text) - len(text)
    citations = [
        replace(span, start=max(span.start - removed, 0), end=span.end - removed)
        for span in answer.citations
        if span.end > removed
    ]
    return replace(answer, text=text, citations=citations)


def _text(content: Any) -> Any:
    """Return a message's text. Protocol 1 passes a list of parts on, and fails on it."""
    return text_of(content) if protocol.is_tolerant() else content or ""


def _response(reply: Reply) -> Answer:
    output = listed(reply.json, "output")
    text, cited, spans = "", [], []
    for item in output:
        if item["type"] != "message" or item.get("phase") == "commentary":
            continue
        for part in listed(item, "content"):
            if protocol.is_tolerant() and part["type"] not in ("output_text", "text", "refusal"):
                continue
            text += "\n\n" if text else ""
            notes = _url_citations(part)
            cited += notes
            spans += _spans(notes, offset=len(text))
            text += part["refusal"] if part["type"] == "refusal" else part["text"]
    searches = reply.get("tool_usage.web_search.num_requests")
    if searches is None:
        searches = search_calls_in(reply.json)
    return Answer(text=text, sources=merged_sources([], cited), citations=spans, searches=int(searches))


def _chat(reply: Reply) -> Answer:
    message = reply.json["choices"][0]["message"]
    notes = _url_citations(message)
    spans = _spans(notes, offset=0)
    urls = [{"url": url} for url in reply.get("citations") or ()]
    results = reply.get("search_results") or _gateway_sources(message)
    # `[2]` counts along one list, so lists are never interleaved. Notes without spans are such a list.
    sources = merged_sources(urls or results or ([] if spans else notes), [*results, *notes])
    searches = reply.get("usage.server_tool_use_details.web_search_requests")
    if searches is None:
        # Sources prove a search, but their absence does not prove that there was none.
        searches = reply.get("usage.num_search_queries") or (1 if sources else None)
    text = _text(message["content"]) or message.get("refusal") or ""
    return Answer(text=text, sources=sources, citations=spans, searches=searches)


def _gateway_sources(message: Any) -> list[Any]:
    return list((message.get("web_search") or {}).get("content") or ())


def _url_citations(holder: Any) -> list[Any]:
    """Chat Completions nests what Responses keeps flat, and gateways send either."""
    notes = holder.get("annotations") or ()
    return [note.get("url_citation", note) for note in notes if note["type"] == "url_citation"]


def _spans(notes: Iterable[Any], offset: int) -> list[Citation]:
    return [
        Citation(url=note["url"], start=offset + start, end=offset + end)
        for note in notes
        if (start := note.get("start_index") or 0) < (end := note.get("end_index") or 0)
    ]


def merged_sources(numbered: Sequence[Any], described: Sequence[Any]) -> list[Hit]:
    """Return the numbered sources in order, then each other one once, merging fields by URL."""
    known: dict[str, dict[str, Any]] = {}
    for item in (*numbered, *described):
        known[item["url"]] = {k: v for k, v in item.items() if v} | known.get(item["url"], {})
    urls = [item["url"] for item in numbered]
    urls += [url for url in known if url not in urls]
    return [
        Hit(
            url=url,
            title=known[url].get("title"),
            snippet=known[url].get("snippet") or known[url].get("content"),
            date=known[url].get("date"),
        )
        for url in urls
    ]
