"""Linkup: search, fetch and sourced answers."""

from typing import Any

from searchbench import Answer, Fault, Hit, Page, Reply, Results, Row, listed

from ._filters import Field, Filtered

FAULTS = {
    "SEARCH_QUERY_NO_RESULT": Fault.NO_RESULTS,  # sent with HTTP 400
    "INSUFFICIENT_FUNDS_CREDITS": Fault.OUT_OF_CREDIT,  # sent with HTTP 429
    "EXCEED_BUDGET_LIMIT": Fault.OUT_OF_CREDIT,
}


def _search(depth: str, usd: float, priced_on: str | None, **fields: Any) -> Row:
    return Row(
        label=f"Linkup {depth}",
        options={"depth": depth},
        search_usd=usd,
        fetch_usd=0.001,
        priced_on=priced_on,
        requests_per_second=10,
        **fields,
    )


class Linkup(Filtered):
    base_url = "https://api.linkup.so"
    key_env = "LINKUP_API_KEY"
    takes_filters = {
        "include_domains": Field("includeDomains", most=100),
        "exclude_domains": Field("excludeDomains"),
        "after": Field("fromDate"),
        "before": Field("toDate"),
    }
    count_field = Field("maxResults")
    checked_against = "linkup-sdk 0.24.0 and real replies"
    rows = {
        "linkup_fast": _search("fast", 0.005, "2026-10-07"),
        "linkup_standard": _search("standard", 0.005, "2026-10-07"),
        "linkup_flash": _search("flash", 0.005, None, only_when_named=True),
        "linkup_deep": _search("deep", 0.05, "2026-11-05", only_when_named=True, timeout=180),
        "linkup_answer": Row(
            kind="answer",
            label="Linkup answer",
            options={"includeInlineCitations": True},
            search_usd=0.006,
            priced_on="2026-05",
            requests_per_second=10,
        ),
    }

    def fault(self, reply: Reply) -> Fault | None:
        code = str(reply.get("error.code"))
        return Fault.PAGE_FAILED if code.startswith("FETCH_") else FAULTS.get(code) or super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        body = {"q": query, "depth": "standard", "outputType": "searchResults", "maxResults": limit}
        items = listed(await self.post("/v1/search", body | self.filter_fields | self.options), "results")
        return Results([_hit(item, "content") for item in items if item.get("type") != "image"])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v1/fetch", {"url": url, "mode": "standard", "renderJs": False})
        return Page(text=reply["markdown"])

    async def answer(self, question: str) -> Answer:
        body = {"q": question, "depth": "standard", "outputType": "sourcedAnswer"}
        reply = await self.post("/v1/search", body | self.filter_fields | self.options)
        sources = [_hit(item, "snippet") for item in listed(reply, "sources")]
        return Answer(text=reply["answer"], sources=sources, searches=1)


def _hit(item: Any, text: str) -> Hit:
    return Hit(url=item["url"], title=item.get("name"), snippet=item[text])
