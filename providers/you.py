"""You.com: search with highlights, and page contents."""

from typing import Any

from searchbench import Hit, Page, PageError, Results, Row, listed

from ._filters import FRESHNESS, MARKET_LANGUAGES, MARKETS, Field, Filtered, LanguageTag

# The API omits each of these fields when it is empty.
SECTIONS = ("web", "news", "knowledge")


def _row(label: str, **options: str) -> Row:
    return Row(
        label=label,
        options={"extraction": {"extraction_mode": "highlights"}, **options},
        search_usd=0.005,
        fetch_usd=0.001,
        priced_on="2026-10-05",
        requests_per_second=10,
        fetches_per_second=10,
    )


class You(Filtered):
    base_url = "https://ydc-index.io"
    key_env = "YOU_API_KEY"
    takes_filters = {
        "include_domains": Field("include_domains", most=500, not_with=["boost_domains"]),
        "exclude_domains": Field("exclude_domains", most=500),
        **FRESHNESS,
        "country": Field("country", among=MARKETS),
        "language": LanguageTag("language", str.upper, among=MARKET_LANGUAGES | {"el"}),
    }
    takes_both_lists = False
    count_field = Field("count", most=100)
    checked_against = "youdotcom 3.6.0"
    rows = {
        "you_highlights": _row("You highlights"),
        "you_highlights_core": _row("You highlights with knowledge", knowledge="core"),
    }

    def headers(self) -> dict[str, str]:
        return {"X-API-Key": self.key}

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "count": limit, **self.filter_fields, **self.options}
        reply = await self.post("/v1/search", body)
        web, news, knowledge = (
            listed(reply, f"results.{name}", beside=("metadata", *SECTIONS)) for name in SECTIONS
        )
        # A knowledge result has no URL, so it cannot be a hit.
        facts = [f"{item['title']}: {item['description']}" for item in knowledge if item.get("description")]
        return Results([_hit(item) for item in web + news], answer="\n".join(facts) or None)

    async def fetch(self, url: str) -> Page:
        for page in await self.post("/v1/contents", {"urls": [url], "formats": ["markdown"]}):
            # A failed page has null content, and no other sign.
            return Page(text=page.get("markdown"), title=page.get("title"), url=page.get("url"))
        raise PageError("no page came back")


def _hit(item: Any) -> Hit:
    passages = (item.get("contents") or {}).get("highlights") or item.get("snippets") or ()
    snippet = "\n".join(passages) or item.get("description")
    return Hit(url=item.get("url"), title=item.get("title"), snippet=snippet, date=item.get("page_age"))
