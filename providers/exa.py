"""Exa: search, page contents and answers."""

from typing import Any

from searchbench import Answer, Fault, Hit, Page, PageError, Provider, Reply, Results, Row, listed


def _search(kind: str, usd: float, priced_on: str | None, *, rate: float = 10, timeout: float = 60) -> Row:
    return Row(
        label=f"Exa {kind}",
        options={"type": kind},
        search_usd=usd,
        fetch_usd=0.001,
        priced_on=priced_on,
        requests_per_second=rate,
        fetches_per_second=100,
        timeout=timeout,
    )


class Exa(Provider):
    base_url = "https://api.exa.ai"
    key_env = "EXA_API_KEY"
    checked_against = "exa-py 2.29.0 and real replies"
    rows = {
        "exa_instant": _search("instant", 0.007, None),
        "exa_auto": _search("auto", 0.007, "2026-11-10"),
        "exa_deep": _search("deep", 0.012, "2026-10-07", rate=5, timeout=120),
        "exa_answer": Row(
            kind="answer",
            label="Exa answer",
            options={"model": "exa", "text": False},
            search_usd=0.005,
            requests_per_second=10,
        ),
    }

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        # A 403 refuses one feature or one page; the key is good.
        return Fault.PAGE_FAILED if reply.status in (403, 422) else super().fault(reply)

    def cost(self, reply: Reply) -> Any:
        return reply.get("costDollars.total")

    async def search(self, query: str, limit: int) -> Results:
        # Without `contents`, a hit has no text at all.
        body = {"query": query, "numResults": limit, "contents": {"highlights": True}}
        reply = await self.post("/search", body | self.options)
        return Results([_hit(item) for item in listed(reply, "results")])

    async def fetch(self, url: str) -> Page:
        text = {"maxCharacters": 12_000, "includeHtmlTags": False}
        reply = await self.post("/contents", {"urls": [url], "text": text})
        for status in reply.get("statuses") or ():
            if status["status"] == "error":
                raise PageError((status.get("error") or {}).get("tag") or "the page could not be read")
        for page in listed(reply, "results"):
            return Page(text=page.get("text"), title=page.get("title"), url=page["url"])
        raise PageError("no page came back")

    async def answer(self, question: str) -> Answer:
        reply = await self.post("/answer", {"query": question, **self.options})
        sources = [_hit(item) for item in listed(reply, "citations")]
        return Answer(text=reply["answer"], sources=sources, searches=1 if sources else None)


def _hit(item: Any) -> Hit:
    snippet = " ".join(item.get("highlights") or ()) or item.get("text")
    return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=item.get("publishedDate"))
