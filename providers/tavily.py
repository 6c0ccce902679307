"""Tavily."""


from searchbench import Hit, Provider, Results, Row, listed


class Tavily(Provider):
    key_env = "TAVILY_API_KEY"
    base_url = "https://api.tavily.com"
    max_query_chars = 400
    rows = {
        "tavily_basic": Row(
            options={"search_depth": "basic"}, search_usd=0.008, fetch_usd=0.0016, priced_on="2026-10-07"
        ),
    }

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/search", {"query": query, "max_results": limit, **self.options})
        return Results(
            [Hit(url=r["url"], title=r.get("title"), snippet=r["content"]) for r in listed(reply, "results")]
        )
