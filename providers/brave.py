"""Brave's web search."""

from searchbench import Fault, Hit, Provider, Reply, Results, Row, listed

# A bad key is a 422, like a bad parameter, and an exhausted quota is a 429.
FAULTS = {"SUBSCRIPTION_TOKEN_INVALID": Fault.BAD_KEY, "QUOTA_LIMITED": Fault.OUT_OF_CREDIT}
OTHER_SECTIONS = ("type", "query", "mixed", "news", "videos", "discussions", "faq", "infobox", "locations")


class Brave(Provider):
    base_url = "https://api.search.brave.com"
    key_env = "BRAVE_SEARCH_API_KEY"
    max_query_chars = 400
    max_query_words = 50
    checked_against = "documentation and real replies"
    rows = {
        "brave": Row(
            label="Brave",
            options={"result_filter": "web"},
            search_usd=0.005,
            priced_on="2026-11-27",
            requests_per_second=50,
        )
    }

    def headers(self) -> dict[str, str]:
        return {"X-Subscription-Token": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        return FAULTS.get(str(reply.get("error.code"))) or super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.get("/res/v1/web/search", {"q": query, "count": min(limit, 20), **self.options})
        return Results(
            [
                Hit(
                    url=item["url"],
                    title=item.get("title"),
                    snippet="\n".join([item.get("description") or "", *(item.get("extra_snippets") or ())]),
                    date=item.get("page_age"),
                )
                for item in listed(reply, "web.results", beside=OTHER_SECTIONS)
            ]
        )
