"""SearXNG, at the instance that SEARXNG_BASE_URL names."""

from searchbench import Fault, Hit, Reply, Results, Row, listed

from ._filters import SITE_TERMS, Field, Filtered


class SearXNG(Filtered):
    takes_filters = {**SITE_TERMS, "language": Field("language")}
    checked_against = "documentation and a real reply"
    if_refused = "add `json` to `search.formats` in that instance's settings.yml"
    rows = {"searxng": Row(label="SearXNG", search_usd=0)}

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        return super().needs(row) + ([] if row.base_url else ["SEARXNG_BASE_URL"])

    def fault(self, reply: Reply) -> Fault | None:
        if reply.ok and reply.get("unresponsive_engines") and not reply.get("results"):
            return Fault.TRANSIENT  # the engines behind it failed, which is not "no results"
        # A 403 means that the instance does not serve JSON. As with a bad key, only the user can fix that.
        return super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        # There is no parameter for the number of results.
        params = {"q": self.with_sites(query), "format": "json", **self.filter_fields, **self.options}
        reply = await self.get("/search", params)
        return Results(
            [
                Hit(url=r["url"], title=r.get("title"), snippet=r.get("content"), date=r.get("publishedDate"))
                for r in listed(reply, "results")
            ]
        )
