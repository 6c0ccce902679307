"""Gemini, grounded with Google Search."""

from collections.abc import Mapping
from datetime import date, timedelta

from searchbench import Answer, ModelProvider, Row

from ._filters import Filtered, period


def _interval(first: date, last: date) -> dict[str, str]:
    """Return the days as Google's SDK writes them. The end is exclusive."""
    end = last + timedelta(days=1) if last < date.max else last
    return {"start_time": f"{first}T00:00:00+00:00", "end_time": f"{end}T00:00:00+00:00"}


class Gemini(Filtered, ModelProvider):
    base_url = "https://generativelanguage.googleapis.com/v1beta"  # GEMINI_BASE_URL may have the path or not
    key_env = "GEMINI_API_KEY"
    dialect = "gemini"
    since_protocol = 2
    takes_filters = period("timeRangeFilter", _interval, not_with=["tools"])
    checked_against = "google-genai 3.12.0 and real replies"
    rows = {
        "gemini_native": Row(
            label="Gemini 3.8 Flash with its own search",
            model="gemini-3.8-flash",
            search_usd=0.047,  # three queries, 600 tokens in and 1,300 out, as in a real reply
            max_usd=0.30,  # eight queries; the API has no limit on them
            timeout=300,
        )
    }

    def headers(self) -> Mapping[str, str]:
        return {"x-goog-api-key": self.key}

    async def answer(self, question: str) -> Answer:
        # Each source is a redirect through Google, with the site's domain as its title.
        return await self.generate_content(question, tools=[{"googleSearch": self.filter_fields}])
