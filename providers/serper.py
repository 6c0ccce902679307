"""Serper: Google's results."""

from typing import Any

from searchbench import Fault, Hit, Reply, Results, Row, listed

from ._filters import GOOGLE_LOCALE, SITE_TERMS, TBS, Field, Filtered

OTHER_SECTIONS = ("searchParameters", "answerBox", "knowledgeGraph", "peopleAlsoAsk", "relatedSearches")


class Serper(Filtered):
    base_url = "https://google.serper.dev"
    key_env = "SERPER_API_KEY"
    takes_filters = {**SITE_TERMS, **TBS, **GOOGLE_LOCALE}
    count_field = Field("num", most=100)
    charges_each_ten_hits = True
    checked_against = "a real reply"
    rows = {"serper": Row(label="Serper", search_usd=0.001, priced_on="2026-11-27", requests_per_second=50)}

    def headers(self) -> dict[str, str]:
        return {"X-API-KEY": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        spent = reply.status == 400 and "not enough credits" in reply.text.lower()
        return Fault.OUT_OF_CREDIT if spent else super().fault(reply)

    def setup_error(self, reply: Reply) -> str | None:
        # Under these filters every search is refused. Otherwise only the agent's query with an operator is.
        always = (
            self.filters.include_domains or self.filters.exclude_domains or (self.filters.top_k or 0) > 10
        )
        if always and reply.status == 400 and "not allowed for free accounts" in reply.text:
            return f"{self.row.key} takes no domain filter and at most 10 hits on a free account; buy credits"
        return None

    def credits(self, reply: Reply) -> Any:
        return reply.get("credits")  # more than ten hits cost more

    async def search(self, query: str, limit: int) -> Results:
        body = {"q": self.with_sites(query), "num": limit, **self.filter_fields, **self.options}
        reply = await self.post("/search", body)
        hits = [
            Hit(url=r.get("link"), title=r.get("title"), snippet=r.get("snippet"), date=r.get("date"))
            for r in listed(reply, "organic", beside=OTHER_SECTIONS)
        ]
        return Results(hits, answer=(reply.get("answerBox") or {}).get("answer"))
