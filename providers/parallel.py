"""Parallel: search and extraction."""

import textwrap
from typing import Any

from searchbench import Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import Field, Filtered
from ._sites import split_sites, within

POLICY = "advanced_settings.source_policy"


class Parallel(Filtered):
    base_url = "https://api.parallel.ai"
    key_env = "PARALLEL_API_KEY"
    max_query_chars = 5000
    takes_filters = {
        "include_domains": Field(f"{POLICY}.include_domains", most=200, before_ending="."),
        "exclude_domains": Field(f"{POLICY}.exclude_domains", most=200, before_ending="."),
        "after": Field(f"{POLICY}.after_date"),
        "country": Field("advanced_settings.location", str.lower),
    }
    takes_both_lists = False
    count_field = Field("advanced_settings.max_results", most=20)
    extra_hit_usd = 0.001
    checked_against = "parallel-web 1.3.7 and a real reply"
    rows = {
        f"parallel_{mode}": Row(
            label=f"Parallel {mode}",
            options={"mode": mode},
            search_usd=usd,
            fetch_usd=0.001,
            priced_on="2026-10-07",
            requests_per_second=10,
            fetches_per_second=10,
        )
        for mode, usd in {"turbo": 0.001, "fast": 0.001, "basic": 0.005, "advanced": 0.005}.items()
    }

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key}

    def cost(self, reply: Reply) -> float | None:
        hits = len(reply.get("results") or ()) if reply.get("search_id") else 0
        return self.list_usd(self.row, hits) if hits > 10 else None

    def cost_is_estimate(self, reply: Reply) -> bool:
        return True

    async def search(self, query: str, limit: int) -> Results:
        text, sites = split_sites(query)  # Parallel does not read `site:`
        filtered, own = (fields.get("advanced_settings", {}) for fields in (self.filter_fields, self.options))
        settings = {"max_results": min(limit, 20), **filtered, **own}
        policy = filtered.get("source_policy", {}) | own.get("source_policy", {})
        if sites := within(sites, self.filters):
            policy["include_domains"] = sites
        if policy:
            settings["source_policy"] = policy
        short = textwrap.shorten(text, 200, placeholder="") or text[:200]
        body = {"objective": text, "search_queries": [short], **self.options, "advanced_settings": settings}
        return Results([_hit(item) for item in listed(await self.post("/v1/search", body), "results")])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v1/extract", {"urls": [url], "advanced_settings": {"full_content": True}})
        for page in listed(reply, "results"):
            text = page.get("full_content") or "\n".join(listed(page, "excerpts"))
            return Page(text=text, title=page.get("title"), url=page["url"])
        raise PageError((reply.get("errors") or [{}])[0].get("error_type") or "no page came back")


def _hit(item: Any) -> Hit:
    snippet = "\n".join(listed(item, "excerpts"))
    return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=item.get("publish_date"))
