"""Firecrawl: search and scraping."""

from typing import Any

from searchbench import Fault, Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import TBS, Field, Filtered

# These codes come with HTTP 200 or 500, and a retry does not help.
ABOUT_THE_PAGE = (
    "SCRAPE_DNS_RESOLUTION_ERROR",
    "SCRAPE_SITE_ERROR",
    "SCRAPE_SSL_ERROR",
    "SCRAPE_ALL_ENGINES_FAILED",
)


class Firecrawl(Filtered):
    base_url = "https://api.firecrawl.dev"
    key_env = "FIRECRAWL_API_KEY"
    credits_per_search = 2
    takes_filters = {
        "include_domains": Field("includeDomains"),
        "exclude_domains": Field("excludeDomains"),
        **TBS,
        "country": Field("country"),
    }
    takes_both_lists = False
    count_field = Field("limit", most=100)
    charges_each_ten_hits = True
    checked_against = "firecrawl-py 4.55.0 and real replies"
    rows = {
        "firecrawl": Row(
            label="Firecrawl",
            search_usd=0.0076,
            fetch_usd=0.0038,
            priced_on="2026-11-25",
            requests_per_second=50 / 60,  # the Hobby plan's, like the prices
            fetches_per_second=100 / 60,
            timeout=300,
        )
    }

    def fault(self, reply: Reply) -> Fault | None:
        refused = reply.ok and reply.get("success") is False
        # A 403 is a site that Firecrawl will not read; the key is good.
        if refused or reply.status == 403 or reply.get("code") in ABOUT_THE_PAGE:
            return Fault.PAGE_FAILED
        return super().fault(reply)

    def credits(self, reply: Reply) -> Any:
        used = reply.get("creditsUsed")
        return reply.get("data.metadata.creditsUsed") if used is None else used

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "limit": limit, **self.filter_fields, **self.options}
        reply = await self.post("/v2/search", body)
        items = listed(reply["data"] or {}, "web", beside=("news", "images"))
        return Results([Hit(url=r["url"], title=r.get("title"), snippet=r.get("description")) for r in items])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v2/scrape", {"url": url, "formats": ["markdown"], "onlyMainContent": True})
        metadata = reply["data"].get("metadata") or {}
        # The site's error page comes back as a success.
        if (status := metadata.get("statusCode") or 200) >= 400:
            raise PageError(f"the site answered HTTP {status}")
        title = metadata.get("title")
        title = next(iter(title), None) if isinstance(title, list) else title
        return Page(text=reply["data"].get("markdown"), title=title, url=metadata.get("url"))
