"""Nimble: search and extraction."""

from typing import Any

from searchbench import Hit, Page, PageError, Results, Row, listed

from ._filters import Field, Filtered


class Nimble(Filtered):
    base_url = "https://sdk.nimbleway.com"
    key_env = "NIMBLE_API_KEY"
    takes_filters = {
        "include_domains": Field("include_domains", most=50),
        "exclude_domains": Field("exclude_domains", most=50),
        "after": Field("start_date", not_with=["time_range"]),
        "before": Field("end_date", not_with=["time_range"]),
        "country": Field("country"),
        "language": Field("locale"),
    }
    count_field = Field("max_results", most=100)
    checked_against = "nimble-python 1.6.0"
    rows = {
        f"nimble_{depth}": Row(
            label=f"Nimble {depth}",
            options={"search_depth": depth, "full_content": False, "focus": "general"},
            search_usd=usd,
            fetch_usd=0.001,
            priced_on=priced_on,
            fetches_per_second=83,
            timeout=180,
        )
        for depth, usd, priced_on in [("lite", 0.0011, "2026-10-07"), ("standard", 0.005, "2026-10-02")]
    }

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": limit, **self.filter_fields, **self.options}
        reply = await self.post("/v2/search", body)
        return Results([_hit(item) for item in listed(reply, "results")])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v2/extract", {"url": url, "formats": ["markdown"]})
        if reply["status"] != "success":
            raise PageError(f"the extraction ended as {reply['status']}")
        if not 200 <= (status := reply.get("status_code") or 200) < 300:
            raise PageError(f"the site answered HTTP {status:.0f}")
        return Page(text=reply["data"].get("markdown"), url=reply.get("url"))


def _hit(item: Any) -> Hit:
    # Sources disagree on which field holds the long text that `standard` is paid for.
    snippet = max(item.get("content") or "", item["description"] or "", key=len)
    date = (item.get("additional_data") or {}).get("publish_date")
    return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=date)
