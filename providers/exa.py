"""Exa: search, page contents and answers."""

from collections.abc import Mapping
from typing import Any

from searchbench import Answer, Fault, Filters, Hit, Page, PageError, Reply, Results, Row, listed

from ._filters import Field, Filtered, dates_refused, end_of_day, start_of_day


def _search(kind: str, usd: float, priced_on: str | None, *, only_when_named: bool = False) -> Row:
    is_deep = kind.startswith("deep")
    return Row(
        label=f"Exa {kind}",
        options={"type": kind},
        search_usd=usd,
        fetch_usd=0.001,
        priced_on=priced_on,
        requests_per_second=5 if is_deep else 10,
        fetches_per_second=100,
        timeout=120 if is_deep else 60,
        only_when_named=only_when_named,
    )


class Exa(Filtered):
    base_url = "https://api.exa.ai"
    key_env = "EXA_API_KEY"
    takes_filters = {
        "include_domains": Field("includeDomains", most=1200),
        "exclude_domains": Field("excludeDomains", most=1200),
        "after": Field("startPublishedDate", start_of_day),
        "before": Field("endPublishedDate", end_of_day),
        "country": Field("userLocation"),
    }
    count_field = Field("numResults", most=100)
    extra_hit_usd = 0.001
    checked_against = "exa-py 2.29.0 and real replies"
    rows = {
        "exa_instant": _search("instant", 0.007, None),
        "exa_auto": _search("auto", 0.007, "2026-11-10"),
        "exa_deep": _search("deep", 0.012, "2026-10-07"),
        "exa_lite": _search("lite", 0.004, "2026-11-05", only_when_named=True),
        "exa_fast": _search("fast", 0.007, "2026-11-05", only_when_named=True),
        "exa_deep_lite": _search("deep-lite", 0.012, "2026-11-12", only_when_named=True),
        "exa_answer": Row(
            kind="answer",
            label="Exa answer",
            options={"model": "exa", "text": False},
            search_usd=0.005,
            requests_per_second=10,
        ),
    }

    @classmethod
    def fields_of(cls, row: Row) -> Mapping[str, Field]:
        return {"country": cls.takes_filters["country"]} if row.kind == "answer" else super().fields_of(row)

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        refused = super().cannot_take(row, filters)
        if row.options.get("category") == "company":
            refused |= dates_refused(filters, "not in the category company")
        return refused

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.key}

    def fault(self, reply: Reply) -> Fault | None:
        # A 403 refuses one feature or one page; the key is good.
        return Fault.PAGE_FAILED if reply.status in (403, 422) else super().fault(reply)

    def cost(self, reply: Reply) -> Any:
        return reply.get("costDollars.total")

    async def search(self, query: str, limit: int) -> Results:
        body = {"query": query, "numResults": limit, "contents": {}, **self.filter_fields, **self.options}
        if "contents" not in self.options or (self.run_protocol >= 4 and _lacks_text(body["contents"])):
            body["contents"] = {"highlights": True, **body["contents"]}
        return Results([self._hit(item) for item in listed(await self.post("/search", body), "results")])

    async def fetch(self, url: str) -> Page:
        text = {"maxCharacters": 12_000, "includeHtmlTags": False}
        reply = await self.post("/contents", {"urls": [url], "text": text})
        for status in reply.get("statuses") or ():
            if status["status"] == "error":
                raise PageError((status.get("error") or {}).get("tag") or "the page could not be read")
        for page in listed(reply, "results"):
            return Page(text=page.get("text"), title=page.get("title"), url=page["url"])
        raise PageError("no page came back")

    async def answer(self, question: str) -> Answer:
        reply = await self.post("/answer", {"query": question, **self.filter_fields, **self.options})
        sources = [self._hit(item) for item in listed(reply, "citations")]
        return Answer(text=reply["answer"], sources=sources, searches=1 if sources else None)

    def _hit(self, item: Any) -> Hit:
        summary = item.get("summary") if self.run_protocol >= 4 else None
        snippet = " ".join(item.get("highlights") or ()) or item.get("text") or summary
        return Hit(url=item["url"], title=item.get("title"), snippet=snippet, date=item.get("publishedDate"))


def _lacks_text(contents: Any) -> bool:
    """Return whether `contents` mentions no kind of text, so that the hits would have none."""
    return isinstance(contents, dict) and not {"highlights", "text", "summary"} & contents.keys()
