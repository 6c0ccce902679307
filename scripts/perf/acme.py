"""The made-up vendor. This file is copied into the measured suite's providers/."""

from searchbench import Hit, Provider, Results, Row, listed


class Acme(Provider):
    base_url = "https://api.acme.example"
    key_env = "ACME_API_KEY"
    rows = {f"acme_{index}": Row(options={"index": index}, search_usd=0.005) for index in range(19)}

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/search", {"query": query, "limit": limit, **self.options})
        return Results(
            [
                Hit(url=hit["url"], title=hit["title"], snippet=hit["snippet"])
                for hit in listed(reply, "results")
            ]
        )
