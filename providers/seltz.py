"""Seltz's search over companies."""

from typing import Any

from searchbench import Hit, Results, Row, listed

from ._filters import Field, Filtered


class Seltz(Filtered):
    base_url = "https://api.seltz.ai"
    key_env = "SELTZ_API_KEY"
    takes_filters = {
        "include_domains": Field("include_domains"),
        "exclude_domains": Field("exclude_domains"),
        "after": Field("from_date"),
        "before": Field("to_date"),
    }
    count_field = Field("max_results")
    checked_against = "the protobuf schema of seltz 1.17.0"
    rows = {
        "seltz_companies": Row(
            label="Seltz companies", options={"scope": "companies"}, search_usd=0.005, priced_on="2026-10-07"
        )
    }

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key}

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "max_results": limit, **self.filter_fields, **self.options}
        reply = await self.post("/v1/search", body)
        # Protobuf's JSON leaves an empty list out.
        documents = listed(reply, "documents", beside=("request_id", "requestId"))
        return Results([_hit(document) for document in documents])


def _hit(document: Any) -> Hit:
    """A document has no title, and has snippets only if the options ask for them."""
    snippets = "\n".join(snippet["text"] for snippet in document.get("snippets") or ())
    text = snippets or document.get("content")
    return Hit(url=document.get("url"), snippet=text, date=document.get("published_date"))
