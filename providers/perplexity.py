"""Perplexity: its Search API, page context, and Sonar's answers."""

from searchbench import Answer, Hit, ModelProvider, Page, PageError, Results, Row, listed


class Perplexity(ModelProvider):
    base_url = "https://api.perplexity.ai"
    key_env = "PERPLEXITY_API_KEY"
    checked_against = "perplexityai 0.46.1 (not its fetch) and real Sonar replies"
    rows = {
        "perplexity": Row(
            label="Perplexity Search",
            search_usd=0.005,
            fetch_usd=0.001,
            priced_on="2026-11-27",
            requests_per_second=50,
        ),
        # Support for Sonar ended on 2026-09-27. Calls are still answered, by another product.
        "perplexity_sonar_pro": Row(
            kind="answer",
            label="Perplexity Sonar Pro",
            model="sonar-pro",
            search_usd=0.02,
            max_usd=0.15,
            priced_on="2026-10-19",
            timeout=180,
        ),
    }

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": min(limit, 20)}
        if not {"max_tokens", "max_tokens_per_page"} & self.options.keys():  # not to be combined with a size
            body["search_context_size"] = "high" if self.mode == "search_and_fetch" else "low"
        items = listed(await self.post("/search", body | self.options), "results")
        return Results(
            [Hit(url=r["url"], title=r.get("title"), snippet=r["snippet"], date=r.get("date")) for r in items]
        )

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/v1/context", {"urls": [url], "formats": ["markdown"]})
        for page in listed(reply, "results"):
            if (status := page["status"]["type"]) != "ok":
                raise PageError(f"the fetch ended as {status}")
            metadata = page.get("metadata") or {}
            return Page(text=page["markdown"], title=metadata.get("title"), url=metadata.get("source_url"))
        raise PageError("no page came back")

    async def answer(self, question: str) -> Answer:
        return await self.chat(question)
