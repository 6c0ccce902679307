"""Ollama's hosted web search and fetch."""

from searchbench import Fault, Hit, Page, Reply, Results, Row, listed

from ._filters import Field, Filtered


class Ollama(Filtered):
    base_url = "https://ollama.com"
    base_url_env = "OLLAMA_COM_BASE_URL"  # OLLAMA_BASE_URL often names a local Ollama, which has no search
    key_env = "OLLAMA_API_KEY"
    since_protocol = 4
    count_field = Field("max_results", most=10)
    checked_against = "ollama 0.6.5"
    rows = {"ollama": Row(label="Ollama")}  # it publishes no price

    def fault(self, reply: Reply) -> Fault | None:
        return Fault.PAGE_FAILED if reply.status in (400, 404) else super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": min(limit, 10), **self.options}
        items = listed(await self.post("/api/web_search", body), "results")
        return Results([Hit(url=r["url"], title=r.get("title"), snippet=r.get("content")) for r in items])

    async def fetch(self, url: str) -> Page:
        reply = await self.post("/api/web_fetch", {"url": url})
        return Page(text=reply["content"], title=reply.get("title"))
