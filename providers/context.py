"""Context.dev: search with highlights, and scraping."""

from typing import Any

from searchbench import Fault, Hit, Page, PageError, Provider, Reply, Results, Row, listed


class Context(Provider):
    base_url = "https://api.context.dev"
    key_env = "CONTEXT_API_KEY"
    credits_per_search = 2
    checked_against = "context-dev 2.37.0"
    rows = {
        "context": Row(
            label="Context.dev",
            options={"highlightsOptions": {"enabled": True, "maxCharacters": 4000}},
            search_usd=0.006,
            fetch_usd=0.003,
            priced_on="2026-10-23",
        )
    }

    def fault(self, reply: Reply) -> Fault | None:
        code = str(reply.get("error_code"))
        if code == "USAGE_EXCEEDED":  # sent with HTTP 402, and seen once with 401
            return Fault.OUT_OF_CREDIT
        if reply.status in (400, 404) or code.startswith("WEBSITE_"):
            return Fault.PAGE_FAILED
        return super().fault(reply)

    def credits(self, reply: Reply) -> Any:
        used = reply.get("key_metadata.credits_consumed")
        return reply.headers.get("x-credits-used") if used is None else used

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/v1/web/search", {"query": query, "numResults": limit, **self.options})
        return Results([_hit(item) for item in listed(reply, "results")])

    async def fetch(self, url: str) -> Page:
        body = {"url": url, "formats": {"markdown": True}, "sharedParams": {"mainContentOnly": True}}
        reply = await self.post("/v1/web/scrape", body)
        markdown = reply["markdown"]
        if markdown.get("success") is False:
            raise PageError(markdown.get("message") or markdown.get("error_code") or "the scrape failed")
        title = (reply.get("metadata") or {}).get("title")
        return Page(text=markdown.get("data"), title=title, url=reply.get("url"))


def _hit(item: Any) -> Hit:
    found = item.get("highlights") or {}
    passages = (found.get("highlights") or ()) if found.get("code") == "SUCCESS" else ()
    return Hit(url=item["url"], title=item.get("title"), snippet="\n".join(passages) or item["description"])
