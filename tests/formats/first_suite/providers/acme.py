from searchbench import Hit, Page, PageError, Provider, Results, Row, listed


class Acme(Provider):
    base_url = "https://api.acme.example"
    key_env = "ACME_API_KEY"
    rows = {
        "acme_fast": Row(options={"depth": "fast"}, search_usd=0.005, fetch_usd=0.001),
        "acme_deep": Row(options={"depth": "deep"}, search_usd=0.012, fetch_usd=0.001),
    }

    def headers(self):  # without this: Authorization: Bearer
        return {"x-api-key": self.key}

    async def search(self, query, limit):
        reply = await self.post("/search", {"q": query, "n": limit, **self.options})
        found = listed(reply, "results")
        return Results([Hit(url=r["link"], title=r["title"], snippet=r["text"]) for r in found])

    async def fetch(self, url):  # without this, the local fetcher reads the pages
        reply = await self.get("/page", {"url": url})
        if reply.get("error"):
            raise PageError(reply["error"])
        return Page(text=reply["text"])
