"""Brave: its web search, and LLM Context, which returns passages of the pages."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from searchbench import Fault, Hit, Reply, Results, Row, listed

from ._filters import FRESHNESS, MARKET_LANGUAGES, MARKETS, SITE_TERMS, Field, Filtered, LanguageTag

# A bad key is a 422, like a bad parameter, and an exhausted quota is a 429.
FAULTS = {"SUBSCRIPTION_TOKEN_INVALID": Fault.BAD_KEY, "QUOTA_LIMITED": Fault.OUT_OF_CREDIT}
OTHER_SECTIONS = ("type", "query", "mixed", "news", "videos", "discussions", "faq", "infobox", "locations")
COUNTRY = Field("country", among=MARKETS)
LANGUAGE = LanguageTag("search_lang", lambda tag: "jp" if tag == "ja" else tag, among=MARKET_LANGUAGES)
CONTEXT_FIELDS = {
    "country": replace(COUNTRY, among=MARKETS | {"GR"}),
    "language": replace(LANGUAGE, among=MARKET_LANGUAGES | {"el"}),
    "top_k": Field("maximum_number_of_urls", most=50, not_with=["count"]),
}


class Brave(Filtered):
    base_url = "https://api.search.brave.com"
    key_env = "BRAVE_SEARCH_API_KEY"
    max_query_chars = 400
    max_query_words = 50
    takes_filters = {**SITE_TERMS, **FRESHNESS, "country": COUNTRY, "language": LANGUAGE}
    count_field = Field("count", most=20)
    checked_against = "documentation; real replies for web search only"
    rows = {
        "brave": Row(
            label="Brave",
            options={"result_filter": "web", "extra_snippets": True},
            search_usd=0.005,
            priced_on="2026-11-27",
            requests_per_second=50,
        ),
        "brave_llm_context": Row(
            label="Brave LLM Context",
            options={"api": "llm_context"},  # chooses the address, and is not sent
            search_usd=0.005,
            requests_per_second=50,
            only_when_named=True,
        ),
    }
    former_rows = {"brave": [rows["brave"].model_copy(update={"options": {"result_filter": "web"}})]}

    @classmethod
    def fields_of(cls, row: Row) -> Mapping[str, Field]:
        return {**super().fields_of(row), **(CONTEXT_FIELDS if _is_context(row) else {})}

    def headers(self) -> dict[str, str]:
        return {"X-Subscription-Token": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        return FAULTS.get(str(reply.get("error.code"))) or super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        params = {"q": self.with_sites(query), **self.filter_fields}
        if not _is_context(self.row):
            reply = await self.get("/res/v1/web/search", params | {"count": min(limit, 20), **self.options})
            return Results([_web_hit(item) for item in listed(reply, "web.results", beside=OTHER_SECTIONS)])
        params |= {"count": min(limit, 50), "maximum_number_of_urls": min(limit, 50), **self.options}
        del params["api"]
        reply = await self.get("/res/v1/llm/context", params)
        sources = reply.get("sources") or {}
        return Results([_context_hit(item, sources) for item in listed(reply, "grounding.generic")])


def _is_context(row: Row) -> bool:
    return row.options.get("api") == "llm_context"


def _web_hit(item: Any) -> Hit:
    snippet = "\n".join([item.get("description") or "", *(item.get("extra_snippets") or ())])
    return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=item.get("page_age"))


def _context_hit(item: Any, sources: Any) -> Hit:
    spellings = (sources.get(item["url"]) or {}).get("age") or ()
    date = next((text for text in spellings if re.match(r"\d{4}-\d\d-\d\d", text)), None)
    return Hit(url=item["url"], title=item["title"], snippet="\n".join(listed(item, "snippets")), date=date)
