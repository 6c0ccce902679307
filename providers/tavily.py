"""Tavily: search, extraction, and the answer that a search can carry."""

from typing import Any

from searchbench import Answer, Fault, Filters, Hit, Page, PageError, Reply, Results, Row, listed

from ._countries import COUNTRY_NAMES
from ._filters import Field, Filtered
from ._sites import has_only_sites, split_sites, within

CREDIT_USD = 0.008
FAST_DEPTHS = ("fast", "ultra-fast")
# Without these, hits have no dates, and a page of unknown date passes the filter.
DATED = {"include_published_date": True, "filter_by_published_date": True}


def _row(label: str, credits: int, **options: Any) -> Row:
    answers = "include_answer" in options
    is_fast = options["search_depth"] in FAST_DEPTHS
    return Row(
        kind="answer" if answers else "search",
        label=label,
        options=options,
        search_usd=credits * CREDIT_USD,
        fetch_usd=None if answers else credits * CREDIT_USD / 5,
        priced_on="2026-08-28" if is_fast else "2026-10-07",
        requests_per_second=1000 / 60,
        only_when_named=is_fast,
    )


class Tavily(Filtered):
    base_url = "https://api.tavily.com"
    key_env = "TAVILY_API_KEY"
    max_query_chars = 400
    takes_filters = {
        "include_domains": Field("include_domains", most=300, before_ending="*."),
        "exclude_domains": Field("exclude_domains", most=150, before_ending="*."),
        "after": Field("start_date", also=DATED, not_with=["time_range", "days"]),
        "before": Field("end_date", also=DATED, not_with=["time_range", "days"]),
        "country": Field("country", COUNTRY_NAMES.get, among=COUNTRY_NAMES),
        "language": Field("language", also={"filter_by_language": True}),
    }
    count_field = Field("max_results", most=20)
    checked_against = "tavily-python 0.8.5 and real replies"
    rows = {
        "tavily_basic": _row("Tavily basic", 1, search_depth="basic"),
        "tavily_advanced": _row("Tavily advanced", 2, search_depth="advanced", chunks_per_source=3),
        "tavily_fast": _row("Tavily fast", 1, search_depth="fast"),
        "tavily_ultra_fast": _row("Tavily ultra-fast", 1, search_depth="ultra-fast"),
        "tavily_answer": _row("Tavily answer", 2, search_depth="advanced", include_answer=True),
    }

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        refused = super().cannot_take(row, filters)
        if filters.country and row.options.get("topic", "general") != "general":
            refused["country"] = "only with the topic general"
        if filters.country and row.options.get("search_depth") in FAST_DEPTHS:
            refused["country"] = "not at the fast depths"
        return refused

    def fault(self, reply: Reply) -> Fault | None:
        return Fault.OUT_OF_CREDIT if reply.status in (432, 433) else super().fault(reply)

    def cost(self, reply: Reply) -> float | None:
        # Ignore `usage.credits`: it is 0 for four pages in five, though only a failed page is free.
        return 0.0 if reply.get("failed_results") and not reply.get("results") else None

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": min(limit, 20), **self.filter_fields, **self.options}
        if self.run_protocol >= 4 and has_only_sites(query):  # Tavily refuses such a query
            body["query"], sites = split_sites(query)
            if "include_domains" not in self.options and (sites := within(sites, self.filters)):
                body["include_domains"] = sites
        reply = await self.post("/search", body)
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
