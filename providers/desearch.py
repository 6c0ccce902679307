"""Desearch's AI search, which answers from the web."""

from typing import Any

from searchbench import Answer, Hit, Reply, Row, listed

from ._filters import Field, Filtered, end_of_day, start_of_day

OTHER_FIELDS = ("text", "completion", "tweets", "hacker_news_search", "reddit_search", "youtube_search")


class Desearch(Filtered):
    base_url = "https://api.desearch.ai"
    key_env = "DESEARCH_API_KEY"
    takes_filters = {
        "after": Field("start_date", start_of_day, not_with=["date_filter"]),
        "before": Field("end_date", end_of_day, not_with=["date_filter"]),
    }
    checked_against = "desearch-py 1.2.1"
    rows = {
        "desearch": Row(
            label="Desearch",
            options={"mode": "fast", "count": 10, "tools": ["web"]},
            # The one price that we know is $0.40 for 1,000 items, and a call can have 200.
            search_usd=0.004,
            max_usd=0.08,
            timeout=120,
        )
    }
    former_rows = {
        "desearch": [rows["desearch"].model_copy(update={"options": {"mode": "fast", "count": 10}})]
    }

    def headers(self) -> dict[str, str]:
        return {"Authorization": self.key}  # with no `Bearer`

    def cost(self, reply: Reply) -> Any:
        usd = reply.get("cost_usd")
        return reply.headers.get("x-desearch-cost-usd") if usd is None else usd

    async def answer(self, question: str) -> Answer:
        body = {
            "prompt": question,
            "tools": ["Web Search"],  # its benchmark's spelling, which recorded rows without this option sent
            "result_type": "LINKS_WITH_FINAL_SUMMARY",
            "streaming": False,
        }
        reply = await self.post("/desearch/ai/search", body | self.filter_fields | self.options)
        sources = [
            Hit(url=item.get("link") or item["url"], title=item.get("title"), snippet=item.get("snippet"))
            for item in listed(reply, "search", beside=OTHER_FIELDS)
        ]
        text = reply.get("text") or reply["completion" if "completion" in reply else "text"]
        return Answer(text=text, sources=sources, searches=1 if sources else None)
