"""Perplexity: its Search API, page context, and answers from its Agent API or from Sonar."""

from collections.abc import Mapping
from dataclasses import replace

from searchbench import Answer, Fault, Hit, ModelProvider, Page, PageError, Reply, Results, Row, listed

from ._filters import Field, Filtered, in_list


class Perplexity(Filtered, ModelProvider):
    base_url = "https://api.perplexity.ai"
    key_env = "PERPLEXITY_API_KEY"
    dialect = "perplexity"
    takes_filters = {
        "include_domains": Field("search_domain_filter", most=20),
        "exclude_domains": Field("search_domain_filter", lambda domains: [f"-{d}" for d in domains], most=20),
        "after": Field("search_after_date_filter", "{:%m/%d/%Y}".format, not_with=["search_recency_filter"]),
        "before": Field(
            "search_before_date_filter", "{:%m/%d/%Y}".format, not_with=["search_recency_filter"]
        ),
        "country": Field("country"),
        "language": Field("search_language_filter", in_list),
    }
    takes_both_lists = False
    count_field = Field("max_results", most=20)
    checked_against = "perplexityai 0.46.1 (not its fetch); real replies for Sonar only"
    rows = {
        "perplexity": Row(
            label="Perplexity Search",
            search_usd=0.005,
            fetch_usd=0.001,
            priced_on="2026-11-27",
            requests_per_second=50,
        ),
        "perplexity_fast": Row(
            label="Perplexity Search, fast",
            options={"search_type": "fast"},
            search_usd=0.001,
            fetch_usd=0.001,
            priced_on="2026-11-05",
            requests_per_second=50,
            only_when_named=True,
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

    @classmethod
    def fields_of(cls, row: Row) -> Mapping[str, Field]:
        fields = super().fields_of(row)
        if row.kind == "search" or not str(row.model).startswith("agent:"):
            return fields
        # The Agent API has them in its search tool, all but the language.
        paths = {name: f"filters.{fields[name].path}" for name in fields if name != "language"}
        paths["country"] = "user_location.country"
        return {name: replace(fields[name], path=path, not_with=["tools"]) for name, path in paths.items()}

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": min(limit, 20), **self.filter_fields}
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
            return await self.chat(question, **self.filter_fields)
        # A level of effort brings its own model and tools. An empty list takes a field out.
        engine: dict[str, object] = {"model": name} if "/" in name else {"model": [], "effort": name}
        if "/" in name or self.filter_fields:
            engine["tools"] = [{"type": "web_search", **self.filter_fields}]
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
