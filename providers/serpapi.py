"""SerpApi: Google's results."""

from searchbench import Fault, Filters, Hit, Reply, Results, Row, listed

from ._filters import GOOGLE_LOCALE, SITE_TERMS, TBS, Filtered, dates_refused

OTHER_SECTIONS = (
    *("search_metadata", "search_parameters", "search_information", "pagination", "serpapi_pagination"),
    *("answer_box", "knowledge_graph", "ai_overview", "related_questions", "related_searches", "top_stories"),
)
RESTRICT_CODES = {"he": "iw", "nb": "no", "zh": "zh-CN|lang_zh-TW"}


class SerpApi(Filtered):
    base_url = "https://serpapi.com"
    key_env = "SERPAPI_API_KEY"
    since_protocol = 4
    takes_filters = {**SITE_TERMS, **TBS, **GOOGLE_LOCALE}
    checked_against = "serpapi 1.2.0 and documentation"
    rows = {"serpapi": Row(label="SerpApi", options={"engine": "google"}, search_usd=0.015)}

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        refused = super().cannot_take(row, filters)
        if row.options.get("engine", "google") != "google":
            refused |= dates_refused(filters, "only with the engine google")
        return refused

    def headers(self) -> dict[str, str]:
        return {}

    def fault(self, reply: Reply) -> Fault | None:
        error = str(reply.get("error") or "").lower()
        if reply.status == 429 and "run out of searches" in error:
            return Fault.OUT_OF_CREDIT
        if reply.ok and error:
            return Fault.NO_RESULTS if "returned any results" in error else Fault.TRANSIENT
        return super().fault(reply)

    def cost(self, reply: Reply) -> float | None:
        return 0.0 if reply.ok and self.fault(reply) is Fault.TRANSIENT else None  # a failed search is free

    async def search(self, query: str, limit: int) -> Results:
        # There is no parameter for the number of results. A reply from the cache would repeat a trial.
        params = {"engine": "google", "q": self.with_sites(query), "no_cache": True, **self.filter_fields}
        if language := self.filters.language:  # `hl` alone only prefers it
            params["lr"] = f"lang_{RESTRICT_CODES.get(language, language)}"
        reply = await self.get("/search", params | self.options | {"api_key": self.key})
        hits = [
            Hit(url=r.get("link"), title=r.get("title"), snippet=r.get("snippet"), date=r.get("date"))
            for r in listed(reply, "organic_results", beside=OTHER_SECTIONS)
        ]
        return Results(hits, answer=(reply.get("answer_box") or {}).get("answer"))
