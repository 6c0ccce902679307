"""Jina: its search, and its reader, each on a host of its own."""

from contextvars import ContextVar
from typing import Any

from searchbench import Fault, Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import GOOGLE_LOCALE, Field, Filtered

READER_URL = "https://r.jina.ai/"
TOKENS = 10_000
"""What a price in the row's settings stands for. A search costs this for each ten hits."""
# By default a search reads and bills every page that it finds, and repeats a reply for an hour.
SEARCH_HEADERS = {"X-Respond-With": "no-content", "X-No-Cache": "true"}

_searching = ContextVar("searching", default=False)


class Jina(Filtered):
    base_url = "https://s.jina.ai"
    key_env = "JINA_API_KEY"
    since_protocol = 4
    # Its server makes a `site:` term of each domain.
    takes_filters = {"include_domains": Field("site", most=8, before_ending=""), **GOOGLE_LOCALE}
    count_field = Field("num", most=20)
    charges_each_ten_hits = True
    checked_against = "its server's source"
    rows = {"jina": Row(label="Jina", requests_per_second=100 / 60)}

    def headers(self) -> dict[str, str]:
        return {**super().headers(), **(SEARCH_HEADERS if _searching.get() else {})}

    def fault(self, reply: Reply) -> Fault | None:
        if reply.status == 422 and str(reply.get("message")).startswith("No search results"):
            return Fault.NO_RESULTS
        return Fault.PAGE_FAILED if reply.status in (400, 422, 451) else super().fault(reply)

    def credits(self, reply: Reply) -> Any:
        tokens = reply.get("meta.usage.tokens")
        return tokens and tokens / TOKENS

    async def search(self, query: str, limit: int) -> Results:
        _searching.set(True)
        reply = await self.get("/", {"q": query, "num": min(limit, 20), **self.filter_fields, **self.options})
        return Results(
            [
                Hit(url=r["url"], title=r.get("title"), snippet=r.get("description"), date=r.get("date"))
                for r in listed(reply, "data")
            ]
        )

    async def fetch(self, url: str) -> Page:
        _searching.set(False)
        page = (await self.post("/" if self.row.base_url else READER_URL, {"url": url}))["data"]
        # The site's error page comes back as a success.
        if (status := page.get("httpStatus") or 200) >= 400:
            raise PageError(f"the site answered HTTP {status}")
        return Page(text=page["content"], title=page.get("title"), url=page.get("url"))
