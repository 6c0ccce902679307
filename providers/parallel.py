"""Parallel: search and extraction."""

import re
import textwrap
from typing import Any

from searchbench import Hit, Page, PageError, Provider, Results, Row, listed

# Matches `site:` and an adjacent OR, AND or `|`, but not `website:` or `-site:`.
SITE = re.compile(
    r"""(?:(?<!\S)(?:OR|AND|\|)\s+)?(?<![^\s(\[])(?i:site:["']?(?:https?://)?(?:www\.|\*\.)?)"""
    r"""(\.?\w[\w.-]*)(?::\d+)?(/[^\s"'()\[\],;?#*]*)?[^\s()\[\]]*(?:\s+(?:OR|AND|\|)(?!\S))?"""
)


class Parallel(Provider):
    base_url = "https://api.parallel.ai"
    key_env = "PARALLEL_API_KEY"
    max_query_chars = 5000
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

    async def search(self, query: str, limit: int) -> Results:
        text, sites = _split_sites(query)
        settings = {"max_results": min(limit, 20), **self.options.get("advanced_settings", {})}
        if sites:
            settings["source_policy"] = {**settings.get("source_policy", {}), "include_domains": sites}
        short = textwrap.shorten(text, 200, placeholder="") or text[:200]
        body = {"objective": text, "search_queries": [short], **self.options, "advanced_settings": settings}
        return Results([_hit(item) for item in listed(await self.post("/v1/search", body), "results")])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v1/extract", {"urls": [url], "advanced_settings": {"full_content": True}})
        for page in listed(reply, "results"):
            text = page.get("full_content") or "\n".join(listed(page, "excerpts"))
            return Page(text=text, title=page.get("title"), url=page["url"])
        raise PageError((reply.get("errors") or [{}])[0].get("error_type") or "no page came back")


def _split_sites(query: str) -> tuple[str, list[str]]:
    """Parallel does not read `site:`, so it becomes a source policy. A path narrows it, and is kept."""
    sites: dict[str, None] = {}
    for host, path in SITE.findall(query):
        host = host.lower().rstrip(".")
        sites[(host if "." in host else f".{host}") + path.rstrip("/.")] = None
    if not sites:
        return query, []
    rest = re.sub(r"\(\s*\)|\[\s*\]", " ", SITE.sub(" ", query))
    return " ".join(rest.split() or sites), list(sites)


def _hit(item: Any) -> Hit:
    snippet = "\n".join(listed(item, "excerpts"))
    return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=item.get("publish_date"))
