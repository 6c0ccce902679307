"""Tavily: search, extraction, and the answer that a search can carry."""

from typing import Any

from searchbench import Answer, Fault, Hit, Page, PageError, Provider, Reply, Results, Row, listed

CREDIT_USD = 0.008


def _row(label: str, credits: int, **options: Any) -> Row:
    answers = "include_answer" in options
    return Row(
        kind="answer" if answers else "search",
        label=label,
        options=options,
        search_usd=credits * CREDIT_USD,
        fetch_usd=None if answers else credits * CREDIT_USD / 5,
        priced_on="2026-10-07",
        requests_per_second=1000 / 60,
    )


class Tavily(Provider):
    base_url = "https://api.tavily.com"
    key_env = "TAVILY_API_KEY"
    max_query_chars = 400
    checked_against = "tavily-python 0.8.5 and real replies"
    rows = {
        "tavily_basic": _row("Tavily basic", 1, search_depth="basic"),
        "tavily_advanced": _row("Tavily advanced", 2, search_depth="advanced", chunks_per_source=3),
        "tavily_answer": _row("Tavily answer", 2, search_depth="advanced", include_answer=True),
    }

    def fault(self, reply: Reply) -> Fault | None:
        return Fault.OUT_OF_CREDIT if reply.status in (432, 433) else super().fault(reply)

    def cost(self, reply: Reply) -> float | None:
        # Ignore `usage.credits`: it is 0 for four pages in five, though only a failed page is free.
        return 0.0 if reply.get("failed_results") and not reply.get("results") else None

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/search", {"query": query, "max_results": min(limit, 20), **self.options})
        hits = [
            Hit(url=r["url"], title=r.get("title"), snippet=r["content"], date=r.get("published_date"))
            for r in listed(reply, "results")
        ]
        return Results(hits, answer=reply.get("answer"))

    async def fetch(self, url: str) -> Page:
        depth = "advanced" if self.options.get("search_depth") == "advanced" else "basic"
        reply = await self.post("/extract", {"urls": [url], "extract_depth": depth})
        for page in listed(reply, "results"):
            return Page(text=page["raw_content"], title=page.get("title"), url=page["url"])
        failures = reply.get("failed_results") or [{}]
        raise PageError(failures[0].get("error") or "no page came back")

    async def answer(self, question: str) -> Answer:
        results = await self.search(question, 10)
        if results.answer is None and results.hits:
            raise LookupError("there is no `answer`; the row's options must set `include_answer`")
        return Answer(text=results.answer or "", sources=results.hits, searches=1)
