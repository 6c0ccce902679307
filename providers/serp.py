"""Google's results, through the google-search74 API on RapidAPI."""

from typing import Any

from searchbench import Fault, Hit, Reply, Results, Row, listed

from ._filters import SITE_TERMS, Field, Filtered

HOST = "google-search74.p.rapidapi.com"


class Serp(Filtered):
    base_url = f"https://{HOST}"
    key_env = "RAPIDAPI_KEY"
    takes_filters = SITE_TERMS
    count_field = Field("limit")
    checked_against = "another benchmark's adapter"
    rows = {"serp": Row(label="Google SERP via RapidAPI", search_usd=0.003)}

    def headers(self) -> dict[str, str]:
        return {"x-rapidapi-key": self.key, "x-rapidapi-host": HOST}

    def fault(self, reply: Reply) -> Fault | None:
        # Only the message distinguishes an exhausted quota from a rate limit.
        spent = reply.status == 429 and "monthly quota" in reply.text.lower()
        return Fault.OUT_OF_CREDIT if spent else super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.get("/", {"query": self.with_sites(query), "limit": limit, **self.options})
        return Results([_hit(item) for item in listed(reply, "results")])


def _hit(item: Any) -> Hit:
    snippet = item.get("description") or item.get("snippet")
    return Hit(url=item.get("url") or item.get("link"), title=item.get("title"), snippet=snippet)
