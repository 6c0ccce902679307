"""Octen: search with highlights, and extraction."""

from typing import Any

from searchbench import Fault, Filters, Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import Field, Filtered, codes, end_of_day, in_list, start_of_day

LANGUAGES = codes("ar de en es fr hi id it ja ko nl pl pt ru th tr vi zh")
PUBLISHED = {"time_basis": "published"}


class Octen(Filtered):
    base_url = "https://api.octen.ai"
    key_env = "OCTEN_API_KEY"
    since_protocol = 4
    max_query_chars = 500
    takes_filters = {
        "include_domains": Field("include_domains", most=1200),
        "exclude_domains": Field("exclude_domains", most=1200),
        "after": Field("start_time", start_of_day, also=PUBLISHED, not_with=["time_range"]),
        "before": Field("end_time", end_of_day, also=PUBLISHED, not_with=["time_range"]),
        "language": Field("language", in_list, among=LANGUAGES),
    }
    count_field = Field("count", most=100)
    checked_against = "octen 0.10.0"
    rows = {"octen": Row(label="Octen", search_usd=0.001, fetch_usd=0.001)}

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        lists = ("include_domains", "exclude_domains")
        too_long = [name for name in lists if any(len(domain) > 60 for domain in getattr(filters, name))]
        return super().cannot_take(row, filters) | dict.fromkeys(too_long, "at most 60 characters a domain")

    def headers(self) -> dict[str, str]:
        return {**super().headers(), "x-api-key": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        return Fault.PAGE_FAILED if reply.ok and reply.get("code") else super().fault(reply)

    def credits(self, reply: Reply) -> Any:
        return reply.get("meta.usage.successful_urls")  # a failed page is free

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "count": min(limit, 100), "highlight": {"enable": True, "max_tokens": 512}}
        reply = await self.post("/search", body | self.filter_fields | self.options)
        return Results([_hit(item) for item in listed(reply, "data.results")])

    async def fetch(self, url: str) -> Page:
        for page in listed(await self.post("/extract", {"urls": [url]}), "data.results"):
            if page["status"] != "success":
                raise PageError(page.get("error_message") or "the page could not be read")
            return Page(text=page.get("full_content"), title=page.get("title"))
        raise PageError("no page came back")


def _hit(item: Any) -> Hit:
    snippet = item.get("highlight") or item.get("full_content")
    return Hit(url=item["url"], title=item["title"], snippet=snippet, date=item.get("time_published"))
