"""Desearch's AI search, which answers from the web."""

from typing import Any

from searchbench import Answer, Hit, Provider, Reply, Row, listed

OTHER_FIELDS = ("text", "completion", "tweets", "hacker_news_search", "reddit_search", "youtube_search")


class Desearch(Provider):
    base_url = "https://api.desearch.ai"
    key_env = "DESEARCH_API_KEY"
    checked_against = "desearch-py 1.2.1"
    rows = {
        "desearch": Row(
            label="Desearch",
            options={"mode": "fast", "count": 10},
            # The one price that we know is $0.40 for 1,000 items, and a call can have 200.
            search_usd=0.004,
            max_usd=0.08,
            timeout=120,
        )
    }

    def headers(self) -> dict[str, str]:
        return {"Authorization": self.key}  # with no `Bearer`

    def cost(self, reply: Reply) -> Any:
        usd = reply.get("cost_usd")
        return reply.headers.get("x-desearch-cost-usd") if usd is None else usd

    async def answer(self, question: str) -> Answer:
        body = {
            "prompt": question,
            "tools": ["Web Search"],  # as Desearch's own benchmark spells it; its SDK says `web`
            "result_type": "LINKS_WITH_FINAL_SUMMARY",
            "streaming": False,
        }
        reply = await self.post("/desearch/ai/search", body | self.options)
        sources = [
            Hit(url=item.get("link") or item["url"], title=item.get("title"), snippet=item.get("snippet"))
            for item in listed(reply, "search", beside=OTHER_FIELDS)
        ]
        text = reply.get("text") or reply["completion" if "completion" in reply else "text"]
        return Answer(text=text, sources=sources, searches=1 if sources else None)
