"""Serper: Google's results."""

from searchbench import Fault, Hit, Provider, Reply, Results, Row, listed

OTHER_SECTIONS = ("searchParameters", "answerBox", "knowledgeGraph", "peopleAlsoAsk", "relatedSearches")


class Serper(Provider):
    base_url = "https://google.serper.dev"
    key_env = "SERPER_API_KEY"
    checked_against = "a real reply"
    rows = {"serper": Row(label="Serper", search_usd=0.001, priced_on="2026-11-27", requests_per_second=50)}

    def headers(self) -> dict[str, str]:
        return {"X-API-KEY": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        spent = reply.status == 400 and "not enough credits" in reply.text.lower()
        return Fault.OUT_OF_CREDIT if spent else super().fault(reply)

    async def search(self, query: str, limit: int) -> Results:
        reply = await self.post("/search", {"q": query, "num": limit, **self.options})
        hits = [
            Hit(url=r.get("link"), title=r.get("title"), snippet=r.get("snippet"), date=r.get("date"))
            for r in listed(reply, "organic", beside=OTHER_SECTIONS)
        ]
        return Results(hits, answer=(reply.get("answerBox") or {}).get("answer"))
