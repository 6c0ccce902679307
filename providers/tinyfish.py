"""TinyFish: search and fetch, each at the root of its own host."""

from searchbench import Hit, Page, PageError, Results, Row, listed

from ._filters import Field, Filtered

FETCH_URL = "https://api.fetch.tinyfish.ai/"


class TinyFish(Filtered):
    base_url = "https://api.search.tinyfish.ai"
    key_env = "TINYFISH_API_KEY"
    takes_filters = {
        "include_domains": Field("include_domains", ",".join),
        "exclude_domains": Field("exclude_domains", ",".join),
        "after": Field("after_date", not_with=["recency_minutes"]),
        "before": Field("before_date", not_with=["recency_minutes"]),
        "country": Field("location"),
        "language": Field("language"),
    }
    checked_against = "tinyfish 0.11.0"
    rows = {"tinyfish": Row(label="TinyFish", search_usd=0, fetch_usd=0, priced_on="2026-11-25", timeout=110)}

    def headers(self) -> dict[str, str]:
        return {"X-API-Key": self.key}

    async def search(self, query: str, limit: int) -> Results:
        # There is no parameter for the number of results.
        items = listed(await self.get("/", {"query": query, **self.filter_fields, **self.options}), "results")
        return Results(
            [Hit(url=r["url"], title=r["title"], snippet=r["snippet"], date=r.get("date")) for r in items]
        )

    async def fetch(self, url: str) -> Page:
        reply = await self.post(
            "/" if self.row.base_url else FETCH_URL, {"urls": [url], "format": "markdown"}
        )
        for failure in reply.get("errors") or ():
            raise PageError(failure["error"])
        for page in listed(reply, "results"):
            return Page(text=page.get("text"), title=page.get("title"), url=page.get("final_url"))
        raise PageError("no page came back")
