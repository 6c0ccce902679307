"""Linkup: search, fetch and sourced answers."""

from typing import Any

from searchbench import Answer, Fault, Hit, Page, Provider, Reply, Results, Row, listed

FAULTS = {
    "SEARCH_QUERY_NO_RESULT": Fault.NO_RESULTS,  # sent with HTTP 400
    "INSUFFICIENT_FUNDS_CREDITS": Fault.OUT_OF_CREDIT,  # sent with HTTP 429
    "EXCEED_BUDGET_LIMIT": Fault.OUT_OF_CREDIT,
}


class Linkup(Provider):
    base_url = "https://api.linkup.so"
    key_env = "LINKUP_API_KEY"
    checked_against = "linkup-sdk 0.24.0 and real replies"
    rows = {
        f"linkup_{depth}": Row(
            label=f"Linkup {depth}",
            options={"depth": depth},
            search_usd=0.005,
            fetch_usd=0.001,
            priced_on="2026-10-07",
            requests_per_second=10,
        )
        for depth in ("fast", "standard")
    } | {
        "linkup_answer": Row(
            kind="answer",
            label="Linkup answer",
            options={"includeInlineCitations": True},
            search_usd=0.006,
            priced_on="2026-05",
            requests_per_second=10,
        )
    }

    def fault(self, reply: Reply) -> Fault | None:
        code = str(reply.get("error.code"))
        return Fault.PAGE_FAILED if code.startswith("FETCH_") else FAULTS.get(code) or super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        body = {"q": query, "depth": "standard", "outputType": "searchResults", "maxResults": limit}
        items = listed(await self.post("/v1/search", body | self.options), "results")
        return Results([_hit(item, "content") for item in items if item.get("type") != "image"])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v1/fetch", {"url": url, "mode": "standard", "renderJs": False})
        return Page(text=reply["markdown"])

    async def answer(self, question: str) -> Answer:
        body = {"q": question, "depth": "standard", "outputType": "sourcedAnswer"}
        reply = await self.post("/v1/search", body | self.options)
        sources = [_hit(item, "snippet") for item in listed(reply, "sources")]
        return Answer(text=reply["answer"], sources=sources, searches=1)


def _hit(item: Any, text: str) -> Hit:
    return Hit(url=item["url"], title=item.get("name"), snippet=item[text])
