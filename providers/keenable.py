"""Keenable's search."""

from searchbench import Hit, Results, Row, listed

from ._filters import Field, Filtered


class Keenable(Filtered):
    base_url = "https://api.keenable.ai"
    key_env = "KEENABLE_API_KEY"
    count_field = Field("max_results")
    checked_against = "another benchmark's adapter"
    rows = {
        f"keenable_{mode}": Row(
            label=f"Keenable {mode}", options={"mode": mode, "snippet_max_length": 4000}, search_usd=0.004
        )
        for mode in ("pro", "realtime")
    }

    def headers(self) -> dict[str, str]:
        return {"X-API-Key": self.key}

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/v1/search", {"query": query, "max_results": limit, **self.options})
        return Results(
            [
                Hit(url=r["url"], title=r.get("title"), snippet=r.get("snippet") or r.get("description"))
                for r in listed(reply, "results")
            ]
        )
