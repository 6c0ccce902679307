"""Context.dev: search with highlights, and scraping."""

from typing import Any

from searchbench import Fault, Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import Field, Filtered, codes, in_list

LANGUAGES = codes(
    "am ar az be bg bn ca cs cy da de el en es et eu fa fi fr gu ha he hi hr hu hy id is it ja ka kk kn ko "
    "ku ky lo lt lv mk ml mn mr ms ne nl no or pa pl ps pt ro ru sk sl so sq sr sv sw ta te th tl tr uk ur "
    "uz vi yo zh"
)


class Context(Filtered):
    base_url = "https://api.context.dev"
    key_env = "CONTEXT_API_KEY"
    credits_per_search = 2
    takes_filters = {
        "include_domains": Field("includeDomains", most=100),
        "exclude_domains": Field("excludeDomains", most=100),
        "country": Field("country", str.lower, lacks=codes("AX BL BQ CW GG IM JE ME MF SS SX")),
        "language": Field("languages", in_list, among=LANGUAGES),
    }
    count_field = Field("numResults", most=100)
    charges_each_ten_hits = True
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
        body = {"query": query, "numResults": limit, **self.filter_fields, **self.options}
        reply = await self.post("/v1/web/search", body)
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
