"""Perplexity: its Search API, page context, and answers from its Agent API or from Sonar."""

from searchbench import Answer, Fault, Hit, ModelProvider, Page, PageError, Reply, Results, Row, listed


class Perplexity(ModelProvider):
    base_url = "https://api.perplexity.ai"
    key_env = "PERPLEXITY_API_KEY"
    dialect = "perplexity"
    checked_against = "perplexityai 0.46.1 (not its fetch); real replies for Sonar only"
    rows = {
        "perplexity": Row(
            label="Perplexity Search",
            search_usd=0.005,
            fetch_usd=0.001,
            priced_on="2026-11-27",
            requests_per_second=50,
        ),
        # Perplexity names this level as Sonar Pro's successor, and chooses the model behind it.
        "perplexity_sonar_pro": Row(
            kind="answer",
            label="Perplexity Agent API, low effort",
            model="agent:low",
            search_usd=0.005,
            max_usd=0.15,
            timeout=180,
        ),
    }
    former_rows = {
        "perplexity_sonar_pro": [
            Row(
                label="Perplexity Sonar Pro",
                model="sonar-pro",
                search_usd=0.02,
                max_usd=0.15,
                priced_on="2026-10-19",
                timeout=180,
            )
        ]
    }

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": min(limit, 20)}
        if not {"max_tokens", "max_tokens_per_page"} & self.options.keys():  # not to be combined with a size
            body["search_context_size"] = "high" if self.can_fetch else "low"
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
        api, _, name = (self.row.model or "").partition(":")
        if api != "agent":
            return await self.chat(question)
        # A level of effort brings its own model and tools. An empty list takes a field out.
        engine: dict[str, object] = {"model": [], "effort": name}
        if "/" in name:
            engine = {"model": name, "tools": [{"type": "web_search"}]}
        return await self.respond(question, **engine, max_tool_calls=[], store=False)

    def fault(self, reply: Reply) -> Fault | None:
        return Fault.BAD_REQUEST if self.setup_error(reply) else super().fault(reply)

    def setup_error(self, reply: Reply) -> str | None:
        if reply.status != 403 or "sonar is now the agent api" not in reply.text.lower():
            return None
        key = self.row.key
        fix = f"--vendors {key} --execute --rerecord"
        if (key, self.row.model) != ("perplexity_sonar_pro", "sonar-pro"):
            fix = f'`model = "agent:low"` under [tool.searchbench.rows.{key}], then {fix}'
        return f"Perplexity has retired Sonar (HTTP 403); move {key} to its Agent API with {fix}"
